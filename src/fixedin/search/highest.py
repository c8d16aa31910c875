"""Which release to run next, to find the highest one that passes.

The releases above the one that is known to pass are numbered from 0, oldest first.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from itertools import pairwise

NONE_PASSES = -1
_ALL_UP_TO = 10  # releases are all run
_SAMPLES = 8  # of more than that


def next_highest(
    size: int, passing: int, failures: Mapping[int, Hashable], skipped: Collection[int]
) -> int | None:
    """`passing` is the highest that has passed. `failures` says how each of the others failed.

    It goes down from the top, since a broken window may lie below a release that works.
    """

    def untried(after: int, before: int) -> list[int]:
        between = range(after + 1, before)
        return [number for number in between if number not in failures and number not in skipped]

    for sample in _samples(size):
        if sample in untried(passing, size):
            return sample
    failing = sorted((number for number in failures if number > passing), reverse=True)
    gaps = [(failing[0], size)] if failing else []
    for higher, lower in pairwise(failing):
        # Where one failure gives way to another, a release between them may have neither.
        if failures[higher] != failures[lower]:
            gaps.append((lower, higher))
    gaps.append((passing, min(failing, default=size)))
    for gap in gaps:
        if rest := untried(*gap):
            return rest[len(rest) // 2]
    return None


def _samples(size: int) -> list[int]:
    if size <= _ALL_UP_TO:
        return list(reversed(range(size)))
    return [size - 1 - step * size // _SAMPLES for step in range(_SAMPLES)]
