"""Setting new results against stored ones: what changed, and what to keep."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.matrix import Cell, CellKey, Results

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


def changes(stored: Results, fresh: Results, whole: bool) -> list[Change]:
    """How the verdicts differ. Cells that could not run now are passed over."""
    found = []
    for cell in fresh.cells:
        if cell.verdict in (Verdict.UNAVAILABLE, Verdict.ERROR):
            continue
        old = stored.by_key.get(cell.key)
        if (old.verdict if old else Verdict.NOT_APPLICABLE) is not cell.verdict:
            found.append(Change(_kind(old or _forerunner(stored, fresh, cell), cell), old, cell))
    if whole:
        gone = (c for c in stored.cells if c.key not in fresh.by_key and c.verdict.observed)
        found += [Change("gone", cell, None) for cell in gone]
    return found


def _forerunner(stored: Results, fresh: Results, cell: Cell) -> Cell | None:
    """For a new release's column: the stored column before it, if its verdict is another."""
    family = next(each.family for each in fresh.images if each.name == cell.image)
    columns = [each.name for each in fresh.families[family]] if family else [cell.image]
    for name in reversed(columns[: columns.index(cell.image)]):
        old = stored.cell(cell.case, cell.workaround, name)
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


def updated(stored: Results, fresh: Results, case_names: Collection[str]) -> Results:
    """The stored results with the fresh cells in them, less what the lab no longer has."""
    cases = {case.name: case for case in (*stored.cases, *fresh.cases) if case.name in case_names}
    versions = {image.name: image.version for image in stored.images}
    # A minor's column may have moved on to a later release, and a case may have been edited.
    moved = {i.name for i in fresh.images if versions.get(i.name, i.version) != i.version}
    edited = {c.name for c in stored.cases if c.name in cases and c.digest != cases[c.name].digest}
    cells = {c.key: c for c in stored.cells if c.image not in moved and c.case not in edited}
    for cell in fresh.cells:
        cells[cell.key] = _kept(cells.get(cell.key), cell)
    return in_order(
        replace(stored, cases=tuple(cases[name] for name in sorted(cases)), images=fresh.images),
        cells,
    )


def with_bisection(stored: Results, found: Bisection) -> Results:
    """A search over part of the range, or over fewer of its releases, replaces no fuller one."""
    same = [b for b in stored.bisections if (b.case, b.package) == (found.case, found.package)]
    if same and same[0].digest == found.digest:
        known = {each.version: each.result.verdict for each in same[0].probes}
        agrees = all(
            known.get(p.version, p.result.verdict) is p.result.verdict for p in found.probes
        )
        covered = set(found.releases) <= set(same[0].releases)
        adds_nothing = len(found.releases) < len(same[0].releases) or len(found.probes) <= len(
            known
        )
        if agrees and covered and adds_nothing:
            return stored
    return replace(stored, bisections=(*(b for b in stored.bisections if b not in same), found))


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
    return [step.lock for step in one.result.steps] == [step.lock for step in other.result.steps]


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
    )
    # The old wording stands too, so that the same verdicts give the same bytes.
    return old if same and (old.result.log or not old.verdict.failed) else new
