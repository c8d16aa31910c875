"""The smallest set of differences that flips a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

# Runs each subset: True if the verdict flipped, False if it stayed, None if it gave neither.
Flips = Callable[[Sequence[frozenset[str]]], Sequence[bool | None]]


class Differences(Protocol):
    """A set of changes that together flip a verdict, and a way to run any subset of them."""

    @property
    def members(self) -> Sequence[str]: ...

    def flips(self, subsets: Sequence[frozenset[str]]) -> Sequence[bool | None]: ...


@dataclass(frozen=True)
class Among:
    """Some of the members of other differences."""

    members: Sequence[str]
    run: Flips

    def flips(self, subsets: Sequence[frozenset[str]]) -> Sequence[bool | None]:
        return self.run(subsets)


def first_to_flip(flips: Callable[[frozenset[str]], bool]) -> Flips:
    """For subsets that run one at a time: those after the first that flips need no run."""

    def run(subsets: Sequence[frozenset[str]]) -> list[bool]:
        first = next((subset for subset in subsets if flips(subset)), None)
        return [subset == first for subset in subsets]

    return run


def smallest(differences: Differences) -> list[str]:
    """A set that changes the result, from which nothing can be left out.

    This is delta debugging: try each part, then all but each part, then smaller parts.
    """
    current, flips = list(differences.members), differences.flips
    pieces = 2
    while len(current) > 1:
        size = len(current)
        cuts = [number * size // pieces for number in range(pieces + 1)]
        parts = [current[start:end] for start, end in pairwise(cuts)]
        others = [current[:start] + current[end:] for start, end in pairwise(cuts)]
        if found := _first_flipping(parts, flips):
            current, pieces = found, 2
        elif pieces > 2 and (found := _first_flipping(others, flips)):
            current, pieces = found, pieces - 1
        elif pieces < size:
            pieces = min(size, pieces * 2)
        else:
            break
    return current


def _first_flipping(candidates: list[list[str]], flips: Flips) -> list[str] | None:
    answers = flips([frozenset(item) for item in candidates])
    return next((item for item, yes in zip(candidates, answers, strict=True) if yes), None)
