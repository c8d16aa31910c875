"""A bug over release dates: what was run, what is inferred, and where the verdict changes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise

from fixedin.model import Release
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.boundary import Boundary
from fixedin.results.histories import histories
from fixedin.results.knowledge import Knowledge
from fixedin.results.matrix import CaseInfo, Results

_MAX_TICKS = 6


@dataclass(frozen=True)
class Point:
    release: Release
    verdict: Verdict
    tested: bool


@dataclass(frozen=True)
class Timeline:
    package: str
    points: list[Point]
    boundaries: tuple[Boundary, ...]
    bisection: Bisection | None = None

    @cached_property
    def dated(self) -> list[tuple[float, Point]]:
        """Each point that has a date, with its place from 0 to 100."""
        return [(self._place(day), point) for day, point in self._days]

    @property
    def ticks(self) -> list[tuple[float, int]]:
        first, last = map(date.fromordinal, self._span)
        years = range(first.year + 1, last.year + 1)
        step = -(-len(years) // _MAX_TICKS) or 1
        return [(self._place(date(year, 1, 1).toordinal()), year) for year in years[::step]]

    @cached_property
    def _days(self) -> list[tuple[int, Point]]:
        return [
            (date.fromisoformat(point.release.date).toordinal(), point)
            for point in self.points
            if point.release.date
        ]

    @cached_property
    def _span(self) -> tuple[int, int]:
        days = [day for day, _ in self._days]
        return min(days), max(days)

    def _place(self, day: int) -> float:
        first, last = self._span
        return round(2 + 96 * (day - first) / (last - first or 1), 2)


def timelines(results: Results, case: CaseInfo) -> list[Timeline]:
    return [
        Timeline(past.known.package, _points(past.known), past.known.boundaries, past.bisection)
        for past in histories(results, case)
    ]


def _points(known: Knowledge) -> list[Point]:
    """A release that was not run is inferred only between two runs that agree."""
    tested = known.verdicts
    verdicts = dict(tested)
    for before, after in pairwise(tested):
        if tested[before].decisive and tested[before] is tested[after]:
            verdicts |= dict.fromkeys(range(before + 1, after), tested[before])
    return [
        Point(known.releases[number], verdicts[number], number in tested)
        for number in sorted(verdicts)
    ]
