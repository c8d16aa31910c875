"""How often a verdict is run before an answer rests on it."""

from __future__ import annotations

from fixedin.outcomes import Result

# A coin gives 11 equal verdicts once in 1,024 tries, and a boundary needs that twice.
_RUNS = 11
_RUNS_IF_SLOW = 5
_SLOW_SECONDS = 8


def runs_so_far(result: Result) -> int:
    return sum(result.counts.values())


def next_run_count(
    result: Result, repeat: int, saw_flaky: bool, slow_seconds: float = _SLOW_SECONDS
) -> int | None:
    """The count to bring a result's runs up to, or None if it is confirmed or is flaky.

    The count grows in rounds, so that a flaky result is given up on early.
    """
    if not result.verdict.decisive or result.value is not None:  # measuring has its own rounds
        return None
    is_slow = result.seconds > slow_seconds and not saw_flaky
    enough = max(repeat + 1, _RUNS_IF_SLOW if is_slow else _RUNS)
    done = runs_so_far(result)
    return min(enough, max(repeat + 1, 2 * done + 1)) if done < enough else None
