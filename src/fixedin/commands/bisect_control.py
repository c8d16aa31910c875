"""The control of a boundary: does the verdict follow the package, or its dependencies?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from fixedin import names
from fixedin.commands.comparing import Mixes, side_of
from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Boundary
from fixedin.running.context import Runs
from fixedin.search.control import Finding, control

_CONTROL_SAYS: dict[Finding, str] = {
    "alone": "nothing else differs between the two",
    "follows": "it follows {package}: {later} does the same with the companions of {earlier}",
    "needed": "it follows {package}: {earlier} is unchanged by the companions of {later}",
    "companions": "it follows {cause}",
    "entangled": "inconclusive: {cause} changed together and cannot be installed apart",
}


def controlled(
    runs: Runs, boundary: Boundary, package: str, trial_at: Callable[[str], Trial], repeat: int
) -> Boundary:
    """Returns the boundary with its cause. The later upload goes into the earlier environment."""
    earlier, later = boundary.before, boundary.after
    later_passes = boundary.change == "fixed"
    if boundary.backport:
        earlier, later, later_passes = later, earlier, not later_passes
    trials = [trial_at(earlier), trial_at(later)]
    if trials[0].comparison:  # the side that counts as passing is what mixes are held against
        trials = [replace(trial, reference=trials[later_passes]) for trial in trials]
    first, second = side_of(runs, trials[0]), side_of(runs, trials[1])
    mixes = Mixes(runs, first, second, Verdict.PASS if later_passes else Verdict.BUG, repeat)
    finding, libraries = control(names.library(package), list(mixes.differences), mixes.flips)
    changes = {}
    for difference in mixes.differences.values():
        was, now = difference.first, difference.second
        changes[difference.package] = (now, was) if boundary.backport else (was, now)
    cause = tuple(mixes.differences[library].package for library in libraries)
    described = " and ".join(f"{name} ({changes[name][0]} -> {changes[name][1]})" for name in cause)
    says = _CONTROL_SAYS[finding]
    return replace(
        boundary,
        cause=cause,
        control=says.format(package=package, earlier=earlier, later=later, cause=described),
        differences=changes,
        finding=finding,
    )
