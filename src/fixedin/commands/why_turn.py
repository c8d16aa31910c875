"""From a passing environment to the package, and the release, that makes the difference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.why_moves import Mover, ends_of_minors
from fixedin.commands.why_probes import Probe, Prober
from fixedin.commands.why_suspects import by_suspicion, named_packages
from fixedin.outcomes import Verdict
from fixedin.search.minimise import Among, smallest
from fixedin.search.mixes import Difference, differences, mix
from fixedin.search.nearest import nearest_boundary, next_releases

_TRIED_ALONE = 6  # suspects; the rest are halved


@dataclass(frozen=True)
class Edge:
    """Neighbouring releases of a package: one fails, and the next passes."""

    package: str
    probes: dict[str, Probe]  # by release, from the failing environment's outwards
    failing: str
    passing: str
    untested: list[str]  # between those two
    together: Mapping[str, str] = field(default_factory=dict)  # what had to move first
    moved: Sequence[Difference] = ()  # what else differs between the two sides
    follows_those: bool | None = False  # the verdict does; None: they cannot be moved apart

    @property
    def sides(self) -> tuple[Probe, Probe]:
        return self.probes[self.failing], self.probes[self.passing]


def find_edges(prober: Prober, passing: Probe, goes_up: bool) -> list[Edge]:
    """Each package that turns the verdict by itself; else one of the fewest that do together."""
    mover = Mover(prober)
    target = _target(prober, passing)
    own = prober.failing.result.versions
    # A release that cures by going the other way neither broke nor fixed anything.
    onwards = [name for name in target if (Version(target[name]) > Version(own[name])) is goes_up]
    suspects = by_suspicion(prober, onwards)
    chief = suspects[:_TRIED_ALONE]
    alone = dict(zip(chief, mover.run([{name: target[name]} for name in chief]), strict=True))
    turning = [name for name in chief if alone[name].verdict is Verdict.PASS]
    clean = [name for name in turning if not _moved(prober, prober.failing, alone[name], name)]
    if edges := _edges(prober, mover, clean, target):
        return edges
    # What pulls others along comes later, and what is named before what it pulls along.
    named = named_packages(prober)
    for name in sorted(set(turning) - set(clean), key=lambda name: (name not in named, name)):
        if edges := _edges(prober, mover, [name], target):
            return edges
    return _together(prober, mover, suspects, target)


def _target(prober: Prober, passing: Probe) -> dict[str, str]:
    """The passing environment's version of each package that both have, where they differ."""
    own, other = prober.failing.result.versions, passing.result.versions
    return {
        name: version.removesuffix("+cpu")
        for name, version in other.items()
        if own.get(name, version) != version
    }


def _edges(
    prober: Prober, mover: Mover, packages: list[str], target: Mapping[str, str]
) -> list[Edge]:
    edges = (_edge(prober, mover, name, target[name], {}, prober.failing) for name in packages)
    return [edge for edge in edges if edge]


def _together(
    prober: Prober, mover: Mover, suspects: list[str], target: Mapping[str, str]
) -> list[Edge]:
    def flips(subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        answers: list[bool | None] = []
        width = prober.width
        while len(answers) < len(subsets) and not any(answers):
            batch = subsets[len(answers) : len(answers) + width]
            moves = [{name: target[name] for name in sorted(subset)} for subset in batch]
            answers += [probe.verdict is Verdict.PASS for probe in mover.run(moves)]
        return answers + [None] * (len(subsets) - len(answers))

    if not suspects or flips([frozenset(suspects)]) != [True]:
        return []
    cause = smallest(Among(suspects, flips), proof=0)
    for package in cause:
        others = {name: target[name] for name in cause if name != package}
        own = {**others, package: prober.failing.result.versions[package].removesuffix("+cpu")}
        (start,) = mover.run([own]) if others else [prober.failing]
        if start.verdict is Verdict.UNAVAILABLE:
            start = prober.failing  # an older release may still show the bug beside the others
        if start.verdict is not Verdict.BUG:
            continue
        edge = _edge(prober, mover, package, target[package], others, start)
        # A side that lacks the others would differ in more than this package.
        if edge and not (others and edge.sides[0] is prober.failing):
            return [edge]
    return []


def _edge(
    prober: Prober,
    mover: Mover,
    package: str,
    end: str,
    together: Mapping[str, str],
    start: Probe,
) -> Edge | None:
    """Where the verdict follows a package that this one pulls along, that package's edge."""
    own = start.result.versions[package].removesuffix("+cpu")
    every = mover.between(package, own, end)
    probes = {own: start, end: mover.run([{**together, package: end}])[0]}
    if probes[end].verdict is not Verdict.PASS:
        return None
    for versions in (ends_of_minors(every), every) if package == PYTHON else (every,):
        while numbers := next_releases(len(versions), _verdicts(versions, probes), prober.width):
            chosen = [versions[number] for number in numbers]
            moves = [{**together, package: version} for version in chosen]
            probes |= zip(chosen, mover.run(moves), strict=True)
    last, first = nearest_boundary(_verdicts(every, probes))
    in_order = {version: probes[version] for version in every if version in probes}
    edge = Edge(package, in_order, every[last], every[first], every[last + 1 : first], together)
    prober.context.monitor.note(f"checking {package} {edge.failing} against {edge.passing}")
    edge = replace(edge, moved=_moved(prober, *edge.sides, package))
    return _if_its_own(prober, edge) or _pulled_along(prober, mover, edge)


def _pulled_along(prober: Prober, mover: Mover, edge: Edge) -> Edge | None:
    """The real cause may pass only beside this package's release, so that is held."""
    together = {**edge.together, edge.package: edge.failing}
    failing, passing = edge.sides
    moved = [change.package for change in edge.moved if change.package not in together]
    if failing.verdict is not Verdict.BUG:
        return None
    for package in by_suspicion(prober, moved)[:_TRIED_ALONE]:
        end = passing.result.versions.get(package)
        if end is None or package not in failing.result.versions:
            continue
        if found := _edge(prober, mover, package, end.removesuffix("+cpu"), together, failing):
            return found
    return None


def _verdicts(versions: list[str], probes: Mapping[str, Probe]) -> dict[int, Verdict]:
    return {number: probes[text].verdict for number, text in enumerate(versions) if text in probes}


def _moved(prober: Prober, one: Probe, other: Probe, package: str) -> list[Difference]:
    changes = differences(prober.side_of(one), prober.side_of(other)).values()
    return [
        change for change in changes if change.package != package and change.first and change.second
    ]


def _if_its_own(prober: Prober, edge: Edge) -> Edge | None:
    """Where more than the package differs, each side gets the other's release of it alone."""
    if not edge.moved:
        return edge
    failing, passing = map(prober.side_of, edge.sides)
    taken = frozenset([names.library(edge.package)])
    cured, infected = prober.run([mix(failing, passing, taken), mix(passing, failing, taken)])
    if cured.verdict is Verdict.PASS or infected.verdict is edge.sides[0].verdict:
        return edge
    if infected.verdict is not Verdict.PASS and cured.verdict is not Verdict.BUG:
        return replace(edge, follows_those=None)
    # A release can cure by holding a dependency back. One that only brings another's cure is none.
    goes_up = Version(edge.passing) > Version(edge.failing)
    goes_along = [
        (Version(str(change.second)) > Version(str(change.first))) is goes_up
        for change in edge.moved
    ]
    return None if any(goes_along) else replace(edge, follows_those=True)
