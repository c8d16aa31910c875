"""The whole search over ordered releases, given a function that runs them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fixedin.outcomes import Result, Verdict
from fixedin.search import ordered
from fixedin.search.building import is_hopeless

Run = Callable[[Sequence[int]], Sequence[Result]]  # takes releases
Regroup = Callable[[dict[int, Result]], dict[int, Result]]  # gives each pass its `group`

_NO_BOUNDARY_DEPENDS = (
    "no wheel; it was not built, since no boundary depends on it (--all builds it)"
)
_OTHERS_FAILED = (
    "no wheel; it was not built, since the releases beside it do not build (--all builds it)"
)


@dataclass(frozen=True)
class SearchInput:
    """What is known before the search. Releases are numbered from 0, oldest first."""

    dates: Sequence[str | None]  # of each release's upload
    hints: Sequence[int] = ()  # where the bug is said to be; these are always run
    earlier: Mapping[int, Verdict] = field(default_factory=dict)  # from stored results
    regroup: Regroup | None = None  # where releases are compared with each other
    at_hand: Collection[int] = ()  # already downloaded
    to_build: Collection[int] = ()  # they have no wheel, so they run only where they must
    fetch_ahead: Callable[[Sequence[int]], None] | None = None
    on_progress: Callable[[Mapping[int, Result], Collection[int]], None] | None = (
        None  # and the confirmed
    )


def walk(given: SearchInput, run: Run, confirm: Run, width: int) -> dict[int, Result]:
    """Runs releases until every boundary is found and confirmed, and returns what was run."""
    results: dict[int, Result] = {}
    confirmed: set[int] = set()
    while True:
        if given.regroup:
            results = given.regroup(dict(sorted(results.items())))
        if given.on_progress:
            given.on_progress(results, confirmed)
        if untried := _next_untried(given, results, width):
            if left_out := _not_worth_building(given, results, untried):
                results |= left_out
                continue
            if given.fetch_ahead and not given.regroup:
                given.fetch_ahead(_sure_to_follow(given, results, untried, width))
            results |= zip(untried, run(untried), strict=True)
        elif unconfirmed := sorted(_relied_on(results) - confirmed):
            results |= zip(unconfirmed, confirm(unconfirmed), strict=True)
            confirmed.update(unconfirmed)
        elif backports := ordered.out_of_order(given.dates, _verdicts(results), _groups(results)):
            results |= zip(backports, run(backports), strict=True)
        else:
            return dict(sorted(results.items()))


def _sure_to_follow(
    given: SearchInput, results: Mapping[int, Result], running: Sequence[int], width: int
) -> list[int]:
    """Those that come next whether these all pass or all fail. A guess would waste a download."""
    if_passing, if_failing = (
        _next_untried(given, {**results, **dict.fromkeys(running, Result(verdict))}, width)
        for verdict in (Verdict.PASS, Verdict.BUG)
    )
    return [
        number for number in if_passing if number in if_failing and number not in given.to_build
    ]


def _verdicts(results: Mapping[int, Result]) -> dict[int, Verdict]:
    return {number: result.verdict for number, result in results.items()}


def _groups(results: Mapping[int, Result]) -> dict[int, int]:
    return {number: result.group for number, result in results.items() if result.group is not None}


def _next_untried(given: SearchInput, results: Mapping[int, Result], width: int) -> list[int]:
    # Stored verdicts say where to look. Each one that would place an edge is run here too.
    together = {**given.earlier, **_verdicts(results)}
    wanted = [*given.hints, *(ordered.run_ends(together) if given.earlier else ())]
    if seeds := [number for number in dict.fromkeys(wanted) if number not in results]:
        return seeds
    without_builds = dict.fromkeys(given.to_build, Result(Verdict.UNAVAILABLE)) | dict(results)
    if of_wheels := _next_probes(given, without_builds, width):
        return of_wheels
    return _next_probes(given, results, 1) if given.to_build else []


def _not_worth_building(
    given: SearchInput, results: Mapping[int, Result], numbers: Sequence[int]
) -> dict[int, Result]:
    verdicts = _verdicts(results)
    decided = sorted(number for number in verdicts if verdicts[number].decisive)
    has_a_boundary = bool(ordered.boundaries(verdicts, _groups(results)))
    left_out = {}
    for number in set(numbers).intersection(given.to_build).difference(given.hints):
        if has_a_boundary and number < decided[0] and verdicts[decided[0]] is Verdict.PASS:
            left_out[number] = Result(Verdict.UNAVAILABLE, _NO_BOUNDARY_DEPENDS)
        elif is_hopeless(number, given.to_build, verdicts):
            left_out[number] = Result(Verdict.UNAVAILABLE, _OTHERS_FAILED)
    return left_out


def _next_probes(given: SearchInput, results: Mapping[int, Result], width: int) -> list[int]:
    size = len(given.dates)
    if given.regroup:
        return ordered.next_probes_in_groups(size, _verdicts(results), _groups(results), width)
    failures = {
        number: result.failures[0].signature
        for number, result in results.items()
        if result.verdict is Verdict.BUG and result.failures
    }
    return ordered.next_probes(size, _verdicts(results), width, failures, given.at_hand)


def _relied_on(results: Mapping[int, Result]) -> set[int]:
    """The releases that the answer rests on."""
    verdicts = _verdicts(results)
    pairs = ordered.boundaries(verdicts, _groups(results))
    sides = {number for pair in pairs for number in pair}
    bugs = [number for number, verdict in verdicts.items() if verdict is Verdict.BUG]
    return {max(bugs)} if bugs and not sides else sides  # "not fixed" rests on the newest
