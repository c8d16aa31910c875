"""Which releases without a wheel are still worth building. Releases are numbered in order."""

from __future__ import annotations

from collections.abc import Collection

from fixedin.search.ordered import Verdicts

_FAILED_BUILDS = 4  # after which a release between two of them is not tried


def is_hopeless(number: int, to_build: Collection[int], verdicts: Verdicts) -> bool:
    """Says whether several builds have failed, the nearest on each side of this one among them."""
    tried = sorted(other for other in verdicts if other in to_build)
    failed = [other for other in tried if not verdicts[other].observed]
    below = [other for other in tried if other < number]
    above = [other for other in tried if other > number]
    nearest = [*below[-1:], *above[:1]]
    return len(failed) >= _FAILED_BUILDS and all(other in failed for other in nearest)
