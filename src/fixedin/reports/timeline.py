"""A bug over release dates: what was run, what is inferred, and where the verdict changes."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from fixedin import names
from fixedin.model import Release
from fixedin.outcomes import Verdict
from fixedin.reports.answers import Column, columns_of
from fixedin.results.bisection import Bisection, Boundary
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

    @property
    def dated(self) -> list[tuple[float, Point]]:
        """Each point that has a date, with its place from 0 to 100."""
        days = self._days
        return [(self._place(days[p.release.version]), p) for p in self.points if p.release.date]

    @property
    def ticks(self) -> list[tuple[float, int]]:
        days = self._days.values()
        years = range(date.fromordinal(min(days)).year + 1, date.fromordinal(max(days)).year + 1)
        step = -(-len(years) // _MAX_TICKS) or 1
        return [(self._place(date(year, 1, 1).toordinal()), year) for year in years[::step]]

    @property
    def _days(self) -> dict[str, int]:
        releases = (point.release for point in self.points)
        return {r.version: date.fromisoformat(r.date).toordinal() for r in releases if r.date}

    def _place(self, day: int) -> float:
        days = self._days.values()
        return round(2 + 96 * (day - min(days)) / (max(days) - min(days) or 1), 2)


def timelines(results: Results, case: CaseInfo) -> list[Timeline]:
    """One a package: from its bisection if there is one, else from its family's columns."""
    cells = columns_of(results, case, None, [image for image in results.images if image.family])
    found = [_bisected(each, cells) for each in results.bisections_of(case)]
    bisected = {names.library(each.package) for each in found}
    for family, images in results.families.items():
        columns = columns_of(results, case, None, images)
        package = images[0].package
        if family and columns and package and names.library(package) not in bisected:
            found.append(_from_columns(package, columns))
    return found


def _bisected(found: Bisection, columns: list[Column]) -> Timeline:
    """What the matrix ran counts as tested too."""
    own = ((image, cell) for image, cell in columns if image.package == found.package)
    run = {image.version: cell.verdict for image, cell in own if cell.verdict.observed}
    run |= {probe.version: probe.result.verdict for probe in found.probes}
    verdicts = [run.get(release.version) for release in found.releases]
    decided = [n for n, verdict in enumerate(verdicts) if verdict and verdict.decisive]
    points = []
    for number, (release, verdict) in enumerate(zip(found.releases, verdicts, strict=True)):
        place = bisect_left(decided, number)
        if verdict:
            points.append(Point(release, verdict, tested=True))
        elif 0 < place < len(decided):
            before, after = verdicts[decided[place - 1]], verdicts[decided[place]]
            if before and before is after:
                points.append(Point(release, before, tested=False))
    return Timeline(found.package, points, found.boundaries, found)


def _from_columns(package: str, columns: list[Column]) -> Timeline:
    points = [
        Point(Release(image.version or "", image.date, image.yanked), cell.verdict, tested=True)
        for image, cell in columns
    ]
    boundaries = []
    for (one, old), (other, new) in pairwise(c for c in columns if c[1].verdict.decisive):
        if old.verdict is not new.verdict:
            was, now = old.result.versions, new.result.versions
            changed = (name for name in sorted({*was, *now}) if was.get(name) != now.get(name))
            boundaries.append(
                Boundary(
                    "fixed" if new.verdict is Verdict.PASS else "regressed",
                    one.version or "",
                    other.version or "",
                    control="none was run; these are two columns, with releases between them",
                    differences={name: (was.get(name), now.get(name)) for name in changed},
                )
            )
    return Timeline(package, points, tuple(boundaries))
