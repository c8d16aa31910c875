"""Joining results from several machines. What disagrees is reported, and never overwritten."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fixedin.outcomes import Verdict
from fixedin.results.changes import in_order
from fixedin.results.matrix import Cell, Results

# Which of two cells for the same question says more.
_WEIGHT = {Verdict.ERROR: 0, Verdict.UNAVAILABLE: 1, Verdict.NOT_APPLICABLE: 1}


@dataclass(frozen=True)
class Conflict:
    source: str
    case: str
    workaround: str | None
    image: str
    problem: str


def merged(kept: Results, incoming: Results, source: str) -> tuple[Results, list[Conflict]]:
    cases = {case.name: case for case in (*incoming.cases, *kept.cases)}
    images = {image.name: image for image in kept.images}
    edited = {case.name for case in incoming.cases if case != cases[case.name]}
    moved = {
        i.name: i for i in incoming.images if images.setdefault(i.name, i).version != i.version
    }
    locks = {step.lock_file: step.lock for cell in kept.cells for step in cell.result.steps}
    cells = dict(kept.by_key)
    conflicts = []
    for cell in incoming.cells:
        old = cells.get(cell.key)
        other_locks = [s for s in cell.result.steps if locks.get(s.lock_file, s.lock) != s.lock]
        if cell.image in moved:
            problem = f"its column is {moved[cell.image].version}, not {images[cell.image].version}"
        elif cell.case in edited or (old and old.digest != cell.digest):
            problem = "it comes from another version of the case or the image"
        elif other_locks:
            problem = f"it comes from another lock: {other_locks[0].lock_file} differs"
        elif old and old.verdict.observed and cell.verdict.observed and old.verdict != cell.verdict:
            problem = f"{_seen(cell)}, but {_seen(old)} is kept"
        else:
            if old is None or _WEIGHT.get(cell.verdict, 2) > _WEIGHT.get(old.verdict, 2):
                cells[cell.key] = cell
            continue
        conflicts.append(Conflict(source, *cell.key, problem))
    bisections = {(b.case, b.package): b for b in (*incoming.bisections, *kept.bisections)}
    joined = replace(
        kept,
        cases=tuple(cases[name] for name in sorted(cases)),
        images=tuple(images.values()),
        bisections=tuple(bisections.values()),
    )
    return in_order(joined, cells), conflicts


def _seen(cell: Cell) -> str:
    return f"{cell.verdict} on {cell.result.where}"
