"""Which points to run next, to find the pass that is nearest to a failure.

Point 0 has the bug, and higher numbers lie further from it, in time or in releases.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

from fixedin.outcomes import Verdict
from fixedin.search.ordered import Verdicts

_PAST_A_BARRIER = 4  # times the distance at which the script stops running at all


def next_releases(size: int, verdicts: Verdicts, width: int) -> list[int]:
    """Returns nothing once a pass has a failure beside it. Unavailable ones are stepped around."""
    return _several(lambda known: _next(size, known), verdicts, width)


def next_dates(
    size: int, verdicts: Verdicts, width: int, reached: Collection[int] = ()
) -> list[int]:
    """Returns nothing once any date passes, or when going further is not worth it.

    At the `reached` dates the script gets past its imports, however it ends.
    """
    if Verdict.PASS in verdicts.values():
        return []
    barriers = {
        number: verdict if verdict is Verdict.BUG else Verdict.OTHER
        for number, verdict in verdicts.items()
    }

    last_reached = max([_last(barriers, Verdict.BUG), *reached])
    beyond = [number for number in barriers if number > last_reached]
    furthest = _PAST_A_BARRIER * (min(beyond) + 2) if beyond else size
    # A pass may hide where the failure changes, and where the script stops getting that far.
    for known in (barriers, barriers | dict.fromkeys(reached, Verdict.BUG)):
        chosen = _several(lambda supposed: _next(size, supposed), known, width)
        if chosen := [number for number in chosen if number <= furthest]:
            return chosen
    return []


def nearest_boundary(verdicts: Verdicts) -> tuple[int, int]:
    """The nearest pass, after the last point that fails in any way."""
    passing = min(number for number, verdict in verdicts.items() if verdict is Verdict.PASS)
    failing = [number for number, verdict in verdicts.items() if verdict.failed]
    return max(number for number in failing if number < passing), passing


def _several(choose: Callable[[Verdicts], int | None], verdicts: Verdicts, width: int) -> list[int]:
    """Each further choice supposes that those before it show the bug."""
    chosen: list[int] = []
    while len(chosen) < width:
        number = choose({**verdicts, **dict.fromkeys(chosen, Verdict.BUG)})
        if number is None:
            break
        chosen.append(number)
    return chosen


def _next(size: int, verdicts: Verdicts) -> int | None:
    passing = [number for number, verdict in verdicts.items() if verdict is Verdict.PASS]
    end = min(passing, default=size)
    failures = {
        number: verdict for number, verdict in verdicts.items() if number < end and verdict.failed
    }
    last_bug = _last(failures, Verdict.BUG)
    # A pass may hide between the bug and a failure of another kind.
    others = [number for number in failures if number > last_bug]
    if others and (hidden := _untried(last_bug, min(others), verdicts)):
        return hidden[len(hidden) // 2]
    last = max(failures)
    rest = _untried(last, end, verdicts)
    if not rest:
        return None
    furthest = (len(rest) - 1) // 2 if passing else len(rest) - 1
    return rest[min(last, furthest)]  # steps double, until halving is the shorter


def _last(verdicts: Verdicts, wanted: Verdict) -> int:
    return max(number for number, verdict in verdicts.items() if verdict is wanted)


def _untried(after: int, before: int, verdicts: Verdicts) -> list[int]:
    return [number for number in range(after + 1, before) if number not in verdicts]
