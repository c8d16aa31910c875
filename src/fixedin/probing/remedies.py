"""What to install, so that a failing environment passes. Each remedy is run as it is offered."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from packaging.version import Version

from fixedin import names
from fixedin.lab.dependencies import merged
from fixedin.model import TODAY, Trial
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.bounds import Bounds
from fixedin.probing.brackets import Bracket, version_in
from fixedin.probing.learning import Bug
from fixedin.probing.moves import installing, lock_of, spec_of
from fixedin.probing.prober import Probe
from fixedin.probing.whole_command import WholeRun, try_cure
from fixedin.results.remedy import Remedy
from fixedin.search.pins import pin_for


@dataclass(frozen=True)
class Proposal:
    wanted: Mapping[str, str]  # requirements by package
    passing: Probe  # an environment within those that was seen to be without the failure
    tests: Sequence[str] = ()  # that it must cure


@dataclass(frozen=True)
class Refusal:
    """Why what a search proposed is no remedy."""

    requirements: Sequence[str]
    objection: str

    def __str__(self) -> str:
        return f"{' '.join(self.requirements) or 'Another Python'} is no remedy: {self.objection}."


def requirements_of(brackets: Sequence[Bracket]) -> dict[str, str]:
    """By package: a range for each that has a bracket, and a pin for what had to move with it."""
    ranges = {bracket.package: _range(bracket) for bracket in brackets}
    for bracket in brackets:
        for name, version in bracket.together.items():
            ranges.setdefault(name, f"{name}=={version}")
    ranges.pop(PYTHON, None)
    return ranges


def find_remedy(bug: Bug, proposal: Proposal, bounds: Bounds) -> Remedy | Refusal:
    """Tries what is wanted, and then ever more exactly the versions that are known to pass."""
    refusals = []
    for requirements in _candidates(bug.probe, proposal):
        found = _tried(bug, proposal, requirements, bounds)
        if isinstance(found, Refusal):
            refusals.append(found)
        else:
            return replace(found, why_exact=str(refusals[0]) if refusals else "")
    return refusals[0]


def _range(bracket: Bracket) -> str:
    """The pin is for the stretch beside the bracket, and not for one further out."""
    passing = []
    failing = []
    for version, probe in bracket.probes.items():
        if probe.sighting.is_gone:
            passing.append(version)
        elif probe.result.verdict.observed:
            failing.append(version)
    versions = list(bracket.probes)
    beyond = versions[versions.index(bracket.passing) :]
    stretch = set(takewhile(lambda version: version not in failing, beyond))
    before, after = sorted([bracket.failing, bracket.passing], key=Version)
    neighbours = [] if bracket.untested else [(before, after)]
    return f"{bracket.package}{pin_for(stretch.intersection(passing), failing, neighbours)}"


def _candidates(failing: Probe, proposal: Proposal) -> list[tuple[str, ...]]:
    wanted, passing = proposal.wanted, proposal.passing
    exact = {}
    for name, version in passing.versions.items():
        if name != PYTHON and (name in wanted or failing.versions.get(name, version) != version):
            exact[name] = f"{name}=={version_in(passing, name)}"
    with_others = {**wanted, **{name: exact[name] for name in exact if name not in wanted}}
    candidates = [wanted, with_others, {**with_others, **exact}]
    return list(dict.fromkeys(tuple(candidate.values()) for candidate in candidates))


def _tried(
    bug: Bug, proposal: Proposal, requirements: tuple[str, ...], bounds: Bounds
) -> Remedy | Refusal:
    prober = bug.prober
    within = requirements
    trial = _installing(bug, proposal, within)
    while prober.can_install(trial) and (crossed := bounds.crossed_by(_versions(bug, trial))):
        ranges = [bound.requirement for bound in crossed]
        within = (*within, *ranges)
        trial = _installing(bug, proposal, within)
        if PYTHON in map(names.name_of, ranges) or not prober.can_install(trial):
            return Refusal(requirements, " and ".join(map(str, crossed)))
    if prober.can_install(trial) and (conflict := bounds.conflict(prober, bug.probe, trial)):
        return Refusal(requirements, conflict)
    whole = try_cure(bug, trial, proposal.tests)
    if whole.objection:
        return Refusal(requirements, whole.objection)
    return _remedy(bug.probe, proposal, within, whole)


def _installing(bug: Bug, proposal: Proposal, requirements: Sequence[str]) -> Trial:
    added = map(names.without_range, proposal.passing.added)
    python = proposal.passing.versions[PYTHON]
    label = f"with {' '.join(requirements) or f'Python {python}'}"
    side = bug.prober.side(bug.probe.trial)
    return installing(side, [*requirements, *added], TODAY, python, label)


def _versions(bug: Bug, trial: Trial) -> Mapping[str, str]:
    return lock_of(bug.prober.side(trial)).versions


def _remedy(
    failing: Probe, proposal: Proposal, requirements: Sequence[str], whole: WholeRun
) -> Remedy:
    was, now = failing.versions, whole.result.versions
    added = list(map(names.without_range, (*failing.added, *proposal.passing.added)))
    every = [*requirements, *added, *_pins_that_give_way(failing, now, requirements)]
    order = list(map(names.name_of, every))
    moved = {
        name: now[name] for name in now if name != PYTHON and was.get(name, now[name]) != now[name]
    }
    goes_up = [
        Version(moved[name]) > Version(was[name]) for name in proposal.wanted if name in moved
    ]
    return Remedy(
        kind="python" if not proposal.wanted else "upgrade" if any(goes_up[:1]) else "pin",
        requirements=tuple(
            sorted(merged(every), key=lambda text: order.index(names.name_of(text)))
        ),
        python=None if now[PYTHON] == was[PYTHON] else now[PYTHON],
        versions={name: moved[name] for name in dict.fromkeys([*order, *moved]) if name in moved},
        added=tuple(dict.fromkeys(added)),
        still_failing=tuple(whole.still_failing),
    )


def _pins_that_give_way(
    failing: Probe, versions: Mapping[str, str], requirements: Sequence[str]
) -> list[str]:
    spec = spec_of(failing.trial)
    given = set(map(names.name_of, requirements))
    pins = []
    for wanted in map(names.parse, (*spec.requires, *spec.overrides, *spec.constraints)):
        version = versions.get(wanted.name)
        if version and wanted.name not in given and not wanted.specifier.contains(version, True):
            pins.append(f"{wanted.name}=={version}")
    return pins
