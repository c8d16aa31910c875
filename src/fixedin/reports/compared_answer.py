"""The words of a bisect that compares output, time or memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from fixedin.model import Comparison
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Bisection, Group, ReleaseResult
from fixedin.results.boundary import Boundary
from fixedin.text import listed, one_line

_NEWEST_CHANGES = 3
_NEWEST_GROUPS = 6
_MOST_FATES = 2
_ENDINGS = {Verdict.PASS: "compared", Verdict.OTHER: "failed"}
_WORSE_AND_BETTER = {
    "time": ("got slower", "got faster"),
    "memory": ("needs more memory", "needs less memory"),
}


def compared_headline(found: Bisection, edge: Callable[[Bisection, Boundary], str]) -> str:
    comparison = found.comparison
    assert comparison
    ran = [probe.version for probe in found.probes if probe.result.verdict.decisive]
    if len(ran) < 2:
        return "no answer; fewer than two releases could be compared"
    if not found.boundaries:
        span = f"from {ran[0]} to {ran[-1]}"
        if comparison.is_measured:
            times = f"{comparison.factor:g} times"
            return f"no release was seen to change the {comparison.kind} by {times}, {span}"
        return f"the output is the same {span}{_within(comparison)}"
    newest = found.boundaries[-_NEWEST_CHANGES:]
    earlier = len(found.boundaries) - len(newest)
    more = f"; {earlier} more before that" if earlier else ""
    if not comparison.is_measured:
        places = ", and ".join(edge(found, boundary) for boundary in newest)
        return f"the output changed {places}{more}"
    verbs = _WORSE_AND_BETTER[comparison.kind]
    parts = (f"{verbs[boundary.change == 'fixed']} {edge(found, boundary)}" for boundary in newest)
    return "; ".join(parts) + more


def method(comparison: Comparison) -> str:
    if not comparison.is_measured:
        return f"what it prints, less warnings, addresses and temporary paths{_within(comparison)}"
    what = "the script's time, with its imports" if comparison.kind == "time" else "peak memory"
    return f"{what}; the least of several runs; {comparison.factor:g} times counts"


def group_lines(groups: tuple[Group, ...]) -> list[str]:
    shown = groups[-_NEWEST_GROUPS:]
    spans = [span_of(group) for group in shown]
    margin = max(map(len, spans), default=0)
    return [
        f"  {span:{margin}}  {one_line(group.output, 70) or '(prints nothing)'}"
        for span, group in zip(spans, shown, strict=True)
    ]


def ending(result: Result) -> str:
    """Says how a run went. With nothing known to be right, one that ends well is no pass."""
    if result.group is not None:
        return f"output {result.group + 1}"
    return _ENDINGS.get(result.verdict, result.verdict)


def endings_tally(found: Bisection) -> str:
    counts = Counter(probe.result.verdict for probe in found.probes)
    parts = []
    for verdict in Verdict:
        if counts[verdict]:
            parts.append(f"{counts[verdict]} {_ENDINGS.get(verdict, verdict)}")
    if len(found.groups) > 1:
        parts[0] += f", in {len(found.groups)} groups by output"
    return "; ".join(parts)


def not_compared(boundary: Boundary, probes: Sequence[ReleaseResult]) -> str:
    """Says what became of the releases between the two sides."""
    results = {probe.version: probe.result for probe in probes}
    by_fate: dict[str, list[str]] = {}
    for version in boundary.untested:
        result = results.get(version)
        fate = f"{ending(result)}: {one_line(result.reason, 100)}" if result else "not run"
        by_fate.setdefault(fate, []).append(version)
    parts = [f"{listed(versions)} {fate}" for fate, versions in by_fate.items()]
    more = ["and more"] if parts[_MOST_FATES:] else []
    return "; ".join([*parts[:_MOST_FATES], *more])


def span_of(group: Group) -> str:
    return group.first if group.first == group.last else f"{group.first} to {group.last}"


def _within(comparison: Comparison) -> str:
    given = {"rtol": comparison.rtol, "atol": comparison.atol}
    parts = [f"{name} {value:g}" for name, value in given.items() if value]
    return f", within {' and '.join(parts)}" if parts else ""
