"""One cause: the fewest changes that make the good environment fail, and the release of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixedin.errors import FixedinError
from fixedin.probing.brackets import own_bracket, version_in
from fixedin.probing.causes import Cause, confirmed, where_it_starts
from fixedin.probing.learning import AmongTests, Bug, Pair, learn
from fixedin.probing.mixing import Mixes
from fixedin.probing.mover import Mover
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.symptoms import Sighting
from fixedin.results.boundary import Boundary
from fixedin.search.minimise import Among, smallest

# Of a cause whose last good and first bad release are each confirmed, which shows no less.
_RUNS_BESIDE_A_BOUNDARY = 3


@dataclass(frozen=True)
class GuiltyChanges:
    libraries: Sequence[str]
    pulled: Sequence[str]  # that move only because those require it
    releases: dict[str, Cause]  # by package, where one was found
    breaks: Sequence[Boundary]
    error: str
    runs: int


def guilty_changes(mixes: Mixes, pair: Pair) -> GuiltyChanges:
    prober = mixes.prober
    taken = smallest(mixes)
    moved = [*taken, *mixes.pulled_by(frozenset(taken))]
    trial = mixes.trial(frozenset(taken))
    failing = steady(prober, prober.probe_one(trial), _RUNS_BESIDE_A_BOUNDARY)
    among = AmongTests(frozenset(pair.changed) if pair.changed else None)
    bug = learn(prober, trial, among) or Bug(prober, failing)
    # Forced mixes must give the very words, and these changes may have other words than the user's.
    own_words = mixes if failing.sighting is Sighting.SAME else mixes.judged_by(bug.prober)
    guilty = _without_the_pulled(own_words, taken, moved)
    releases = {}
    breaks: list[Boundary] = []
    for package in (mixes.differences[library].package for library in guilty):
        if steps := _releases_of(bug, package, pair.good):
            releases[package] = steps[-1][0]
            breaks = breaks or _of_the_bad_side([shown.boundary for _, shown in steps], pair)
    if len(releases) < len(guilty):
        steady(prober, pair.good)
        failing = steady(prober, failing)
    pulled = [library for library in moved if library not in guilty]
    if pulled:  # their own breaks may fail other tests
        bug = learn(prober, mixes.forced_trial(frozenset(guilty)), among) or bug
    return GuiltyChanges(guilty, pulled, releases, breaks, bug.error, failing.runs)


def steady(prober: Prober, probe: Probe, most: int | None = None) -> Probe:
    (repeated,) = prober.confirm([probe], most)
    if repeated.sighting is Sighting.VARIES:
        reason = repeated.result.reason
        raise FixedinError(f"The script is flaky ({reason}), so nothing can be blamed.")
    return repeated


def _without_the_pulled(mixes: Mixes, taken: Sequence[str], moved: Sequence[str]) -> list[str]:
    """A package brings along what it requires. Only mixes that ignore that can tell them apart."""
    if len(moved) == len(taken):
        return list(taken)
    needed = smallest(Among(moved, mixes.flips_if_forced))
    if set(needed).isdisjoint(taken):
        return needed
    guilty = []
    for library in needed:
        # If the others do not even run without it, that is no more than they declare.
        without = frozenset(needed) - {library}
        if library in taken or mixes.flips_if_forced([without]) == [False]:
            guilty.append(library)
    return guilty


def _of_the_bad_side(boundaries: Sequence[Boundary], pair: Pair) -> list[Boundary]:
    """Some of the releases on the way may fail tests that pass again on the bad side."""
    breaks = []
    for boundary in boundaries:
        tests = tuple(test for test in boundary.tests if test in pair.changed)
        if tests or not boundary.tests:
            breaks.append(replace(boundary, tests=tests))
    return breaks


def _releases_of(bug: Bug, package: str, good: Probe) -> list[tuple[Cause, Cause]]:
    """Moves the package back until nothing fails, with the rest of its cause in place.

    Returns each boundary on the way, and with it the one at which its failure starts.
    """
    (passes,) = bug.prober.whole_results([good.trial])
    among = AmongTests(passes.tests.passed if passes.tests else None, takes_flaky=False)
    steps: list[tuple[Cause, Cause]] = []
    current: Bug | None = bug
    while current and package in good.versions and package in current.probe.versions:
        mover = Mover(current.prober, current.probe)
        end = version_in(good, package)
        bracket = own_bracket(mover, package, end, {}, mover.failing)
        if bracket is None and not steps:  # what it pulled along may fail at the same place
            mover = mover.tolerating()
            bracket = own_bracket(mover, package, end, {}, mover.failing)
        cause = confirmed(mover, bracket) if bracket else None
        if cause is None:
            break
        steps.append((cause, where_it_starts(mover, cause)))
        _, passing = cause.bracket.sides
        if passing.sighting is Sighting.PASSES and not cause.boundary.tests:
            break
        current = learn(current.prober, passing.trial, among)
    return steps
