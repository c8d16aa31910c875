"""How often a verdict is run before an answer rests on it."""

from __future__ import annotations

from fixedin.outcomes import Result

# A coin gives 11 equal verdicts once in 1,024 tries, and a boundary needs that twice.
MANY_RUNS = 11
FEW_RUNS = 5
# A failure that came back so often, wherever that was, is taken to be steady.
REPEATS_OF_A_LEARNT_FAILURE = 5  # the dates and the remedies bear such a boundary out too
REPEATS_OF_A_FAILURE = 10
LEAST_RUNS = 2


def runs_so_far(result: Result) -> int:
    return sum(result.counts.values())


def next_run_count(done: int, enough: int) -> int | None:
    """The count grows in rounds, so that a result that varies is given up on early."""
    return min(enough, 2 * done + 1) if done < enough else None


def runs_to_rule_out(failures: int, runs: int, risk: float) -> int:
    """How many passes in a row rule out a failure that was seen `failures` times in `runs`.

    With every rate as likely as any other beforehand, that many happen by luck at most at `risk`.
    """
    passes = 0
    chance = 1.0
    while chance > risk:
        chance *= (runs - failures + 1 + passes) / (runs + 2 + passes)
        passes += 1
    return passes
