"""Measured values as bars: lines of text, or lengths for the page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fixedin.model import Comparison
from fixedin.oracles.measures import amount
from fixedin.outcomes import Verdict
from fixedin.results.bisection import ReleaseResult
from fixedin.results.histories import histories
from fixedin.results.matrix import CaseInfo, Results

_WIDTH = 30  # characters of the longest bar


@dataclass(frozen=True)
class Bar:
    version: str
    amount: str
    share: float  # of the longest bar
    verdict: Verdict


def bars(probes: Sequence[ReleaseResult], comparison: Comparison | None) -> list[Bar]:
    values = [(probe, probe.result.value) for probe in probes if probe.result.value]
    if comparison is None or not values:
        return []
    largest = max(value for _, value in values)
    return [
        Bar(probe.version, amount(value, comparison), value / largest, probe.result.verdict)
        for probe, value in values
    ]


def charts(results: Results, case: CaseInfo) -> dict[str, list[Bar]]:
    """One for each package that the case was measured over."""
    pasts = histories(results, case) if case.comparison else []
    found = {past.known.package: bars(past.known.probes, case.comparison) for past in pasts}
    return {package: chart for package, chart in found.items() if chart}


def chart_lines(chart: Sequence[Bar]) -> list[str]:
    versions = max((len(bar.version) for bar in chart), default=0)
    amounts = max((len(bar.amount) for bar in chart), default=0)
    lines = []
    for bar in chart:
        drawn = "#" * max(1, round(bar.share * _WIDTH))
        mark = "" if bar.verdict is Verdict.PASS else f" {bar.verdict}"
        lines.append(f"  {bar.version:{versions}}  {bar.amount:>{amounts}}  {drawn}{mark}")
    return lines
