"""The environments that a report may mean, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import Enum, auto

from packaging.version import Version

from fixedin import names
from fixedin.commands.why.places import Place, movable, past_years, places
from fixedin.errors import Unavailable
from fixedin.lab.questions import as_of, day_of
from fixedin.locked import Lock
from fixedin.model import TODAY, EnvSpec, Trial
from fixedin.oracles.report_words import ReportWords
from fixedin.outside.index import Published
from fixedin.probing.moves import spec_of, with_spec
from fixedin.request.given import Given
from fixedin.request.request import Request
from fixedin.running.context import Context
from fixedin.text import versions_in_words

_MOST_OTHER_VERSIONS = 6
_RELEASES_BEFORE = 3  # of each package, before the one that was the newest on the report's day
_MOST_BEFORE = 6
_YEARS_BACK = (1, 2, 3, 4, 5, 6, 7, 8)
_OLDEST_UNNAMED = timedelta(days=730)
Pins = Mapping[str, str]


class Trust(Enum):
    """How far the report vouches for an environment."""

    STATED = auto()
    GUESSED = auto()  # the lab chose it, so it may fail for reasons of its own
    SAID_TO_WORK = auto()


@dataclass(frozen=True)
class StatedRelease:
    package: str
    version: str
    is_named: bool  # else the text only has a version that this package has too
    is_said_to_work: bool


@dataclass(frozen=True)
class ReportedCase:
    """One piece of the report's code, or one of its models."""

    label: str
    request: Request
    words: ReportWords

    @property
    def packages(self) -> list[str]:
        """Those whose version the user has left open."""
        requires = spec_of(movable(self.request.trial)).requires
        return [names.name_of(text) for text in requires if not names.parse(text).specifier]


@dataclass(frozen=True)
class Reported:
    """A report's candidates. Unlike the user's own options, any of them may be off."""

    cases: Sequence[ReportedCase]
    releases: Sequence[StatedRelease] = ()
    nightly: Pins = field(default_factory=dict)
    others: Pins = field(default_factory=dict)  # as written, of what the code does not import
    python: str | None = None
    day: str | None = None


def report_places(
    context: Context, case: ReportedCase, bad: Given | None, reported: Reported
) -> Iterator[tuple[Place, Trust]]:
    if bad and bad.listing:
        for place in places(context, case.request, bad):
            yield place, Trust.STATED
        return
    trial = movable(case.request.trial)
    own_date = (bad and bad.as_of) or spec_of(trial).as_of
    when = own_date or (as_of(reported.day, "the report") if reported.day else None)
    releases = [one for one in reported.releases if one.package in case.packages]
    maker = _PlaceMaker(context, trial, reported, releases, case.packages, when)
    for place in maker.as_stated():
        yield place, Trust.STATED
    for place in () if own_date else maker.as_guessed():
        yield place, Trust.GUESSED
    for place in maker.said_to_work():
        yield place, Trust.SAID_TO_WORK


@dataclass(frozen=True)
class _PlaceMaker:
    context: Context
    trial: Trial
    reported: Reported
    releases: Sequence[StatedRelease]
    packages: Sequence[str]
    when: str | None

    @property
    def pins(self) -> Pins:
        """The likeliest release of each package that the report names with one."""
        named = [one for one in self.releases if one.is_named and not one.is_said_to_work]
        return {one.package: one.version for one in reversed(named)}

    def as_stated(self) -> Iterator[Place]:
        pins, when = self.pins, self.when
        has_pins = bool(pins) or any(map(names.is_pinned, spec_of(self.trial).requires))
        near = list(self._near_those_stated())
        is_only_a_part = any(package not in pins for package, _ in near) and not when
        if has_pins and not is_only_a_part:
            yield from self._with_the_rest_as_stated(pins)
        for package, version in near[:_MOST_OTHER_VERSIONS]:
            yield self._place({**pins, package: version}, when)
        if has_pins:
            yield self._place(pins, when)
            yield self._place(pins, when, takes_python=False)
        if when:
            yield self._place({}, when)
            for package, version in self._before_the_day(when):
                yield self._place({package: version}, when)
        elif not has_pins and not near:
            yield self._place({}, TODAY)

    def as_guessed(self) -> Iterator[Place]:
        if self.pins:
            yield self._place(self.pins, None)
            yield self._place(self.pins, TODAY)
        yield self._place({}, TODAY, takes_python=False)
        for when in () if self.when or self.pins else past_years(_YEARS_BACK):
            yield self._place({}, when)

    def said_to_work(self) -> Iterator[Place]:
        working = [one for one in self.releases if one.is_said_to_work]
        for one in working[:2]:
            yield self._place({**self.pins, one.package: one.version}, self.when)

    def _near_those_stated(self) -> Iterator[tuple[str, str]]:
        """The report's other versions; then the releases that follow one that works."""
        for one in self.releases:
            is_another = not one.is_said_to_work and self.pins.get(one.package) != one.version
            if is_another and (one.is_named or self._is_of_its_time(one)):
                yield one.package, one.version
        for package, nightly in self.reported.nightly.items():
            versions = self._finals(package) if package in self.packages else []
            place = sum(Version(version) < Version(nightly) for version in versions)
            for version in versions[max(0, place - 1) : place + 1]:
                yield package, version
        for one in self.releases:
            if one.is_said_to_work and one.package not in self.pins and not self.when:
                later = [own for own in self._finals(one.package) if _is_after(own, one.version)]
                minors = [
                    own for own in later if names.minor_of(own) != names.minor_of(one.version)
                ]
                for version in dict.fromkeys([*minors[:1], *later[:1]]):
                    yield one.package, version

    def _is_of_its_time(self, release: StatedRelease) -> bool:
        """In "it returns 1.0", the number is no release, though there once was one like it."""
        published = self._project(release.package).get(release.version)
        day = published and published.day
        if not self.when or self.when == TODAY or not day:
            return True
        return date.fromisoformat(day_of(self.when)) - day.date() < _OLDEST_UNNAMED

    def _before_the_day(self, when: str) -> list[tuple[str, str]]:
        """Few people have the newest release, and a bug may live for only one."""
        day = date.max if when == TODAY else date.fromisoformat(day_of(when))
        found = []
        for package in self.packages:
            project = self._project(package)
            uploads = {version: project[version].first_upload for version in self._finals(package)}
            out = [(up, version) for version, up in uploads.items() if up and up.date() <= day]
            earlier = out[-1 - _RELEASES_BEFORE : -1]
            found += [(upload, package, version) for upload, version in earlier]
        found.sort(reverse=True)
        return [(package, version) for _, package, version in found[:_MOST_BEFORE]]

    def _with_the_rest_as_stated(self, pins: Pins) -> Iterator[Place]:
        """A report may list its whole environment. Of that, only what is needed is installed."""
        place = self._place(pins, self.when)
        spec = spec_of(place.trial)
        lock = self._lock(spec)
        rest, days = [], []
        for name in lock.versions.keys() & self.reported.others.keys() - {"python"} if lock else ():
            project = self._project(name)
            if version := names.match_version(self.reported.others[name], list(project)):
                rest.append(f"{name}=={version}")
                days.append(project[version].day)
        if rest and lock and lock.day:
            latest = max([date.fromisoformat(lock.day), *(day.date() for day in days if day)])
            when = self.when or as_of(latest + timedelta(days=1), "the report")
            python = spec.python or f"=={lock.minor}.*"
            spec = replace(spec, constraints=tuple(sorted(rest)), as_of=when, python=python)
            if self._lock(spec):
                words = f"{place.words}, and the report's versions of what they need"
                yield Place(words, with_spec(self.trial, spec, words))
        yield place

    def _place(self, pins: Pins, when: str | None, takes_python: bool = True) -> Place:
        """On the report's Python, if that can have these releases."""
        spec = spec_of(self.trial)
        requires = []
        for text in spec.requires:
            version = pins.get(names.name_of(text))
            requires.append(f"{text}=={version}" if version else text)
        spec = replace(spec, requires=tuple(requires), as_of=when, python_from_file=False)
        words = [f"with {versions_in_words(dict(sorted(pins.items())))}"] if pins else []
        if when == TODAY:
            words.append("and today's releases of the rest" if pins else "with today's releases")
        elif when:
            words.append(f"as of {day_of(when)}")
        if python := self._python_for(spec, takes_python):
            spec = replace(spec, python=names.python_specifier(python, "the report"))
            words.append(f"on Python {python}")
        label = ", ".join(words) or "with your pins"
        return Place(label, with_spec(self.trial, spec, label))

    def _python_for(self, spec: EnvSpec, takes_python: bool) -> str | None:
        """Else an old pin gets the Python of its own day, and not that of the date."""
        if spec.python:
            return None
        if takes_python and (python := self.reported.python):
            is_at_hand = python in self.context.catalog.python_patches()
            python = python if is_at_hand else names.minor_of(python)
            if self._lock(replace(spec, python=names.python_specifier(python, "the report"))):
                return python
        has_pins = any(map(names.is_pinned, spec.requires))
        lock = self._lock(replace(spec, as_of=None)) if has_pins and spec.as_of else None
        return lock.minor if lock else None

    def _lock(self, spec: EnvSpec) -> Lock | None:
        try:
            return self.context.catalog.lock(spec)
        except Unavailable:
            return None

    def _project(self, package: str) -> dict[str, Published]:
        return self.context.catalog.project(package, spec_of(self.trial).index) or {}

    def _finals(self, package: str) -> list[str]:
        finals = [one for one in self._project(package) if not Version(one).is_prerelease]
        return sorted(finals, key=Version)


def _is_after(version: str, other: str) -> bool:
    return Version(version) > Version(other)
