"""Dating: a release is tested with the companions of its day. docs/how-it-works.md has the rule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.errors import BadInput, Unavailable
from fixedin.model import EnvSpec, Lock, Locked
from fixedin.monitor import Once
from fixedin.outside import host
from fixedin.outside.index import Index, Published
from fixedin.outside.uv import Query, Uv
from fixedin.storage.pythons import Python, Pythons

_MONTHS_LATER = (6, 12, 24, 48)


class Resolver:
    def __init__(self, index: Index, uv: Uv, pythons: Pythons) -> None:
        self._index = index
        self._uv = uv
        self._pythons = pythons
        self._own_day: Once[dict[str, str]] = Once()

    def lock(self, spec: EnvSpec) -> Lock:
        pins = self._pins(spec)
        dated = [*pins.values(), *self._loosely_pinned(spec)]
        day = max((each.day for each in dated if each.day), default=None)
        pythons = self._candidates(spec, pins, day)
        first_refusal = None
        for query in self._attempts(spec, pythons, day):
            try:
                packages = self._uv.resolve(query)
            except Unavailable as refusal:
                first_refusal = first_refusal or f"on Python {query.python}, {refusal}"
                continue
            if day and query.day != day:
                query = replace(query, preferences=self._newest_by(day, packages, query))
                packages = self._uv.resolve(query)
            packages = self._with_older_dependencies(query, packages, day)
            when = day or datetime.now(UTC)
            lock = Lock(query.python, query.platform, when.date().isoformat(), packages)
            if unmet := names.unmet(spec.requires, lock.versions):
                raise Unavailable(f"an override in uv's settings keeps {unmet} out; remove it")
            return lock
        raise Unavailable(first_refusal or f"no wheels for {' '.join(spec.requires)}")

    def pinned_size(self, spec: EnvSpec) -> int:
        """Of the pinned releases' own wheels, which the index tells with no resolution."""
        pins = self._pins(spec).values()
        return sum(max((wheel.size for wheel in each.wheels), default=0) for each in pins)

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
        wildcards = (text for text in spec.requires if not names.pin_of(text))
        for wanted in map(names.parse, filter(names.is_pinned, (*wildcards, *spec.overrides))):
            project = self._index.project(wanted.name, spec.index) or {}
            if matching := list(wanted.specifier.filter(project)):
                yield project[matching[-1]]

    def _candidates(
        self, spec: EnvSpec, pins: dict[str, Published], day: datetime | None
    ) -> list[Python]:
        """The newest Python released by the day, then older ones, then those that came later."""
        known = self._pythons.known()
        wanted = SpecifierSet(spec.python or "")
        allowed = [each for each in known if each.version in wanted]
        if not allowed:
            raise Unavailable(
                f"no Python is {wanted}: the lab has {known[0].minor} to {known[-1].minor}"
            )
        for name, published in pins.items():
            fitting = [each for each in allowed if published.fits(each.version)]
            if not fitting:
                span = _span(allowed)
                raise Unavailable(f"{name} {published.version} has no Linux wheel for {span}")
            allowed = fitting
        date = (day or datetime.now(UTC)).date().isoformat()
        out = [each for each in allowed if each.released <= date]
        return out[::-1] or allowed

    def _attempts(
        self, spec: EnvSpec, pythons: list[Python], day: datetime | None
    ) -> Iterator[Query]:
        required = {names.name_of(text) for text in spec.requires}
        siblings = {build for name in required for build in names.builds(name)} - required
        days: list[datetime | None] = [day]
        if day:
            later = (day + timedelta(days=months * 365 // 12) for months in _MONTHS_LATER)
            days += [*(each for each in later if each < datetime.now(UTC)), None]
        for when in days:
            ready = [each for each in pythons if self._has_wheels(spec, each.version, when)]
            # With nothing ready, uv is still asked at the end, for its reason.
            for python in ready or (pythons[:1] if when is None else []):
                yield Query(
                    requires=spec.requires,
                    python=python.version,
                    platform=host.wheel_platform(spec.foreign_base),
                    index=spec.index,
                    day=when,
                    overrides=spec.overrides,
                    excludes=tuple(sorted(siblings)),
                )

    def _has_wheels(self, spec: EnvSpec, python: str, day: datetime | None) -> bool:
        """Whether uv is worth asking: each package that is named had a wheel for this Python."""
        for wanted in map(names.parse, spec.requires):
            project = None if wanted.marker else self._index.project(wanted.name, spec.index)
            if project and not any(
                each.fits(python, day) and wanted.specifier.contains(each.version, True)
                for each in reversed(project.values())
            ):
                return self._index.settings.has_other_sources
        return True

    def _newest_by(
        self, day: datetime, packages: tuple[Locked, ...], query: Query
    ) -> dict[str, str]:
        """Keeps at the day all that had a wheel by then, so that only the rest comes later."""
        preferences = {}
        for package in packages:
            for each in reversed((self._index.project(package.name, query.index) or {}).values()):
                version = Version(each.version)
                usable = not each.yanked and not version.is_prerelease
                if usable and version <= Version(package.version) and each.fits(query.python, day):
                    preferences[package.name] = each.version
                    break
        return preferences

    def _with_older_dependencies(
        self, query: Query, packages: tuple[Locked, ...], day: datetime | None
    ) -> tuple[Locked, ...]:
        """Prefers what each older named package was released with; the oldest has its way."""
        forced = {names.name_of(text) for text in query.overrides if names.pin_of(text)}
        if all(package.name in forced for package in packages):
            return packages
        named = {names.name_of(text) for text in query.requires}
        older = []
        for package in packages:
            if package.name in named and len(packages) > 1:
                published = self._index.published(package.name, package.version, query.index)
                if published and published.day and (day is None or published.day < day):
                    older.append((published.day, package))
        current = {each.name: each.version for each in packages}
        preferences = dict(current)
        for own_day, package in sorted(older, key=lambda pair: pair[0], reverse=True):
            preferences |= self._alone(package, own_day, query)
        if all(preferences[name] == version for name, version in current.items()):
            return packages
        return self._uv.resolve(replace(query, preferences=preferences))

    def _alone(self, package: Locked, day: datetime, query: Query) -> dict[str, str]:
        pin = f"{package.name}=={package.version}"

        def resolve() -> dict[str, str]:
            # A pure-Python package may be older than this Python, which had no wheels then.
            earlier = [
                each.version
                for each in self._pythons.known()
                if each.released <= day.date().isoformat()
                and Version(each.version) <= Version(query.python)
            ]
            for python in earlier[:-3:-1] or [query.python]:
                try:
                    alone = Query((pin,), python, query.platform, query.index, day)
                    return {each.name: each.version for each in self._uv.resolve(alone)}
                except Unavailable:
                    continue
            return {}

        return self._own_day.get((pin, query.python, query.platform, query.index), resolve)


def _check_exists(spec: EnvSpec, text: str, project: dict[str, Published] | None) -> None:
    name, wanted = names.name_of(text), names.parse(text).specifier
    where = dict(spec.origins).get(name)
    if project is None:
        problem = f"the index has no package '{name}'."
        advice = names.suggest_package(name) or " Check its spelling, and your uv index settings."
    elif not any(wanted.contains(version, True) for version in project):
        problem = f"{name} has no release {names.pin_of(text) or wanted}."
        advice = names.suggest_version(names.pin_of(text) or "", list(project))
    else:
        return
    raise BadInput(f"{where}: {problem}{advice}") if where else Unavailable(problem.rstrip("."))


def _span(pythons: list[Python]) -> str:
    first, last = pythons[0].minor, pythons[-1].minor
    return f"Python {first}" if first == last else f"Python {first} to {last}"
