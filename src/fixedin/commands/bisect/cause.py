"""The cause of a boundary: is it the package, or its dependencies?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from fixedin import names
from fixedin.model import Trial
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.mixing import Mixes
from fixedin.probing.prober import Prober
from fixedin.results.boundary import Boundary, cause_in_words
from fixedin.search.cause import find_cause


def with_cause(prober: Prober, boundary: Boundary, trial_at: Callable[[str], Trial]) -> Boundary:
    """Returns the boundary with its cause. The later upload goes into the earlier environment."""
    earlier, later = boundary.before, boundary.after
    later_passes = boundary.change == "fixed"
    if boundary.backport:
        earlier, later, later_passes = later, earlier, not later_passes
    trials = [trial_at(earlier), trial_at(later)]
    if trials[0].comparison:  # the side that counts as passing is what mixes are held against
        trials = [replace(trial, reference=trials[later_passes]) for trial in trials]
    mixes = Mixes(prober, trials[0], trials[1], has_bug=not later_passes)
    finding, libraries = find_cause(names.library(boundary.package), mixes.members, mixes.flips)
    packages = [library for library in libraries if library != PYTHON]
    if (
        packages
        and PYTHON in libraries
        and not prober.can_install(mixes.trial(frozenset(packages)))
    ):
        libraries = packages  # they need that Python, which is no more than they declare
    changes = {}
    for difference in mixes.differences.values():
        was, now = difference.first, difference.second
        changes[difference.package] = (now, was) if boundary.backport else (was, now)
    cause = tuple(mixes.differences[library].package for library in libraries)
    found = replace(boundary, cause=cause, differences=changes, finding=finding)
    return replace(found, control=cause_in_words(found))
