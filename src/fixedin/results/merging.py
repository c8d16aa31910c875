"""Joining results from several machines. What disagrees is reported, and never overwritten."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from fixedin.results.bisection import Bisection
from fixedin.results.changes import in_order, with_explanation
from fixedin.results.knowledge import joined_bisections, severity
from fixedin.results.matrix import CaseInfo, Cell, CellKey, ImageInfo, Results

_OTHER_VERSION = "it comes from another version of the case or the image"


@dataclass(frozen=True)
class Conflict:
    source: str
    case: str
    workaround: str | None
    image: str
    problem: str

    @property
    def text(self) -> str:
        row = "/".join(filter(None, [self.case, self.workaround]))
        return f"not taken from {self.source}: {row} in {self.image}: {self.problem}"


def merged(kept: Results, sources: Sequence[tuple[str, Results]]) -> tuple[Results, list[Conflict]]:
    """What was kept stands. Among the named sources no order counts: a failure beats a pass."""
    incoming = [results for _, results in sources]
    cases = _cases(kept, incoming)
    images = _images(kept, incoming)
    cells = dict(kept.by_key)
    locks = {step.lock_file: step.lock for cell in kept.cells for step in cell.result.steps}
    offers = []
    conflicts = []
    for source, results in sources:
        edited = {case.name: case.edited_rows(cases[case.name]) for case in results.cases}
        described_otherwise = {case.name for case in results.cases if case != cases[case.name]}
        versions = {image.name: _versions(image) for image in results.images}
        for cell in results.cells:
            version, wanted = versions.get(cell.image), _versions(images[cell.image])
            if version != wanted:
                problem = f"its column is {version}, not {wanted}"
                conflicts.append(Conflict(source, *cell.key, problem))
            elif cell.case in described_otherwise or cell.workaround in edited[cell.case]:
                conflicts.append(Conflict(source, *cell.key, _OTHER_VERSION))
            else:
                offers.append((source, cell))
    for source, cell in sorted(offers, key=lambda offer: _rank(offer[1]), reverse=True):
        if refusal := _take(cell, cells, locks):
            conflicts.append(Conflict(source, *cell.key, refusal))
    joined = Results(
        cases=tuple(cases[name] for name in sorted(cases)),
        images=tuple(sorted(images.values(), key=_place)),
        bisections=_bisections([kept, *incoming], cases),
    )
    offered = sorted((found for results in incoming for found in results.explanations), key=repr)
    for found in (*offered, *kept.explanations):
        if found.case not in cases or cases[found.case].digest == found.digest:
            joined = with_explanation(joined, found)
    return in_order(joined, cells), sorted(conflicts, key=repr)


def _cases(kept: Results, incoming: list[Results]) -> dict[str, CaseInfo]:
    offered = sorted((case for results in incoming for case in results.cases), key=repr)
    return {case.name: case for case in (*offered, *kept.cases)}


def _images(kept: Results, incoming: list[Results]) -> dict[str, ImageInfo]:
    """Of two columns with one name, the later release's is taken."""
    offered = [image for results in incoming for image in results.images]
    offered.sort(key=lambda image: (_order(image), repr(image)))
    return {image.name: image for image in (*offered, *kept.images)}


def _place(image: ImageInfo) -> tuple[str, list[Version], str]:
    """As in a lab: by file, then by version."""
    return image.family or image.name, _order(image), image.name


def _order(image: ImageInfo) -> list[Version]:
    return [Version(version) for version in image.coordinates.values()]


def _versions(image: ImageInfo) -> str | None:
    return " and ".join(image.coordinates.values()) or None


def _rank(cell: Cell) -> tuple[object, ...]:
    return severity(cell.result), cell.digest, repr(cell.key)


def _take(cell: Cell, cells: dict[CellKey, Cell], locks: dict[str, str]) -> str | None:
    """Takes the cell if it says more than the one that is there. Returns why it cannot be."""
    old = cells.get(cell.key)
    if old and old.digest != cell.digest:
        return _OTHER_VERSION
    for step in cell.result.steps:
        if locks.get(step.lock_file, step.lock) != step.lock:
            return f"it comes from another lock: {step.lock_file} differs"
    if old and old.verdict.observed:
        disagrees = cell.verdict.observed and cell.verdict is not old.verdict
        return f"{_seen(cell)}, but {_seen(old)} is kept" if disagrees else None
    if old is None or severity(cell.result)[0] > severity(old.result)[0]:
        cells[cell.key] = cell
        locks |= {step.lock_file: step.lock for step in cell.result.steps}
    return None


def _bisections(sources: list[Results], cases: dict[str, CaseInfo]) -> tuple[Bisection, ...]:
    searches: dict[tuple[str, str], list[Bisection]] = {}
    for results in sources:
        for found in results.bisections:
            searches.setdefault((found.case, found.package), []).append(found)
    joined = []
    for (case, _), offered in sorted(searches.items()):
        digests = {found.digest for found in offered}
        current = cases[case].digest if case in cases else None
        digest = current if current in digests else max(digests)
        joined.append(joined_bisections(found for found in offered if found.digest == digest))
    return tuple(joined)


def _seen(cell: Cell) -> str:
    return f"{cell.verdict} on {cell.result.where}"
