"""The axis of dates: the days on which a package of the failing environment changed."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta

from packaging.version import Version

from fixedin.lab.questions import as_of
from fixedin.model import Trial
from fixedin.probing.mover import Mover, today
from fixedin.probing.moves import earlier, later, lock_of, released
from fixedin.storage.pythons import TIME_TO_SUPPORT_A_PYTHON

_FURTHEST = timedelta(days=8 * 365)
_FEW_DAYS = 20
_ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class DayAxis:
    mover: Mover
    goes_up: bool

    @property
    def days(self) -> list[date]:
        """The nearest first. Going back, each is the day before a release."""
        start = self.mover.day
        likely, others = self._release_days()
        if self.goes_up:
            # A newer release from before the failing day counts as of that day.
            likely = {max(day, start) for day in likely}
            days = _thinned(likely, {day for day in others if day > start})
            return sorted(day for day in days if day < today())
        pythons = self.mover.prober.context.catalog.pythons()
        python_days = [date.fromisoformat(python.released) for python in pythons]
        oldest = max(python_days[0], start - _FURTHEST)
        others |= {
            day + TIME_TO_SUPPORT_A_PYTHON for day in python_days if likely and day > min(likely)
        }
        likely = {day for day in likely if oldest < day <= start}
        others = {day for day in others if oldest < day <= start}
        return sorted((day - _ONE_DAY for day in _thinned(likely, others)), reverse=True)

    @property
    def first_day_of_wheels(self) -> date:
        """Before it, a likely package of which the failing environment has a wheel had none."""
        firsts = [date.min]
        for package in lock_of(self.mover.side).from_index:
            releases = self.mover.project(package.name).values()
            days = [release.day.date() for release in releases if release.wheels and release.day]
            has_archives = any(release.needs_a_build for release in releases)
            if days and has_archives and self.mover.suspects.is_likely(package.name):
                firsts.append(min(days))
        return max(firsts)

    def trials_on(self, day: date) -> list[Trial]:
        """All of that day; then on the failing environment's Python; then with its pins held."""
        side, when = self.mover.side, as_of(day, "")
        lock = lock_of(side)
        if self.goes_up:
            return [self.mover.dated(later(side, when, f"=={lock.minor}.*"), f"as of {day}")]
        own = f"=={lock.python}"
        python = self._python_on(day) or own
        specs = {earlier(side, when, python): f"as of {day}"}
        specs.setdefault(earlier(side, when, own), f"as of {day}, on Python {lock.minor}")
        with_pins = earlier(side, when, python, holds_pins=True)
        specs.setdefault(with_pins, f"as of {day}, with the pins")
        return [self.mover.dated(spec, label) for spec, label in specs.items()]

    def _python_on(self, day: date) -> str | None:
        """None where the failing environment's own was in use by then."""
        catalog = self.mover.prober.context.catalog
        pythons = catalog.pythons(f"<={lock_of(self.mover.side).minor}.99")
        in_use = [
            python for python in pythons if python.released <= str(day - TIME_TO_SUPPORT_A_PYTHON)
        ]
        chosen = (in_use or pythons[:1])[-1]
        return None if chosen is pythons[-1] else f"=={chosen.minor}.*"

    def _release_days(self) -> tuple[set[date], set[date]]:
        """Returns those of the likely packages, and those of the others."""
        mover = self.mover
        packages = released(mover.side)
        projects = mover.prober.context.runs.each(lambda one: mover.project(one.name), packages)
        likely: set[date] = set()
        others: set[date] = set()
        for package, project in zip(packages, projects, strict=True):
            days = likely if mover.suspects.is_likely(package.name) else others
            own = Version(package.version)
            for release in project.values():
                version = Version(release.version)
                if (version > own) is not self.goes_up or not release.first_upload:
                    continue
                if not version.is_prerelease or version == own:
                    days.add(release.first_upload.date())
        return likely, others


def _thinned(likely: set[date], others: set[date]) -> set[date]:
    """Of many other days, one a month is enough, and none in a month that has a likely one."""
    if len(others) <= _FEW_DAYS:
        return likely | others
    taken = {(day.year, day.month) for day in likely}
    by_month = {(day.year, day.month): day for day in sorted(others)}
    return likely | {day for month, day in by_month.items() if month not in taken}
