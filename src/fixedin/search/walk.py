"""The whole search over ordered releases, given a function that runs them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fixedin.outcomes import Result, Verdict
from fixedin.search import ordered
from fixedin.search.confirming import next_run_count

Run = Callable[[Sequence[int], int], Sequence[Result]]  # releases, and how often to run each
Regroup = Callable[[dict[int, Result]], dict[int, Result]]  # gives each pass its `group`


@dataclass(frozen=True)
class Ground:
    """What is known before the search. Releases are numbered from 0, oldest first."""

    dates: Sequence[str | None]  # of each release's upload
    hints: Sequence[int] = ()  # where the bug is said to be; these are always run
    earlier: Mapping[int, Verdict] = field(default_factory=dict)  # from stored results
    regroup: Regroup | None = None  # where releases are compared with each other
    at_hand: Collection[int] = ()  # already downloaded
    fetch_ahead: Callable[[Sequence[int]], None] | None = None


def walk(ground: Ground, run: Run, width: int, repeat: int = 1) -> dict[int, Result]:
    """Runs releases until every boundary is found and confirmed, and returns what was run."""
    results: dict[int, Result] = {}
    while True:
        if ground.regroup:
            results = ground.regroup(dict(sorted(results.items())))
        if untried := _next_untried(ground, results, width):
            if ground.fetch_ahead and not ground.regroup:
                ground.fetch_ahead(_sure_to_follow(ground, results, untried, width))
            results |= zip(untried, run(untried, repeat), strict=True)
        elif unconfirmed := _unconfirmed(results, repeat):
            count = min(unconfirmed.values())
            numbers = [number for number in unconfirmed if unconfirmed[number] == count]
            results |= zip(numbers, run(numbers, count), strict=True)
        elif backports := ordered.out_of_order(ground.dates, _verdicts(results), _groups(results)):
            results |= zip(backports, run(backports, repeat), strict=True)
        else:
            return dict(sorted(results.items()))


def _sure_to_follow(
    ground: Ground, results: Mapping[int, Result], running: Sequence[int], width: int
) -> list[int]:
    """Those that come next whether these all pass or all fail. A guess would waste a download."""
    if_passing, if_failing = (
        _next_untried(ground, {**results, **dict.fromkeys(running, Result(verdict))}, width)
        for verdict in (Verdict.PASS, Verdict.BUG)
    )
    return [number for number in if_passing if number in if_failing]


def _verdicts(results: Mapping[int, Result]) -> dict[int, Verdict]:
    return {number: result.verdict for number, result in results.items()}


def _groups(results: Mapping[int, Result]) -> dict[int, int]:
    return {number: result.group for number, result in results.items() if result.group is not None}


def _next_untried(ground: Ground, results: Mapping[int, Result], width: int) -> list[int]:
    # Stored verdicts say where to look. Each one that would place an edge is run here too.
    together = {**ground.earlier, **_verdicts(results)}
    wanted = [*ground.hints, *(ordered.run_ends(together) if ground.earlier else ())]
    if seeds := [number for number in dict.fromkeys(wanted) if number not in results]:
        return seeds
    if ground.regroup:
        size = len(ground.dates)
        return ordered.next_probes_in_groups(size, _verdicts(results), _groups(results), width)
    failures = {
        number: result.failures[0].signature
        for number, result in results.items()
        if result.verdict is Verdict.BUG and result.failures
    }
    size = len(ground.dates)
    return ordered.next_probes(size, _verdicts(results), width, failures, ground.at_hand)


def _unconfirmed(results: Mapping[int, Result], repeat: int) -> dict[int, int]:
    """The releases that the answer rests on, each with the number of runs that it needs next."""
    verdicts = _verdicts(results)
    pairs = ordered.boundaries(verdicts, _groups(results))
    sides = {number for pair in pairs for number in pair}
    bugs = [number for number, verdict in verdicts.items() if verdict is Verdict.BUG]
    if bugs and not sides:
        sides = {max(bugs)}  # "not fixed" rests on it
    saw_flaky = Verdict.FLAKY in verdicts.values()
    counts = {
        number: next_run_count(results[number], repeat, saw_flaky) for number in sorted(sides)
    }
    return {number: count for number, count in counts.items() if count}
