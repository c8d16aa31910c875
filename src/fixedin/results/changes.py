"""Setting new results against stored ones: what changed, and what to keep."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.explanation import Explanation
from fixedin.results.knowledge import Knowledge, Pair
from fixedin.results.matrix import CaseInfo, Cell, CellKey, Results

Kind = Literal["newly fixed", "newly broken", "failing differently", "new", "gone"]


@dataclass(frozen=True)
class Change:
    kind: Kind
    old: Cell | None
    new: Cell | None

    @property
    def cell(self) -> Cell:
        cell = self.new or self.old
        assert cell
        return cell


def changes(
    stored: Results, fresh: Results, whole: bool, left_out: Collection[CellKey] = ()
) -> list[Change]:
    """How the verdicts differ. Cells that could not run now, or were left out, are passed over."""
    found = []
    for cell in fresh.cells:
        if cell.verdict in (Verdict.UNAVAILABLE, Verdict.ERROR):
            continue
        old = stored.by_key.get(cell.key)
        if (old.verdict if old else Verdict.NOT_APPLICABLE) is not cell.verdict:
            found.append(Change(_kind(old or _forerunner(stored, fresh, cell), cell), old, cell))
    if whole:
        for cell in stored.cells:
            is_gone = cell.key not in fresh.by_key and cell.key not in left_out
            if is_gone and cell.verdict.observed:
                found.append(Change("gone", cell, None))
    return found


def _forerunner(stored: Results, fresh: Results, cell: Cell) -> Cell | None:
    """For a new release's column: the stored column before it, if its verdict is another."""
    own = next(image for image in fresh.images if image.name == cell.image)
    family = fresh.families[own.family] if own.family else [own]
    for image in reversed(family[: family.index(own)]):
        if own.pair and not set(own.pair) & set(image.pair):
            continue  # in a grid, only a column that shares one of its two releases counts
        old = stored.cell(cell.case, cell.workaround, image.name)
        if old and old.verdict.observed:
            return old if old.verdict is not cell.verdict else None
    return None


def _kind(old: Cell | None, new: Cell) -> Kind:
    if not new.verdict.observed:
        return "gone"
    if old is None or not old.verdict.observed:
        return "new"
    if new.verdict is Verdict.PASS:
        return "newly fixed"
    return "newly broken" if old.verdict is Verdict.PASS else "failing differently"


def unchecked(stored: Results, fresh: Results) -> list[Cell]:
    """The stored verdicts whose cells could not run now."""
    not_run = (cell for cell in fresh.cells if cell.verdict in (Verdict.UNAVAILABLE, Verdict.ERROR))
    before = (stored.by_key.get(cell.key) for cell in not_run)
    return [cell for cell in before if cell and cell.verdict.observed]


def with_known_flakiness(stored: Results, fresh: Results) -> Results:
    """One agreeing run, on a machine that lacks the earlier ones, does not cure a flaky cell."""
    cells = []
    for cell in fresh.cells:
        old = stored.by_key.get(cell.key)
        was_flaky = old is not None and old.verdict is Verdict.FLAKY and old.digest == cell.digest
        if old and was_flaky and cell.verdict.decisive and _same_locks(old, cell):
            note = f"The stored runs were flaky, and now it gave {cell.verdict}."
            result = replace(
                old.result, cached=cell.result.cached, notes=(*cell.result.notes, note)
            )
            cell = replace(cell, result=result)
        cells.append(cell)
    return replace(fresh, cells=tuple(cells))


@dataclass(frozen=True)
class Current:
    """What the lab's files say now."""

    cases: Mapping[str, CaseInfo | None]  # None: it cannot be read at the moment
    digests: Mapping[CellKey, str]  # of each cell that applies


def updated(stored: Results, fresh: Results, current: Current) -> Results:
    """The stored results with the fresh cells in them, less those of files that have changed."""
    cases = {}
    for case in (*stored.cases, *fresh.cases):
        if case.name in current.cases:
            cases[case.name] = current.cases[case.name] or case
    stored = without_edited_workarounds(stored, cases.values())
    # A minor's column may have moved on to a later release.
    was = {image.name: image.coordinates for image in stored.images}
    now = {image.name: image.coordinates for image in fresh.images}
    moved = {name for name in was.keys() & now.keys() if was[name] != now[name]}
    cells = {}
    for cell in stored.cells:
        if cell.image not in moved and not is_outdated(cell, current):
            cells[cell.key] = cell
    for cell in fresh.cells:
        cells[cell.key] = _kept(cells.get(cell.key), cell)
    sorted_cases = tuple(cases[name] for name in sorted(cases))
    return in_order(replace(stored, cases=sorted_cases, images=fresh.images), cells)


def without_edited_workarounds(stored: Results, cases: Iterable[CaseInfo]) -> Results:
    """A bisection also holds its workarounds' verdicts, which an edit of theirs outdates."""
    now = {case.name: case for case in cases}
    edited = {old.name: old.edited_rows(now[old.name]) for old in stored.cases if old.name in now}
    bisections = []
    for found in stored.bisections:
        stale = edited.get(found.case, set())
        kept = {name: seen for name, seen in found.workarounds.items() if name not in stale}
        bisections.append(replace(found, workarounds=kept))
    return replace(stored, bisections=tuple(bisections))


def is_outdated(cell: Cell, current: Current) -> bool:
    if current.cases.get(cell.case) is None:
        return False
    if cell.verdict is Verdict.NOT_APPLICABLE:
        return cell.key in current.digests
    # A cell from another program may have no digest to compare.
    return cell.key not in current.digests or cell.digest not in ("", current.digests[cell.key])


def with_bisection(stored: Results, found: Bisection, neighbours: frozenset[Pair]) -> Results:
    """Adds a search to the stored one of the same question. `neighbours` are the index's."""
    others = []
    for earlier in stored.bisections:
        if (earlier.case, earlier.package) != (found.case, found.package):
            others.append(earlier)
        elif earlier.digest == found.digest and not found.comparison:
            found = _added(earlier, found, neighbours)
    return replace(stored, bisections=(*others, found))


def with_explanation(stored: Results, found: Explanation) -> Results:
    others = []
    for earlier in stored.explanations:
        if (earlier.case, earlier.package) == (found.case, found.package):
            found = earlier.joined(found)
        else:
            others.append(earlier)
    ordered = sorted([*others, found], key=lambda other: (other.case, other.package))
    return replace(stored, explanations=tuple(ordered))


def _added(earlier: Bisection, found: Bisection, neighbours: frozenset[Pair]) -> Bisection:
    known = Knowledge.of(earlier).overruled_by(Knowledge.of(found))
    known = replace(known, neighbours=known.neighbours | neighbours)
    about = replace(
        found,
        remarks=(),
        today=(),
        workarounds=found.workarounds or earlier.workarounds,
        changelog=found.changelog or earlier.changelog,
    )
    if found.pin != known.pin:
        about = replace(about, pin=earlier.pin, pythons_without_fix=earlier.pythons_without_fix)
    return known.concluded(about)


def in_order(results: Results, cells: dict[CellKey, Cell]) -> Results:
    """The results with those of the cells that have a row and a column, in their order."""
    keys = (
        (case.name, row.name, image.name)
        for case in results.cases
        for row in case.rows
        for image in results.images
    )
    return replace(results, cells=tuple(cells[key] for key in keys if key in cells))


def _same_locks(one: Cell, other: Cell) -> bool:
    return one.result.locks == other.result.locks


def _kept(old: Cell | None, new: Cell) -> Cell:
    if old is None or old.digest != new.digest or not old.verdict.observed:
        return new
    if not new.verdict.observed:
        # A machine that cannot run a cell does not erase what another one saw.
        return old if not new.result.steps or _same_locks(old, new) else new
    same = (
        old.verdict is new.verdict
        and _same_locks(old, new)
        and old.result.where == new.result.where
        and old.result.notes == new.result.notes
    )
    # The old wording stands too, so that the same verdicts give the same bytes.
    return old if same and (old.result.log or not old.verdict.failed) else new
