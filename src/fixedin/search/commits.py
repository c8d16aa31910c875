"""Bisecting a history with merges, around commits that give no verdict."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

# True where the change is there, False where it is not, None where the commit cannot tell.
Has = Callable[[str], bool | None]


def first_with_change(parents: Mapping[str, Sequence[str]], has: Has, most_runs: int) -> list[str]:
    """The commits that may be the first, oldest first. One, where the search could settle it.

    `parents` lists the range, parents before children. Its last commit has the change, and
    those before the range do not.
    """
    commits = list(parents)
    place = {commit: number for number, commit in enumerate(commits)}
    ancestry: list[int] = []  # a bit for the commit itself, and one for each of its ancestors
    for number, commit in enumerate(commits):
        bits = 1 << number
        for parent in parents[commit]:
            bits |= ancestry[place[parent]] if parent in place else 0
        ancestry.append(bits)
    last = len(commits) - 1
    suspects = ancestry[last]
    skipped: list[int] = []
    for _ in range(most_runs):
        untried = [n for n in range(last) if suspects >> n & 1 and n not in skipped]
        if not untried:
            break
        chosen = _most_telling(untried, ancestry, suspects, skipped)
        verdict = has(commits[chosen])
        if verdict is None:
            skipped.append(chosen)
        elif verdict:
            last, suspects = chosen, suspects & ancestry[chosen]
        else:
            suspects &= ~ancestry[chosen]
    return [commit for number, commit in enumerate(commits) if suspects >> number & 1]


def _most_telling(
    untried: list[int], ancestry: list[int], suspects: int, skipped: list[int]
) -> int:
    """The one furthest from both ends, and from any that was skipped: those come in stretches."""

    def depth(number: int) -> int:
        return (ancestry[number] & suspects).bit_count()

    marks = [0, suspects.bit_count(), *(depth(n) for n in skipped if suspects >> n & 1)]

    def distance(number: int) -> int:
        own = depth(number)
        return min(abs(own - mark) for mark in marks)

    return max(untried, key=distance)
