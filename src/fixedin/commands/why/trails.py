"""Curing one failure after another, until the whole command passes or nothing more helps."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

from fixedin.commands.why.dates import Stepped, backward, forward
from fixedin.outcomes import FailureKind
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.brackets import version_in
from fixedin.probing.causes import Cause, find_causes, where_it_starts
from fixedin.probing.learning import Bug, learn_next
from fixedin.probing.mover import Mover
from fixedin.probing.prober import Probe
from fixedin.probing.remedies import Proposal, requirements_of
from fixedin.probing.symptoms import Sighting, symptom_of
from fixedin.suites import places_of

_MOST_STEPS = 10


@dataclass(frozen=True)
class Link:
    """One move that cured a failure."""

    cause: Cause  # where passing starts or ends, which is what to pin
    shown: Cause  # where this very failure does; mostly the same
    failures: frozenset[Hashable]  # its tests, or its place in the script
    is_the_users: bool  # and not one that another move brought about

    @property
    def goes_up(self) -> bool:
        return self.cause.bracket.goes_up


@dataclass(frozen=True)
class Trail:
    first: Stepped  # what the dates showed of the user's own failure
    links: Sequence[Link] = ()
    end: Probe | None = None  # the environment with every move
    hopeless: frozenset[str] = frozenset()  # tests that passed in neither direction

    @property
    def is_cured(self) -> bool:
        """A script passes at the end. Of a suite, some tests do."""
        return self.end is not None and self.end.sighting is Sighting.PASSES

    def proposal(self, tests: Sequence[str]) -> Proposal:
        assert self.end
        brackets = [link.cause.bracket for link in self.links]
        return Proposal(requirements_of(brackets), self.end, tests)


def follow(
    bug: Bug, goes_up: bool, hopeless: Collection[str] = (), earlier: Sequence[Link] = ()
) -> Trail:
    """The first move goes in that direction. The others go the other way if they must.

    `earlier` moves have already been made in the bug's environment.
    """
    links = list(earlier)
    first, causes = _step(bug, goes_up, links)
    current: Bug | None = bug
    end = None
    while current and causes and len(links) < _MOST_STEPS:
        links += [_link(bug, current, cause) for cause in causes]
        passing = min((cause.bracket.sides[1] for cause in causes), key=_still_fails)
        end = replace(
            passing, added=tuple(dict.fromkeys([*(end.added if end else ()), *passing.added]))
        )
        current = learn_next(current, end, hopeless)
        if current:
            causes = _step(current, goes_up, links)[1] or _step(current, not goes_up, links)[1]
    if end is None:
        return Trail(first)
    stuck = current.prober.criterion.deciding_tests if current else ()
    cured = {test for link in links for test in link.cause.boundary.tests}
    return Trail(first, links, end, frozenset({*hopeless, *stuck} - cured))


def _step(bug: Bug, goes_up: bool, links: Sequence[Link]) -> tuple[Stepped, list[Cause]]:
    """A package that has moved one way is not moved back."""
    packages = [link.cause.bracket.package for link in links if link.goes_up is not goes_up]
    held = [name for name in packages if name != PYTHON and name in bug.probe.versions]
    mover = Mover(
        bug.prober, bug.probe, tuple(f"{name}=={version_in(bug.probe, name)}" for name in held)
    )
    stepped = forward(mover) if goes_up else backward(mover)
    if stepped.passing is None:
        return stepped, []
    if causes := find_causes(mover, stepped.passing, goes_up):
        return stepped, causes
    # Another package's failure may take over at the same place, before anything passes.
    tolerant = mover.tolerating()
    if stepped.otherwise and (causes := find_causes(tolerant, stepped.otherwise, goes_up)):
        return stepped, causes
    (passing,) = bug.prober.confirm([stepped.passing])
    verb = "passes" if passing.sighting is Sighting.PASSES else "does not fail in this way"
    seen = f"It {verb} {passing.trial.label}, but no one release was shown to do that."
    return replace(stepped, seen=seen if passing.sighting.is_gone else ""), []


def _still_fails(probe: Probe) -> bool:
    return probe.sighting is not Sighting.PASSES


def _link(users: Bug, current: Bug, cause: Cause) -> Link:
    shown = where_it_starts(Mover(current.prober, current.probe), cause)
    if tests := cause.boundary.tests:
        failing = set(users.prober.criterion.deciding_tests)
        own = tuple(test for test in tests if not failing.isdisjoint(places_of(test)))
        shown = replace(shown, boundary=replace(shown.boundary, tests=own))
        return Link(cause, shown, frozenset(own), bool(own))
    failed = [run for run in current.probe.result.runs if run.verdict.failed]
    place = symptom_of(failed[0]).frames if failed else ()
    is_the_users = any(map(_may_be_the_users, cause.bracket.probes.values()))
    return Link(cause, shown, frozenset([place]), is_the_users)


def _may_be_the_users(probe: Probe) -> bool:
    """A line may import what it uses, as `pickle.load` does. The user's run got past that."""
    is_an_import = probe.result.excuse is FailureKind.IMPORT
    return probe.sighting is Sighting.SAME or (probe.sighting.fails_there and not is_an_import)
