"""Resolves a release with the dependencies of its day. docs/how-it-works.md has the rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from packaging.version import Version

from fixedin import names
from fixedin.errors import BadInput, NoWheel, Unavailable
from fixedin.locked import Lock, Locked
from fixedin.model import TODAY, EnvSpec
from fixedin.outside import host
from fixedin.outside.index import Index, Published
from fixedin.outside.torch_index import TORCH_PACKAGES, TorchIndex
from fixedin.outside.uv import Query, Resolution, Uv
from fixedin.storage.checked_uv import CheckedUv, default_version
from fixedin.storage.older_dependencies import OlderDependencies
from fixedin.storage.pythons import TIME_TO_SUPPORT_A_PYTHON, Python, Pythons
from fixedin.storage.unpacked import UnpackedWheels
from fixedin.storage.whole_sets import whole_set

_MONTHS_LATER = (6, 12, 24, 48)


class Resolver:
    def __init__(
        self,
        index: Index,
        uv: Uv,
        wheels: UnpackedWheels,
        pythons: Pythons,
        torch_index: TorchIndex,
    ) -> None:
        def resolve(query: Query) -> Resolution:
            return whole_set(query, index, wheels) or uv.resolve(query)

        self._index = index
        self._uv = CheckedUv(index, resolve)
        self._fits = Published.fits
        self._pythons = pythons
        self._torch_index = torch_index
        self._older = OlderDependencies(index, self._uv, pythons)

    def with_archives(self, ask: Callable[[Query], Resolution]) -> Resolver:
        """A resolver that asks `ask`, which can build a release that has no wheel."""
        other = copy(self)
        other._uv = CheckedUv(self._index, ask)
        other._fits = Published.can_be_installed
        other._older = OlderDependencies(self._index, other._uv, self._pythons)
        return other

    def lock(self, spec: EnvSpec) -> Lock:
        pins = self._pins(spec)
        day = self._day(spec, pins)
        if spec.as_of and day:
            self._check_released(spec, pins, day)
        refusals = []
        for query in self._attempts(spec, pins, day):
            try:
                found = self._uv.resolve(query)
            except Unavailable as refusal:
                refusals.append((query.python, refusal))
                continue
            if day and query.day != day:
                query = replace(query, preferences=self._newest_by(day, found.packages, query))
                found = self._uv.resolve(query)
            undated = set(found.undated)
            if spec.as_of is None:
                if day or not spec.is_of_a_project:  # else it gets what its own tool would install
                    found = self._older.preferred(query, found, day)
                undated = {*found.undated, *_undated_pins(spec, pins)}
            last_day = (day or datetime.now(UTC)) - timedelta(seconds=1 if spec.as_of else 0)
            lock = Lock(
                python=query.python,
                platform=query.platform,
                day=last_day.date().isoformat(),
                packages=found.packages,
                undated=tuple(sorted(undated)),
                cpu_torch=spec.cpu_torch and has_torch(found.packages),
            )
            if unmet := names.unmet(asked_for(spec), lock.versions):
                raise Unavailable(f"an override keeps {unmet} out; remove it")
            return lock
        raise _refusal(refusals)

    def pinned_size(self, spec: EnvSpec) -> int:
        """Returns the size of the pinned releases' own wheels, which needs no resolution."""
        size = 0
        for published in self._pins(spec).values():
            size += max((wheel.size for wheel in published.wheels), default=0)
        return size

    def _check_released(self, spec: EnvSpec, pins: dict[str, Published], day: datetime) -> None:
        """uv would say only that there is no such version."""
        for wanted in map(names.parse, spec.requires):
            if wanted.name in pins or wanted.marker:
                continue
            releases = (self._index.project(wanted.name, spec.index) or {}).values()
            uploads = [release.first_upload for release in releases if release.first_upload]
            if len(uploads) == len(releases) and uploads and min(uploads) >= day:
                asked, first = (day - timedelta(seconds=1)).date(), min(uploads).date()
                raise Unavailable(f"{wanted.name} did not exist on {asked}: it came out on {first}")

    def _day(self, spec: EnvSpec, pins: dict[str, Published]) -> datetime | None:
        """None stands for today."""
        if spec.as_of:
            return None if spec.as_of == TODAY else datetime.fromisoformat(spec.as_of)
        dating = [*pins.values(), *self._loosely_pinned(spec)]
        days = [published.day for published in dating if published.day]
        if days and spec.is_of_a_project and (pythons := self._pythons.known(spec.python)):
            released = datetime.fromisoformat(pythons[0].released).replace(tzinfo=UTC)
            days.append(min(released + TIME_TO_SUPPORT_A_PYTHON, datetime.now(UTC)))
        return max(days, default=None)

    def _pins(self, spec: EnvSpec) -> dict[str, Published]:
        """The releases that are pinned. A name or a version that does not exist is bad input."""
        pins = {}
        for text in spec.requires:
            name, pin = names.name_of(text), names.pin_of(text)
            if names.parse(text).marker:
                continue  # it may not apply; uv decides
            project = self._index.project(name, spec.index)
            published = self._index.published(name, pin, spec.index) if pin else None
            if published:
                pins[name] = published
            elif not self._index.settings.has_other_sources:
                _check_exists(spec, text, project)
        return pins

    def _loosely_pinned(self, spec: EnvSpec) -> Iterator[Published]:
        """Releases that date a set but do not choose its Python: overrides, and `==4.6.*`."""
        wildcards = [text for text in spec.requires if not names.pin_of(text)]
        for text in filter(names.is_pinned, (*wildcards, *spec.overrides, *spec.constraints)):
            wanted = names.parse(text)
            project = self._index.project(wanted.name, spec.index) or {}
            if matching := list(wanted.specifier.filter(project)):
                yield project[matching[-1]]

    def _exactly(self, texts: tuple[str, ...], index: str | None) -> tuple[str, ...]:
        """`==1.1` also admits 1.1+fix1, which uv would prefer. `===1.1` does not."""
        exact = []
        for text in texts:
            pin = names.pin_of(text)
            project = (self._index.project(names.name_of(text), index) or {}) if pin else {}
            meant = names.match_version(pin, list(project)) if pin else None
            has_local_twin = any(version.startswith(f"{meant}+") for version in project)
            if pin and has_local_twin and Version(str(meant)) == Version(pin):
                text = text.replace("===", "==").replace(f"=={pin}", f"==={meant}", 1)
            exact.append(text)
        return tuple(exact)

    def _candidates(
        self, spec: EnvSpec, pins: dict[str, Published], day: datetime | None
    ) -> list[Python]:
        """The newest Python released by the day, then older ones, then those that came later."""
        allowed = self._pythons.known(spec.python)
        if not allowed:
            raise Unavailable(self._no_such_python(spec.python))
        for name, published in pins.items():
            fitting = [python for python in allowed if self._fits(published, python.version)]
            if not fitting:
                span = _span(allowed)
                raise NoWheel(f"{name} {published.version} has no Linux wheel for {span}")
            allowed = fitting
        date = (day or datetime.now(UTC)).date().isoformat()
        released = [python for python in allowed if python.released <= date]
        return released[::-1] or allowed

    def _no_such_python(self, specifier: str | None) -> str:
        if exact := names.exact_python(specifier):
            near = names.suggest_version(exact, list(self._pythons.patches()))
            return f"conda-forge has no Python {exact}.{near}"
        known = self._pythons.known()
        return f"no Python is {specifier}: fixedin has {known[0].minor} to {known[-1].minor}"

    def _attempts(
        self, spec: EnvSpec, pins: dict[str, Published], day: datetime | None
    ) -> Iterator[Query]:
        pythons = self._candidates(spec, pins, day)
        required = {names.name_of(text) for text in spec.requires}
        siblings = {build for name in required for build in names.builds(name)} - required
        query = Query(
            requires=self._exactly(spec.requires, spec.index),
            python=pythons[0].version,
            platform=host.wheel_platform(spec.foreign_base),
            index=spec.index,
            overrides=self._exactly(spec.overrides, spec.index),
            excludes=tuple(sorted(siblings | {package.name for package in spec.local})),
            constraints=self._exactly(spec.constraints, spec.index),
            preferences=dict(spec.preferred),
        )
        if spec.cpu_torch:
            query = replace(query, links=self._torch_index.pages(), misdated=TORCH_PACKAGES)
        if spec.as_of:  # the date holds for all that is not pinned, and never moves
            for python in pythons:
                yield replace(query, python=python.version, day=day, exempt=tuple(pins))
            return
        for when in _days_to_try(day):
            ready = [python for python in pythons if self._has_wheels(spec, python.version, when)]
            if not ready and when is None:
                ready = pythons[:1]  # uv is still asked at the end, for its reason
            for python in ready:
                yield replace(query, python=python.version, day=when)

    def _has_wheels(self, spec: EnvSpec, python: str, day: datetime | None) -> bool:
        """Whether uv is worth asking: each package that is named had a wheel for this Python."""
        for wanted in map(names.parse, spec.requires):
            project = None if wanted.marker else self._index.project(wanted.name, spec.index)
            if project and not any(
                self._fits(published, python, day)
                and wanted.specifier.contains(published.version, True)
                for published in reversed(project.values())
            ):
                return self._index.settings.has_other_sources
        return True

    def _newest_by(
        self, day: datetime, packages: tuple[Locked, ...], query: Query
    ) -> dict[str, str]:
        """Keeps at the day all that had a wheel by then, so that only the rest comes later."""
        preferences = {}
        for package in packages:
            project = self._index.project(package.name, query.index) or {}
            for published in reversed(project.values()):
                version = Version(published.version)
                if published.yanked or version.is_prerelease or version > Version(package.version):
                    continue
                if published.fits(query.python, day):
                    is_cpu_build = package.version != default_version(package, query)
                    preferences[package.name] = published.version + ("+cpu" if is_cpu_build else "")
                    break
        return preferences


def _refusal(refusals: list[tuple[str, Unavailable]]) -> Unavailable:
    """The first one's reason."""
    python, first = refusals[0]
    lacks_wheels = any(isinstance(refusal, NoWheel) for _, refusal in refusals)
    return (NoWheel if lacks_wheels else Unavailable)(f"on Python {python}, {first}")


def asked_for(spec: EnvSpec) -> list[str]:
    """Returns the requirements that a lock must meet. A project may overrule its own ranges."""
    own = {package.name for package in spec.local}
    overruled = set(map(names.name_of, spec.lasting_overrides))
    return [
        text
        for text in spec.requires
        if names.name_of(text) not in own
        and (names.pin_of(text) or names.name_of(text) not in overruled)
    ]


def has_torch(packages: tuple[Locked, ...]) -> bool:
    return any(package.name in TORCH_PACKAGES for package in packages)


def _days_to_try(day: datetime | None) -> list[datetime | None]:
    if day is None:
        return [None]
    later = [day + timedelta(days=months * 365 // 12) for months in _MONTHS_LATER]
    return [day, *(when for when in later if when < datetime.now(UTC)), None]


def _undated_pins(spec: EnvSpec, pins: dict[str, Published]) -> Iterator[str]:
    for text in spec.requires:
        published = pins.get(names.name_of(text))
        is_dated = published is not None and published.day is not None
        if names.pin_of(text) and not names.parse(text).marker and not is_dated:
            yield names.name_of(text)


def _check_exists(spec: EnvSpec, text: str, project: dict[str, Published] | None) -> None:
    name, wanted = names.name_of(text), names.parse(text).specifier
    if project is None:
        problem = f"the index has no package '{name}'."
        advice = names.suggest_package(name) or " Check its spelling, and your uv index settings."
    elif not any(wanted.contains(version, True) for version in project):
        pin = names.pin_of(text)
        problem = f"{name} has no release {pin or wanted} on the index."
        advice = names.suggest_version(pin or "", list(project), may_be_removed=bool(pin))
    else:
        return
    if where := dict(spec.origins).get(name):
        raise BadInput(f"{where}: {problem}{advice}")
    raise Unavailable(problem.rstrip("."))


def _span(pythons: list[Python]) -> str:
    first, last = pythons[0].minor, pythons[-1].minor
    return f"Python {first}" if first == last else f"Python {first} to {last}"
