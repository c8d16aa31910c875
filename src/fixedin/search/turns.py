"""Measuring two things in turn, until their difference is clear or is called noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

_ROUNDS_IF_CLOSE = 2
_ROUNDS_IF_NEAR = 4
_ROUNDS_IF_FAR = 3
_ROUNDS = 6
_ROUNDS_IF_MIXED = 10
_MOST_ROUNDS = 15
_MOSTLY = 0.6


class Gap(Enum):
    """The second against the first."""

    SAME = auto()
    MORE = auto()
    LESS = auto()
    NOISE = auto()


@dataclass(frozen=True)
class Turns:
    gap: Gap
    first: float  # the least of its values, since a busy machine only ever adds
    second: float
    rounds: int

    @property
    def ratio(self) -> float:
        return self.second / self.first


def take_turns(
    first: Callable[[], float], second: Callable[[], float], factor: float, least_rounds: int = 1
) -> Turns:
    firsts: list[float] = []
    seconds: list[float] = []
    while True:
        # The order alternates, so that neither always follows the other.
        if len(firsts) % 2:
            seconds.append(second())
            firsts.append(first())
        else:
            firsts.append(first())
            seconds.append(second())
        if len(firsts) >= least_rounds and (gap := _gap(firsts, seconds, factor)):
            return Turns(gap, min(firsts), min(seconds), len(firsts))


def _gap(firsts: list[float], seconds: list[float], factor: float) -> Gap | None:
    """None while more rounds are needed."""
    rounds = len(firsts)
    is_more = min(seconds) >= min(firsts)
    low, high = (firsts, seconds) if is_more else (seconds, firsts)
    ratio = min(high) / min(low)
    halfway = math.sqrt(factor)
    if ratio < factor:
        is_close = max(*firsts, *seconds) < min(low) * halfway
        needed = _ROUNDS_IF_CLOSE if is_close else _ROUNDS_IF_NEAR if ratio < halfway else _ROUNDS
        return Gap.SAME if rounds >= needed else None
    # One lucky run proves nothing, so the lower side has to be clearly lower again and again.
    lower = sum(value * halfway < min(high) for value in low)
    needed = _ROUNDS_IF_FAR if ratio >= 3 * factor else _ROUNDS
    is_always_lower = lower == rounds >= needed
    is_mostly_lower = rounds >= _ROUNDS_IF_MIXED and lower >= _MOSTLY * rounds
    if is_always_lower or is_mostly_lower:
        return Gap.MORE if is_more else Gap.LESS
    return Gap.NOISE if rounds >= _MOST_ROUNDS else None
