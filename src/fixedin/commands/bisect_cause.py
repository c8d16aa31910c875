"""The cause of a boundary: is it the package, or its dependencies?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from fixedin import names
from fixedin.commands.comparing import Mixes, side_of
from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Boundary, cause_in_words
from fixedin.running.context import Runs
from fixedin.search.cause import find_cause


def with_cause(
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
    finding, libraries = find_cause(names.library(package), list(mixes.differences), mixes.flips)
    changes = {}
    for difference in mixes.differences.values():
        was, now = difference.first, difference.second
        changes[difference.package] = (now, was) if boundary.backport else (was, now)
    cause = tuple(mixes.differences[library].package for library in libraries)
    found = replace(boundary, cause=cause, differences=changes, finding=finding)
    return replace(found, control=cause_in_words(found))
