"""From a passing environment to the package, and the release, that makes the difference.

These are proposals. `causes.py` has them confirmed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import groupby

from packaging.version import Version

from fixedin import names
from fixedin.outcomes import Verdict
from fixedin.probing.axes.points import between
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.failing_tests import passing_in
from fixedin.probing.mixes import Difference, differences, mix
from fixedin.probing.mixing import first_flip
from fixedin.probing.mover import Move, Mover
from fixedin.probing.prober import Probe
from fixedin.probing.symptoms import Sighting
from fixedin.search.building import is_hopeless
from fixedin.search.minimise import Among, smallest
from fixedin.search.nearest import nearest_boundary, next_releases

_TRIED_ALONE = 6  # suspects; the rest are halved


class Attribution(Enum):
    """Whose doing it is, where other packages move with a release."""

    OWN = auto()
    ITS_REQUIREMENTS = auto()
    INSEPARABLE = auto()


@dataclass(frozen=True)
class Bracket:
    """Neighbouring releases of a package: one fails, and the next does not."""

    package: str
    probes: dict[str, Probe]  # by release, from the failing environment's outwards
    failing: str
    passing: str
    untested: Sequence[str] = ()  # between those two
    together: Move = field(default_factory=dict)  # what had to move first
    moved: Sequence[Difference] = ()  # what else differs between the two sides
    attribution: Attribution = Attribution.OWN
    shows_it_alone: bool = False  # the failing release has the bug among the other's dependencies
    tests_of_the_moved: Sequence[str] = ()  # these follow what else differs, and not the package

    @property
    def sides(self) -> tuple[Probe, Probe]:
        return self.probes[self.failing], self.probes[self.passing]

    @property
    def goes_up(self) -> bool:
        return Version(self.passing) > Version(self.failing)


def version_in(probe: Probe, package: str) -> str:
    return probe.versions[package].removesuffix("+cpu")


def moves_towards(mover: Mover, passing: Probe, goes_up: bool) -> dict[str, str]:
    """The passing environment's versions that lie in that direction, the likeliest cause first."""
    own = mover.failing.versions
    onwards = []
    for name, version in passing.versions.items():
        # A release that cures by going the other way neither broke nor fixed anything.
        if own.get(name, version) != version and (Version(version) > Version(own[name])) is goes_up:
            onwards.append(name)
    return {name: version_in(passing, name) for name in mover.suspects.in_order(onwards)}


def each_alone(mover: Mover, target: Move) -> list[Bracket]:
    """One for each package that cures the failure by itself."""
    alone = _moved_alone(mover, {name: target[name] for name in list(target)[:_TRIED_ALONE]})
    curing = [name for name in alone if alone[name].sighting.is_gone]
    clean = [name for name in curing if not _moved(mover, mover.failing, alone[name], name)]
    # What pulls others along comes later, and what is named before what it pulls along.
    named = mover.suspects.named
    pulling = sorted(set(curing) - set(clean), key=lambda name: (name not in named, name))
    for packages in (clean, *([name] for name in pulling)):
        brackets = (_bracket(mover, name, target[name], {}, mover.failing) for name in packages)
        if found := list(filter(None, brackets)):
            return found
    return []


def _moved_alone(mover: Mover, target: Move) -> dict[str, Probe]:
    """The unlikely packages first move together. If that changes nothing, they are left out."""
    unlikely = {name: target[name] for name in target if not mover.suspects.is_likely(name)}
    unlikely.pop(PYTHON, None)
    packages = list(target)
    if len(unlikely) > 1:
        likely = [name for name in packages if name not in unlikely]
        together, *_ = mover.run([unlikely, *({name: target[name]} for name in likely)])
        if together.sighting is Sighting.SAME:
            packages = likely
    return dict(zip(packages, mover.run([{name: target[name]} for name in packages]), strict=True))


def fewest_together(mover: Mover, target: Move) -> list[Bracket]:
    """Of the fewest packages that cure the failure together, one for each that has a part in it."""

    def cures(subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        moves = [{name: target[name] for name in sorted(subset)} for subset in subsets]
        return [probe.sighting.is_gone for probe in mover.run(moves)]

    if not target or cures([frozenset(target)]) != [True]:
        return []
    fewest = smallest(Among(list(target), lambda many: first_flip(mover.prober, many, cures)))
    brackets = []
    for package in fewest:
        others = {name: target[name] for name in fewest if name != package}
        own = {**others, package: version_in(mover.failing, package)}
        (start,) = mover.run([own]) if others else [mover.failing]
        if not start.result.verdict.observed:
            start = mover.failing  # an older release may still show the bug beside the others
        if not start.sighting.fails_there:
            continue
        bracket = _bracket(mover, package, target[package], others, start)
        # A side that lacks the others would differ in more than this package.
        if bracket is None or (others and bracket.sides[0] is mover.failing):
            continue
        if fewer := _without_the_needless(mover, bracket):
            return fewest_together(mover, fewer)
        probes = bracket.probes.items()
        beside = {
            version: probe for version, probe in probes if not others or probe is not mover.failing
        }
        brackets.append(replace(bracket, probes=beside))
    return sorted(brackets, key=lambda bracket: bracket.sides[0].sighting.value)


def _without_the_needless(mover: Mover, bracket: Bracket) -> Move | None:
    """A release far away may need another package moved, where the nearest that passes does not."""
    every = {**bracket.together, bracket.package: bracket.passing}
    for other in bracket.together:
        fewer = {name: version for name, version in every.items() if name != other}
        if mover.run([fewer])[0].sighting.is_gone:
            return fewer
    return None


def own_bracket(
    mover: Mover, package: str, end: str, together: Move, start: Probe
) -> Bracket | None:
    """Returns None unless this very package makes the difference, on the way to release `end`."""
    bracket = _nearest(mover, package, end, together, start)
    return bracket and _confirm_package_is_cause(mover, bracket)


def _bracket(mover: Mover, package: str, end: str, together: Move, start: Probe) -> Bracket | None:
    """Where the verdict follows a package that this one pulls along, that package's bracket."""
    bracket = _nearest(mover, package, end, together, start)
    if bracket is None:
        return None
    return _confirm_package_is_cause(mover, bracket) or _pulled_along(mover, bracket)


def _nearest(mover: Mover, package: str, end: str, together: Move, start: Probe) -> Bracket | None:
    own = version_in(start, package)
    probes = {own: start, end: mover.run([{**together, package: end}])[0]}
    if not probes[end].sighting.is_gone or own == end:
        return None
    every = between(mover.axis(package), own, end, Version(end) > Version(own))
    project = {} if package == PYTHON else mover.project(package)
    to_build = {one for one in every[1:-1] if one in project and project[one].needs_a_build}
    at_little_cost = [version for version in every if version not in to_build]
    for versions in (_ends_of_minors(every) if package == PYTHON else at_little_cost, every):
        while chosen := _next_versions(versions, probes, to_build, mover.prober.width):
            moves = [{**together, package: version} for version in chosen]
            probes |= zip(chosen, mover.run(moves), strict=True)
    last, first = nearest_boundary(_verdicts(every, probes))
    in_order = {version: probes[version] for version in every if version in probes}
    bracket = Bracket(
        package, in_order, every[last], every[first], every[last + 1 : first], together
    )
    return replace(bracket, moved=_moved(mover, *bracket.sides, package))


def _next_versions(
    versions: list[str], probes: dict[str, Probe], to_build: set[str], width: int
) -> list[str]:
    """Builds go one at a time, since the first may show that the second is not needed."""
    verdicts = _verdicts(versions, probes)
    builds = {number for number, version in enumerate(versions) if version in to_build}
    hopeless = [number for number in builds if is_hopeless(number, builds, verdicts)]
    verdicts = dict.fromkeys(hopeless, Verdict.UNAVAILABLE) | verdicts
    numbers = next_releases(len(versions), verdicts, 1 if builds else width)
    return [versions[number] for number in numbers]


def _ends_of_minors(pythons: list[str]) -> list[str]:
    """Each Python is a large download, so patches are searched only where a minor's ends differ."""
    ends = []
    for _, patches in groupby(pythons, names.minor_of):
        first, *rest = patches
        ends += [first, *rest[-1:]]
    return ends


def _verdicts(versions: list[str], probes: dict[str, Probe]) -> dict[int, Verdict]:
    verdicts = {0: Verdict.BUG}  # the search starts from there, however that fails
    for number, version in enumerate(versions):
        if version in probes:
            verdicts.setdefault(number, probes[version].sighting.verdict)
    return verdicts


def _pulled_along(mover: Mover, bracket: Bracket) -> Bracket | None:
    """The real cause may pass only beside this package's release, so that is held."""
    together = {**bracket.together, bracket.package: bracket.failing}
    failing, passing = bracket.sides
    if not failing.sighting.fails_there:
        return None
    moved = [change.package for change in bracket.moved if change.package not in together]
    for package in mover.suspects.in_order(moved)[:_TRIED_ALONE]:
        if package not in passing.versions or package not in failing.versions:
            continue
        if found := _bracket(mover, package, version_in(passing, package), together, failing):
            return found
    return None


def _moved(mover: Mover, one: Probe, other: Probe, package: str) -> list[Difference]:
    changes = differences(mover.prober.side(one.trial), mover.prober.side(other.trial)).values()
    return [
        change for change in changes if change.package != package and change.first and change.second
    ]


def _confirm_package_is_cause(mover: Mover, bracket: Bracket) -> Bracket | None:
    """Where more than the package differs, each side gets the other's release of it alone."""
    if not bracket.moved:
        return bracket
    failing, passing = (mover.prober.side(probe.trial) for probe in bracket.sides)
    taken = frozenset([names.library(bracket.package)])
    cured, infected = mover.probe([mix(failing, passing, taken), mix(passing, failing, taken)])
    pass_with_it = passing_in(infected.result, mover.prober.criterion.deciding_tests)
    others = [test for test in pass_with_it if not passing_in(cured.result, [test])]
    own = replace(bracket, tests_of_the_moved=others)
    if infected.sighting is Sighting.SAME:
        return replace(own, shows_it_alone=True)
    if cured.sighting.is_gone or infected.sighting is bracket.sides[0].sighting:
        return own
    if not infected.sighting.is_gone and not cured.sighting.is_this_failure:
        return replace(bracket, attribution=Attribution.INSEPARABLE)
    # A release can cure by holding a dependency back. One that only brings another's cure is none.
    for change in bracket.moved:
        if (Version(str(change.second)) > Version(str(change.first))) is bracket.goes_up:
            return None
    if mover.prober.can_install(mix(failing, passing, taken, forced=False)):
        return None  # the others moved with the date, and not for what this release requires
    return replace(bracket, attribution=Attribution.ITS_REQUIREMENTS)
