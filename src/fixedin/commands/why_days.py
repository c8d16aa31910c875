"""The days worth stepping to: those on which a package of the failing environment changed."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta

from packaging.version import Version

from fixedin import names
from fixedin.commands.why_probes import Prober
from fixedin.commands.why_suspects import is_likely
from fixedin.outside.index import Published
from fixedin.search.moves import lock_of, released, spec_of

WHEELS_FOLLOW = timedelta(days=120)  # after a new Python
_FURTHEST = timedelta(days=8 * 365)
_FEW_DAYS = 20
_ONE_DAY = timedelta(days=1)


def today() -> date:
    return datetime.now(UTC).date()


def failing_day(prober: Prober) -> date:
    """The day by which all of the failing environment was out."""
    lock, spec = lock_of(prober.side), spec_of(prober.side.trial)
    days = [date.fromisoformat(lock.day) if lock.day else today()]
    for name in map(names.name_of, filter(names.pin_of, spec.requires)):
        release = project_of(prober, name).get(lock.versions.get(name, ""))
        if release and release.day:
            days.append(release.day.date())
    return min(max(days), today())


def project_of(prober: Prober, package: str) -> dict[str, Published]:
    return prober.context.catalog.project(package, spec_of(prober.side.trial).index) or {}


def later_days(prober: Prober) -> list[date]:
    """The nearest first. A release from before the failing day counts as of that day."""
    start = failing_day(prober)
    likely, others = _release_days(prober, is_newer=True)
    days = _thinned({max(day, start) for day in likely}, {day for day in others if day > start})
    return sorted(day for day in days if day < today())


def earlier_days(prober: Prober) -> list[date]:
    """The nearest first. Each is the day before a release."""
    start = failing_day(prober)
    likely, others = _release_days(prober, is_newer=False)
    pythons = [date.fromisoformat(python.released) for python in prober.context.catalog.pythons()]
    oldest = max(pythons[0], start - _FURTHEST)
    others |= {day + WHEELS_FOLLOW for day in pythons if likely and day > min(likely)}
    days = _thinned(*({day for day in part if oldest < day <= start} for part in (likely, others)))
    return sorted((day - _ONE_DAY for day in days), reverse=True)


def _release_days(prober: Prober, is_newer: bool) -> tuple[set[date], set[date]]:
    """Of the likely packages, and of the others."""
    packages = released(prober.side)
    projects = prober.context.runs.each(lambda one: project_of(prober, one.name), packages)
    likely: set[date] = set()
    others: set[date] = set()
    for package, project in zip(packages, projects, strict=True):
        days = likely if is_likely(prober, package.name) else others
        own = Version(package.version)
        for release in project.values():
            version = Version(release.version)
            if (version > own) is not is_newer or not release.first_upload:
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
