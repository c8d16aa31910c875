"""What a grid shows, in words: "onnx 1.16 needs onnxruntime 1.18 or later"."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from packaging.version import Version

from fixedin.outcomes import Verdict
from fixedin.results.grids import Grid
from fixedin.results.matrix import Coordinate

_Line = list[tuple[Coordinate, Verdict | None]]


class _Kind(Enum):
    NEEDS_LATER = auto()
    NEEDS_OLDER = auto()
    OTHER = auto()


@dataclass(frozen=True)
class _Rule:
    kind: _Kind
    words: str  # what follows the release's name


def rules(grid: Grid) -> list[str]:
    """A sentence for each run of releases that behave alike, of the package that has the needs."""
    if sentence := _between_two_steps(grid):
        return [sentence]
    if not grid.down[0].step:  # else the later step needs what suits the earlier one
        grid = max(grid, grid.turned, key=_needs)
    sentences = []
    for rule, run in groupby(grid.down, lambda side: _rule(grid, side)):
        first, *rest = run
        if rule:
            sentences.append(f"{first.spoken} {first.short} {rule.words}{_and_so_do(rest)}")
    return sentences


def _between_two_steps(grid: Grid) -> str | None:
    """One sentence, where each verdict follows from which of two steps has the later release."""
    first, second = grid.down[0], grid.across[0]
    if first.package != second.package:
        return None
    seen: dict[str, set[Verdict]] = {"same": set(), "later": set(), "older": set()}
    for (one, other), cell in grid.cells.items():
        if cell.verdict.observed:
            seen[_relation(other, one)].add(cell.verdict)
    passing = [relation for relation, verdicts in seen.items() if verdicts == {Verdict.PASS}]
    failing = [relation for relation, verdicts in seen.items() if verdicts == {Verdict.BUG}]
    if "same" not in passing or not failing or len(passing) + len(failing) < len(seen):
        return None
    ending = {"same": "", "later": ", or a later one", "older": ", or an older one"}[passing[-1]]
    return f"{second.step} needs the same {second.package} as {first.step}{ending}"


def _relation(side: Coordinate, other: Coordinate) -> str:
    if side.short == other.short:
        return "same"
    return "later" if Version(side.version) > Version(other.version) else "older"


def _needs(grid: Grid) -> tuple[int, int]:
    found = (_rule(grid, side) for side in grid.down)
    kinds = Counter(rule.kind for rule in found if rule)
    return kinds[_Kind.NEEDS_LATER], kinds[_Kind.NEEDS_OLDER]


def _rule(grid: Grid, side: Coordinate) -> _Rule | None:
    """None where nothing ran. A pair that cannot be installed counts neither way."""
    verdicts = [cell.verdict if cell else None for cell in grid.line(side)]
    line = list(zip(grid.across, verdicts, strict=True))
    seen = {verdict for verdict in verdicts if verdict and verdict.observed}
    package = grid.across[0].spoken
    if not seen:
        return None
    if seen == {Verdict.PASS}:
        return _Rule(_Kind.OTHER, f"passes with every {package} that ran")
    if seen == {Verdict.BUG}:
        return _Rule(_Kind.OTHER, f"has the bug with every {package} that ran")
    if need := _need(line, "later"):
        return _Rule(_Kind.NEEDS_LATER, need)
    if need := _need(line[::-1], "older"):
        return _Rule(_Kind.NEEDS_OLDER, need)
    verbs = {
        Verdict.PASS: "passes",
        Verdict.BUG: "has the bug",
        Verdict.FLAKY: "is flaky",
        Verdict.OTHER: "fails in another way",
    }
    parts = [
        f"{verb} with {package} {_spans(line, verdict)}"
        for verdict, verb in verbs.items()
        if verdict in seen
    ]
    return _Rule(_Kind.OTHER, ", and ".join(parts))


def _need(line: _Line, direction: str) -> str | None:
    """The need, if the line has the bug, and passes everywhere after its last failure."""
    verdicts = [verdict for _, verdict in line]
    failing = [number for number, verdict in enumerate(verdicts) if verdict and verdict.failed]
    if Verdict.BUG not in verdicts or Verdict.PASS not in verdicts or Verdict.FLAKY in verdicts:
        return None
    first_pass = verdicts.index(Verdict.PASS)
    if first_pass < failing[-1]:
        return None
    fails, passes = line[failing[-1]][0], line[first_pass][0]
    has_gap = (passes if direction == "later" else fails).after_gap
    if first_pass == failing[-1] + 1 and not has_gap:
        return f"needs {passes.spoken} {passes.short} or {direction}"
    return f"needs {passes.spoken} {direction} than {fails.short}, such as {passes.short}"


def _spans(line: _Line, verdict: Verdict) -> str:
    spans = []
    for is_it, run in groupby(line, lambda entry: entry[1] is verdict):
        if is_it:
            spans.append(_range([side for side, _ in run]))
    return ", ".join(spans)


def _and_so_do(sides: list[Coordinate]) -> str:
    if not sides:
        return ""
    return f", and so {'does' if len(sides) == 1 else 'do'} {_range(sides)}"


def _range(sides: list[Coordinate]) -> str:
    if len(sides) <= 2 or any(side.after_gap for side in sides[1:]):
        return " and ".join(side.short for side in sides)
    return f"{sides[0].short} to {sides[-1].short}"
