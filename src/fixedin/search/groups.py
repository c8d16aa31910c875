"""Finding any group of changes that flips a verdict, when most large groups do not even run."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from itertools import count

# Runs a group on one of the ends: True if the verdict flipped, None if the mixture is broken.
Try = Callable[[Sequence[str], int], bool | None]

_HALVING = 0.4  # how much later than a broken group its halves come, in tiers


def flipping_group(
    tiers: Sequence[Sequence[str]], ends: Sequence[int], run: Try, may_run: Callable[[], bool]
) -> tuple[list[str], int] | None:
    """Returns a group and the end on which it flips. The likeliest tier and end come first."""
    tickets = count()
    waiting = [(float(rank), next(tickets), list(tier)) for rank, tier in enumerate(tiers) if tier]
    harmless: list[str] = []
    everything = [member for tier in tiers for member in tier]
    while waiting and may_run():
        rank, _, group = heapq.heappop(waiting)
        for end in ends:
            flipped = run(group, end)
            if flipped:
                return group, end
            if flipped is False:
                harmless += group
                break
        else:
            middle = (len(group) + 1) // 2
            for half in (group[:middle], group[middle:]) if group[1:] else ():
                heapq.heappush(waiting, (rank + _HALVING, next(tickets), half))
    # A change may need members of several groups, or show from the other end only.
    for members in (harmless, everything, *tiers):
        for end in ends:
            if members and run(members, end):
                return list(members), end
    return None
