"""The environments that an upgrade may try: nothing gets older, and declared ranges hold."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from fixedin import names
from fixedin.errors import Unavailable
from fixedin.lab.poetry_ranges import covers
from fixedin.model import TODAY, EnvSpec, Trial
from fixedin.outside import host
from fixedin.outside.index import Published
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import lock_of, spec_of, with_spec
from fixedin.probing.prober import Prober
from fixedin.text import some_of

Versions = Mapping[str, str]  # by package, with Python's


@dataclass(frozen=True)
class VersionSet:
    """One set of versions that can be installed."""

    trial: Trial = field(compare=False)
    versions: Versions

    def moved_since(self, earlier: VersionSet) -> list[str]:
        """Lists the packages that both have, at different versions."""
        moved = []
        for name, version in self.versions.items():
            if name != PYTHON and earlier.versions.get(name, version) != version:
                moved.append(name)
        return moved


@dataclass(frozen=True)
class Stack:
    prober: Prober
    start: VersionSet
    python: str  # a specifier
    named: Sequence[str] = ()  # only these move, with what they require; if there are none, all do
    other_ranges: Sequence[str] = ()  # that the project declares for what is not installed
    every_python: str | None = None  # a range that each release must support, as Poetry demands
    _known: dict[frozenset[tuple[str, str]], VersionSet] = field(default_factory=dict)

    @property
    def spec(self) -> EnvSpec:
        return spec_of(self.start.trial)

    @property
    def ranges(self) -> list[str]:
        """What the project declares. An exact pin only says what it has now."""
        texts = [*self.spec.requires, *self.spec.constraints, *self.other_ranges]
        return [text for text in map(names.without_pin, texts) if names.parse(text).specifier]

    def ranges_on(self, package: str, python: str) -> list[str]:
        found = []
        for wanted in map(names.parse, (*self.ranges, *self.spec.lasting_overrides)):
            if wanted.name == package and names.applies(wanted, python, host.architecture()):
                found.append(f"{package}{wanted.specifier}")
        return found

    def packages(self, of: VersionSet) -> list[str]:
        """Lists those that come from an index."""
        own = {package.name for package in self.spec.local}
        return [name for name in of.versions if name != PYTHON and name not in own]

    def movable(self, of: VersionSet) -> list[str]:
        return [name for name in self.packages(of) if name in self.named or not self.named]

    def later_releases(self, package: str, version: str) -> list[Published]:
        """Lists those that an installer would consider, oldest first."""
        releases = [one for one in self._project(package).values() if not one.yanked]
        finals = [one for one in releases if not Version(one.version).is_prerelease]
        return [
            one for one in finals or releases if names.public(one.version) > names.public(version)
        ]

    def supports_every_python(self, package: str, release: Published) -> bool:
        """A package whose locked release does not is needed on only some of those Pythons."""
        if self.every_python is None or covers(release.requires_python, self.every_python):
            return True
        locked = self._project(package).get(self.start.versions.get(package, ""))
        return locked is not None and not covers(locked.requires_python, self.every_python)

    def newest(self, base: VersionSet, held: Collection[str] = ()) -> VersionSet | None:
        """Everything that may move goes to its newest release, but for the `held` packages."""
        free = [name for name in self.movable(base) if name not in held]
        pins = [f"{name}=={base.versions[name]}" for name in held if name in base.versions]
        return self._candidate(base, pins, free)

    def moved(
        self, base: VersionSet, to: Versions, ceilings: Versions | None = None
    ) -> VersionSet | None:
        """Those packages go to those versions. Others move only if they must, up to `ceilings`."""
        limits = [f"{name}=={version}" for name, version in to.items()]
        for name, version in (ceilings or {}).items():
            limits.append(f"{name}<={names.public(version)}")
        return self._candidate(base, limits, to)

    def above(self, base: VersionSet, package: str, version: str) -> VersionSet | None:
        """The package goes to any release after that one. Others move only if they must."""
        if not self.later_releases(package, version):
            return None
        found = self._candidate(base, [f"{package}>{names.public(version)}"], [package])
        return found if found and package in found.versions else None

    def _candidate(
        self, base: VersionSet, limits: Sequence[str], free: Collection[str]
    ) -> VersionSet | None:
        try:
            return self.resolved(base, limits, free)
        except Unavailable:
            return None

    def resolved(
        self, base: VersionSet, limits: Sequence[str], free: Collection[str]
    ) -> VersionSet:
        """Raises Unavailable, with the resolver's reason, if no versions fit."""
        packages = self.packages(base)
        floors = [f"{name}>={names.public(base.versions[name])}" for name in packages]
        ceilings = self._ceilings(base.versions, packages)
        spec = replace(
            self.spec,
            requires=tuple(sorted(set(map(names.without_pin, self.spec.requires)))),
            python=self.python,
            python_from_file=False,
            as_of=self.start.trial.steps[-1].step.uv.as_of or TODAY,
            preferred=tuple((name, base.versions[name]) for name in packages if name not in free),
            origins=(),
        )
        while True:
            constraints = tuple(sorted({*self.ranges, *floors, *ceilings, *limits}))
            trial = with_spec(self.start.trial, replace(spec, constraints=constraints), "")
            found = VersionSet(trial, lock_of(self.prober.side(trial)).versions)
            new = [name for name in self.packages(found) if name not in packages]
            more = self._ceilings(dict.fromkeys(new, "0"), new) | self._previews(found, base)
            more -= ceilings
            if not more:
                return self._once(found, base)
            ceilings |= more

    def _ceilings(self, versions: Versions, packages: Sequence[str]) -> set[str]:
        """They keep out what the resolver would take, and `later_releases` or Poetry would not."""
        ceilings = set()
        for name in packages:
            if self.every_python is None and not Version(versions[name]).is_prerelease:
                continue
            later = self.later_releases(name, versions[name])
            allowed = [one.version for one in later if self.supports_every_python(name, one)]
            if allowed or name in self.start.versions:
                ceilings.add(f"{name}<={names.public([versions[name], *allowed][-1])}")
        return ceilings

    def _previews(self, found: VersionSet, base: VersionSet) -> set[str]:
        """Keeps out the pre-releases that a resolver takes where no final release fits."""
        excluded = set()
        for name in found.moved_since(base):
            version = found.versions[name]
            if Version(version).is_prerelease:
                later = self.later_releases(name, base.versions[name])
                if version not in (release.version for release in later):
                    excluded.add(f"{name}!={version}")
        return excluded

    def _once(self, found: VersionSet, base: VersionSet) -> VersionSet:
        """Equal versions get one trial, so that all of their runs count together."""
        if found == self.start:
            return self.start
        moves = [f"{name} {found.versions[name]}" for name in found.moved_since(base)]
        label = f"with {some_of(moves) or 'Python ' + found.versions[PYTHON]}"
        labelled = VersionSet(replace(found.trial, label=label), found.versions)
        return self._known.setdefault(frozenset(found.versions.items()), labelled)

    def _project(self, package: str) -> dict[str, Published]:
        return self.prober.context.catalog.project(package, self.spec.index) or {}
