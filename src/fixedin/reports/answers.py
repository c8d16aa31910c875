"""The answer for each bug, in words: where it is fixed, and which workarounds hold where."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from packaging.version import Version

from fixedin.outcomes import Verdict
from fixedin.reports.model_lines import where_it_runs
from fixedin.results.bisection import ReleaseResult
from fixedin.results.boundary import Boundary
from fixedin.results.grids import Grid, grids
from fixedin.results.histories import CaseHistory, columns_of, histories
from fixedin.results.knowledge import follows
from fixedin.results.matrix import CaseInfo, ImageInfo, Results
from fixedin.results.notes import no_verdict


def answer(results: Results, case: CaseInfo) -> str:
    parts = [finding(results, case), *workarounds(results, case)]
    return "; ".join(parts)


def finding(results: Results, case: CaseInfo) -> str:
    """What the case's own row shows, package by package."""
    if case.has_a_model and not case.comparison and (words := where_it_runs(results, case)):
        return words
    if case.comparison and not case.comparison.is_measured and (words := _of_output(results, case)):
        return words
    with_bug = [
        past for past in histories(results, case) if past.known.outcome in ("fixed", "not-fixed")
    ]
    if with_bug:
        parts = [_history(results, past) for past in with_bug if not _is_bug_throughout(past)]
        if ends := [_last_with_bug(past) for past in with_bug if _is_bug_throughout(past)]:
            parts.append(f"not fixed up to {' or '.join(ends)}")
        return "; ".join(parts)
    own_grids = (grid for grid in grids(results, case) if grid.workaround is None)
    if in_pairs := [text for grid in own_grids if (text := _pairs_with(Verdict.BUG, grid))]:
        return f"bug in {', and '.join(in_pairs)}"
    cells = [cell for _, cell in columns_of(results, case, None)]
    if pinned := [cell.image for cell in cells if cell.verdict is Verdict.BUG]:
        return f"bug in {', '.join(pinned)}"
    if not cells:
        row = (cell for cell in results.cells if cell.row == case.name)
        reasons = " or ".join(dict.fromkeys(cell.result.reason for cell in row))
        return "not run in any image" + (f": {reasons}" if reasons else "")
    undecided = no_verdict([ReleaseResult(cell.image, cell.result) for cell in cells], "column")
    if passing := _columns_with(Verdict.PASS, results, case, None):
        return f"not reproduced: passes {passing}" + (f"; {undecided}" if undecided else "")
    if any(cell.verdict.observed for cell in cells):
        return f"no verdict: it fails in other ways, or not every time; {undecided}"
    return f"never observed: {cells[0].verdict}: {cells[0].result.reason}"


def workarounds(results: Results, case: CaseInfo) -> list[str]:
    by_place: dict[str, list[str]] = {}
    for row in case.rows:
        was_run = any(cell.verdict.observed for _, cell in columns_of(results, case, row.name))
        if row.name and row.remedy and was_run:
            place = _columns_with(Verdict.PASS, results, case, row.name) or "nowhere"
            by_place.setdefault(place, []).append(row.name)
    return [
        f"{', '.join(rows)} {'holds' if len(rows) == 1 else 'hold'} {place}"
        for place, rows in by_place.items()
    ]


def _of_output(results: Results, case: CaseInfo) -> str | None:
    """Neither of two outputs is known to be the right one, so nothing "broke"."""
    changes = [
        f"{'in' if boundary.is_exact else 'by'} {_package(past)} {boundary.after}"
        for past in histories(results, case)
        for boundary in past.known.boundaries
        if boundary.change == "changed"
    ]
    if changes:
        return f"the output changes {', and '.join(changes)}"
    if differing := _columns_with(Verdict.BUG, results, case, None):
        return f"the output differs from the reference's {differing}"
    return None


def _pairs_with(verdict: Verdict, grid: Grid) -> str | None:
    ran = [cell.verdict for cell in grid.cells.values() if cell.verdict.observed]
    if verdict not in ran:
        return None
    packages = f"{grid.down[0].spoken} and {grid.across[0].spoken}"
    return f"{ran.count(verdict)} of {len(ran)} pairs of {packages}"


def _package(history: CaseHistory) -> str:
    if not history.columns:
        return history.known.package
    return replace(history.columns[0][0], package=history.known.package).spoken


def _is_bug_throughout(history: CaseHistory) -> bool:
    known = history.known
    ends_with_bug = known.probes[-1].result.verdict is Verdict.BUG
    return ends_with_bug and not known.boundaries and not history.disputed


def _last_with_bug(history: CaseHistory) -> str:
    version = history.known.versions_with(Verdict.BUG)[-1]
    shorts = {image.version: image.short for image, _ in history.columns}
    return f"{_package(history)} {shorts.get(version, version)}"


def _history(results: Results, history: CaseHistory) -> str:
    """The newest window of the bug."""
    known = history.known
    columns = {image.version: image for image, _ in history.columns}
    package = _package(history)

    def edge(boundary: Boundary) -> str:
        word = "fixed" if boundary.change == "fixed" else "broke"
        before, after = columns.get(boundary.before), columns.get(boundary.after)
        if before and after and not boundary.cause:
            is_exact, version = _are_adjacent(results, before, after), after.short
        else:
            is_exact, version = boundary.is_exact, boundary.after
        text = f"{word} {'in' if is_exact else 'by'} {package} {version}"
        if follows(boundary, known.package):
            return text
        return f"{text} through {' and '.join(boundary.cause)}"

    if known.outcome == "fixed":
        parts = list(map(edge, known.boundaries[-2:]))
    else:
        parts = [*map(edge, known.boundaries[-1:]), _not_fixed(history)]
    if disputed := [image.name for image in history.disputed]:
        parts.append(f"though it passes in {', '.join(disputed)}")
    return ", ".join(parts)


def _not_fixed(history: CaseHistory) -> str:
    last_bug = history.known.versions_with(Verdict.BUG)[-1]
    text = f"not fixed up to {_last_with_bug(history)}"
    later = [probe for probe in history.known.probes if Version(probe.version) > Version(last_bug)]
    undecided = no_verdict(later)
    return f"{text} (no verdict after it); {undecided}" if undecided else text


def _are_adjacent(results: Results, before: ImageInfo, after: ImageInfo) -> bool:
    images = results.families[before.family]
    is_next = after in images and images.index(after) - images.index(before) == 1
    return is_next and not after.after_gap


def _columns_with(
    verdict: Verdict, results: Results, case: CaseInfo, row: str | None
) -> str | None:
    """The columns in which a row has the verdict, as ranges."""
    cells = [cell for _, cell in columns_of(results, case, row)]
    having = {cell.image for cell in cells if cell.verdict is verdict}
    own_columns = {image.name for image, _ in columns_of(results, case, None)}
    # "All" would hide a column in which the case ran and this row did not.
    is_complete = all((case.name, row, name) in results.by_key for name in own_columns)
    if len(cells) > 1 and len(having) == len(cells) and is_complete:
        return f"in all {len(cells)} columns"
    places = []
    for family, images in results.families.items():
        if images[0].pair:
            continue
        spans = []
        for has_it, run in groupby(images, lambda image: image.name in having):
            if has_it:
                spans += _span(list(run), images[0], is_family=family is not None)
        if spans:
            places.append(f"{images[0].spoken} {', '.join(spans)}".strip())
    for grid in grids(results, case):
        if grid.workaround == row and (pairs := _pairs_with(verdict, grid)):
            places.append(pairs)
    return f"in {' and '.join(places)}" if places else None


def _span(run: list[ImageInfo], first_column: ImageInfo, is_family: bool) -> list[str]:
    shorts = [image.short for image in run]
    if run[0] != first_column:  # earlier releases of that minor were not run
        shorts[0] = run[0].version or shorts[0]
    is_range = is_family and len(run) > 1 and not any(image.after_gap for image in run[1:])
    return [f"{shorts[0]} to {shorts[-1]}"] if is_range else shorts
