"""The answer for each bug, in words: where it is fixed, and which workarounds hold where."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from packaging.version import Version

from fixedin import names
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection, Boundary
from fixedin.results.matrix import CaseInfo, Cell, ImageInfo, Results

Column = tuple[ImageInfo, Cell]


def answer(results: Results, case: CaseInfo) -> str:
    parts = [finding(results, case), *workarounds(results, case)]
    return "; ".join(parts)


def finding(results: Results, case: CaseInfo) -> str:
    """What the case's own row shows, family by family."""
    rows = {
        family: columns
        for family, images in results.families.items()
        if (columns := columns_of(results, case, None, images))
    }
    found = []
    bisections = [each for each in results.bisections_of(case) if each.boundaries]
    told, pinned = set(), []
    for family, columns in rows.items():
        bugs = [image.name for image, cell in columns if cell.verdict is Verdict.BUG]
        package = columns[0][0].package
        if bugs and family and package:
            own = [b for b in bisections if names.library(b.package) == names.library(package)]
            if not any(_knows_later(each, columns) for each in own):
                found.append(
                    _history(_spoken(family, package), results.families[family], columns, own)
                )
                told.add(names.library(package))
        else:
            pinned += bugs
    found += [_bisected(each) for each in bisections if names.library(each.package) not in told]
    cells = [cell for columns in rows.values() for _, cell in columns]
    if found or pinned:
        return "; ".join(found) or f"bug in {', '.join(pinned)}"
    if not cells:
        row = (c for c in results.cells if (c.case, c.workaround) == (case.name, None))
        reasons = " or ".join(dict.fromkeys(cell.result.reason for cell in row))
        return "not run in any image" + (f": {reasons}" if reasons else "")
    if passing := _where(results, case, None, Verdict.PASS):
        return f"not reproduced: passes {passing}"
    if any(cell.verdict.observed for cell in cells):
        return "no verdict: it fails in other ways, or not every time"
    return f"never observed: {cells[0].verdict}: {cells[0].result.reason}"


def workarounds(results: Results, case: CaseInfo) -> list[str]:
    by_place: dict[str, list[str]] = {}
    for row in case.rows:
        seen = columns_of(results, case, row.name, results.images)
        if row.name and row.remedy and any(cell.verdict.observed for _, cell in seen):
            place = _where(results, case, row.name, Verdict.PASS) or "nowhere"
            by_place.setdefault(place, []).append(row.name)
    return [
        f"{', '.join(rows)} {'holds' if len(rows) == 1 else 'hold'} {place}"
        for place, rows in by_place.items()
    ]


def columns_of(
    results: Results, case: CaseInfo, row: str | None, images: Sequence[ImageInfo]
) -> list[Column]:
    cells = ((image, results.cell(case.name, row, image.name)) for image in images)
    return [(image, cell) for image, cell in cells if cell]


def _spoken(family: str | None, package: str | None) -> str:
    """`opencv` for opencv-python, but `numpy` for a family named numpy-old."""
    return family if family and package and package.startswith(family) else package or ""


def _knows_later(bisection: Bisection, columns: list[Column]) -> bool:
    """Whether a bisect saw a later change than the columns show."""
    last_bug = max(n for n, (_, cell) in enumerate(columns) if cell.verdict is Verdict.BUG)
    fixes = [i.version for i, cell in columns[last_bug:] if cell.verdict is Verdict.PASS]
    newest = Version(bisection.versions_with(Verdict.BUG)[-1])
    if fixes and fixes[0]:
        return newest > Version(fixes[0])
    # No column is fixed, so the bisect knows more if it saw a fix beyond them.
    last_fix = Version(bisection.boundaries[-1].after)
    return bisection.outcome == "fixed" and last_fix > Version(columns[last_bug][0].version or "0")


def _bisected(bisection: Bisection) -> str:
    """The last window, for a bug that falls between the columns."""

    def edge(boundary: Boundary) -> str:
        word = "fixed" if boundary.change == "fixed" else "broke"
        return f"{word} {_place(bisection.package, boundary, bisection.package)}"

    if bisection.outcome == "fixed":
        return ", ".join(map(edge, bisection.boundaries[-2:]))
    last_bug = bisection.versions_with(Verdict.BUG)[-1]
    return f"{edge(bisection.boundaries[-1])}, not fixed up to {last_bug}"


def _history(
    family: str, images: list[ImageInfo], columns: list[Column], bisections: list[Bisection]
) -> str:
    decided = [pair for pair in columns if pair[1].verdict.decisive]
    last_bug = max(n for n, (_, cell) in enumerate(decided) if cell.verdict is Verdict.BUG)
    first_bug = last_bug
    while first_bug and decided[first_bug - 1][1].verdict is Verdict.BUG:
        first_bug -= 1

    def edge(change: str, after: int) -> str:
        before, image = decided[after - 1][0], decided[after][0]
        if exact := _exact(bisections, change, before, image):
            return _place(family, exact, image.package or "")
        adjacent = images.index(image) - images.index(before) == 1
        return f"{'in' if adjacent else 'by'} {family} {image.short}"

    broke = f"broke {edge('regressed', first_bug)}, " if first_bug else ""
    if last_bug + 1 < len(decided):
        return f"{broke}fixed {edge('fixed', last_bug + 1)}"
    later = "" if decided[last_bug] == columns[-1] else " (no verdict after it)"
    return f"{broke}not fixed up to {family} {decided[last_bug][0].short}{later}"


def _place(spoken: str, boundary: Boundary, package: str) -> str:
    text = f"{'by' if boundary.untested else 'in'} {spoken} {boundary.after}"
    is_cause = names.library(package) in map(names.library, boundary.cause)
    return text if is_cause else f"{text} through {' and '.join(boundary.cause)}"


def _exact(
    bisections: list[Bisection], change: str, before: ImageInfo, after: ImageInfo
) -> Boundary | None:
    """The bisected boundary between two columns."""
    if not (before.version and after.version):
        return None
    within = [
        boundary
        for bisection in bisections
        for boundary in bisection.boundaries
        if boundary.change == change
        and Version(before.version) < Version(boundary.after) <= Version(after.version)
    ]
    return within[-1] if within else None


def _where(results: Results, case: CaseInfo, row: str | None, verdict: Verdict) -> str | None:
    """The columns in which a row has this verdict, as ranges."""
    cells = [cell for _, cell in columns_of(results, case, row, results.images)]
    if len(cells) > 1 and all(cell.verdict is verdict for cell in cells):
        return f"in all {len(cells)} columns"
    places = []
    for family, images in results.families.items():
        spans = []
        row_cells = [(image, results.cell(case.name, row, image.name)) for image in images]
        for held, run in groupby(
            row_cells, lambda pair: bool(pair[1] and pair[1].verdict is verdict)
        ):
            held_in = [image for image, _ in run] if held else []
            shorts = [image.short for image in held_in]
            if held_in and held_in[0] != images[0]:  # earlier releases of that minor were not run
                shorts[0] = held_in[0].version or shorts[0]
            spans += [f"{shorts[0]} to {shorts[-1]}"] if family and len(shorts) > 1 else shorts
        if spans:
            places.append(f"{_spoken(family, images[0].package)} {', '.join(spans)}".strip())
    return f"in {' and '.join(places)}" if places else None
