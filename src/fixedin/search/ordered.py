"""Which releases to run next: a pure function of the verdicts so far.

Releases are numbered from 0, oldest first. Only `pass` and `bug` place a boundary; any other
verdict marks a release as tried, and the search steps around it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from fixedin.outcomes import Verdict

Verdicts = Mapping[int, Verdict]
Groups = Mapping[int, int]  # where releases are compared, the group of each that passed


def next_probes(
    size: int,
    verdicts: Verdicts,
    width: int,
    failures: Mapping[int, str] | None = None,
    at_hand: Collection[int] = (),
) -> list[int]:
    """Returns up to `width` untried releases, or none when the search is over.

    `failures` tells bugs apart where no signature says which one is sought. Releases that are
    `at_hand` need no download, and so are preferred.
    """
    has_bug = Verdict.BUG in verdicts.values()
    first = [size - 1, 0]
    if has_bug:
        first += _newest_undecided(size, verdicts)
        stretches = _open_stretches(size, verdicts, failures or {})
    else:
        # Half of real bugs pass at both ends, so the scan goes on, ever finer, until it meets one.
        stretches = [range(size)]
    chosen = [number for number in dict.fromkeys(first) if number not in verdicts][:width]
    if chosen and has_bug:
        return chosen  # the ends decide which stretches are worth splitting
    tried = {*verdicts, *chosen}
    runs = [run for stretch in stretches for run in _untried_runs(stretch, tried)]
    return chosen + _spread(runs, width - len(chosen), at_hand)


def next_probes_in_groups(size: int, verdicts: Verdicts, groups: Groups, width: int) -> list[int]:
    """As `next_probes`. Each group counts as its own kind of bug, once there are two."""
    if len(set(groups.values())) <= 1:
        return next_probes(size, verdicts, width)
    as_bugs = {**verdicts, **dict.fromkeys(groups, Verdict.BUG)}
    return next_probes(size, as_bugs, width, {number: str(groups[number]) for number in groups})


def boundaries(verdicts: Verdicts, groups: Groups | None = None) -> list[tuple[int, int]]:
    """Each pair of decided releases that differ, with no decided one between them."""
    kinds: Mapping[int, object] = groups or verdicts
    pairs = pairwise(_decided(verdicts))
    return [(before, after) for before, after in pairs if kinds[before] != kinds[after]]


def run_ends(verdicts: Verdicts) -> list[int]:
    """The first and the last release of each run of equal verdicts."""
    numbers = sorted(verdicts)
    ends = {*numbers[:1], *numbers[-1:]}
    for before, after in pairwise(numbers):
        if verdicts[before] is not verdicts[after]:
            ends |= {before, after}
    return sorted(ends)


def out_of_order(
    dates: Sequence[str | None], verdicts: Verdicts, groups: Groups | None = None
) -> list[int]:
    """The untried releases that a backport keeps from being inferred.

    A higher version that was uploaded before a change cannot have it, and a lower one that was
    uploaded after it may.
    """
    suspects = set()
    for _, after in boundaries(verdicts, groups):
        changed_on = dates[after]
        for number, date in enumerate(dates):
            if number in verdicts or date is None or changed_on is None:
                continue
            is_higher = number > after
            came_later = date > changed_on
            if is_higher != came_later:
                suspects.add(number)
    return sorted(suspects)


def _decided(verdicts: Verdicts) -> list[int]:
    return sorted(number for number, verdict in verdicts.items() if verdict.decisive)


def _newest_undecided(size: int, verdicts: Verdicts) -> list[int]:
    """Above a pass, from the top down: "fixed" is said of the newest release that can tell."""
    top = _decided(verdicts)[-1]
    if verdicts[top] is Verdict.BUG or size - 1 not in verdicts:
        return []
    return list(range(size - 1, top, -1))


def _open_stretches(size: int, verdicts: Verdicts, failures: Mapping[int, str]) -> list[range]:
    """Where a side of a window, or of the pin, may be."""
    decided = _decided(verdicts)
    stretches = []
    for before, after in pairwise(decided):
        differs = verdicts[before] is not verdicts[after]
        if differs or failures.get(before) != failures.get(after):
            stretches.append(range(before + 1, after))
    if verdicts[decided[0]] is Verdict.BUG:
        stretches.append(range(decided[0]))
    if verdicts[decided[-1]] is Verdict.BUG:
        stretches.append(range(decided[-1] + 1, size))
    return stretches + _below_the_pin(verdicts)


def _below_the_pin(verdicts: Verdicts) -> list[range]:
    """Between the newest passing stretch and a failure under it that is not the bug."""
    passing = [number for number, verdict in verdicts.items() if verdict is Verdict.PASS]
    top = max(passing, default=0)
    failing = [number for number, verdict in verdicts.items() if verdict.failed and number < top]
    if not failing:
        return []
    floor = max(failing)
    lowest = min(number for number in passing if number > floor)
    under = [number for number in _decided(verdicts) if number < lowest]
    is_in_a_boundary = bool(under) and verdicts[under[-1]] is Verdict.BUG
    return [] if is_in_a_boundary else [range(floor + 1, lowest)]


def _untried_runs(stretch: range, tried: set[int]) -> list[range]:
    inside = sorted(number for number in tried if number in stretch)
    fences = [stretch.start - 1, *inside, stretch.stop]
    return [range(left + 1, right) for left, right in pairwise(fences) if right - left > 1]


def _spread(runs: list[range], count: int, at_hand: Collection[int]) -> list[int]:
    """Cuts the runs so that the longest piece left is as short as it can be."""
    cuts = dict.fromkeys(runs, 0)

    def piece_length(run: range) -> tuple[float, int]:
        return len(run) / (cuts[run] + 1), run.start

    for _ in range(min(count, sum(map(len, runs)))):
        open_runs = [run for run in runs if cuts[run] < len(run)]
        cuts[max(open_runs, key=piece_length)] += 1
    chosen = []
    for run, number in cuts.items():
        for cut in range(1, number + 1):
            best = run[(len(run) + 1) * cut // (number + 1) - 1]
            leeway = (len(run) - number) // (2 * (number + 1))  # half a piece, so cuts never meet
            near = [other for other in at_hand if abs(other - best) < leeway]
            chosen.append(min(near, key=lambda other: (abs(other - best), other), default=best))
    return chosen
