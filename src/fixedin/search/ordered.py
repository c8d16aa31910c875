"""Which releases to run next: a pure function of the verdicts so far.

Releases are numbered from 0, oldest first. Only `pass` and `bug` place a boundary; any other
verdict marks a release as tried, and the search steps around it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

from fixedin.outcomes import Verdict

Verdicts = Mapping[int, Verdict]


def next_probes(size: int, verdicts: Verdicts, hints: Sequence[int], width: int) -> list[int]:
    """Up to `width` untried releases. An empty list means that the search is over."""
    ends = [size - 1, 0]
    if Verdict.BUG in verdicts.values():
        first = [*ends, *_newest_undecided(size, verdicts)]
        stretches = _open_stretches(size, verdicts)
    else:
        # Half of real bugs pass at both ends, so the scan goes on, ever finer, until it meets one.
        first = [*hints, *ends]
        stretches = [range(size)]
    chosen = [n for n in dict.fromkeys(first) if n not in verdicts][:width]
    if chosen and Verdict.BUG in verdicts.values():
        return chosen  # the ends decide which stretches are worth splitting
    tried = {*verdicts, *chosen}
    runs = [run for stretch in stretches for run in _untried_runs(stretch, tried)]
    return chosen + _spread(runs, width - len(chosen))


def boundaries(verdicts: Verdicts) -> list[tuple[int, int]]:
    """Each pair of decided releases that differ, with no decided one between them."""
    return [(a, b) for a, b in pairwise(_decided(verdicts)) if verdicts[a] is not verdicts[b]]


def _decided(verdicts: Verdicts) -> list[int]:
    return sorted(number for number, verdict in verdicts.items() if verdict.decisive)


def _newest_undecided(size: int, verdicts: Verdicts) -> list[int]:
    """Above a pass, from the top down: "fixed" is said of the newest release that can tell."""
    top = _decided(verdicts)[-1]
    if verdicts[top] is Verdict.BUG or size - 1 not in verdicts:
        return []
    return list(range(size - 1, top, -1))


def _open_stretches(size: int, verdicts: Verdicts) -> list[range]:
    """Where a side of a window may be: inside a boundary, or beyond an outermost bug."""
    decided = _decided(verdicts)
    stretches = [range(a + 1, b) for a, b in boundaries(verdicts)]
    if verdicts[decided[0]] is Verdict.BUG:
        stretches.append(range(decided[0]))
    if verdicts[decided[-1]] is Verdict.BUG:
        stretches.append(range(decided[-1] + 1, size))
    return stretches


def _untried_runs(stretch: range, tried: set[int]) -> list[range]:
    fences = [stretch.start - 1, *sorted(n for n in tried if n in stretch), stretch.stop]
    return [range(a + 1, b) for a, b in pairwise(fences) if b - a > 1]


def _spread(runs: list[range], count: int) -> list[int]:
    """Cuts the runs so that the longest piece left is as short as it can be."""
    cuts = dict.fromkeys(runs, 0)
    for _ in range(min(count, sum(map(len, runs)))):
        open_runs = (run for run in runs if cuts[run] < len(run))
        cuts[max(open_runs, key=lambda run: (len(run) / (cuts[run] + 1), run.start))] += 1
    return [
        run[(len(run) + 1) * cut // (number + 1) - 1]
        for run, number in cuts.items()
        for cut in range(1, number + 1)
    ]
