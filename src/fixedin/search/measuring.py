"""Measuring two things in turn, until their difference is clear or is called noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median

_ROUNDS_IF_CLOSE = 2
_ROUNDS_IF_NEAR = 4
_ROUNDS_IF_FAR = 3
_ROUNDS = 6
_ROUNDS_IF_MIXED = 10
_MOST_ROUNDS = 15
_MOSTLY = 0.6
_NEARLY_ALWAYS = 0.85


class Gap(Enum):
    """The second against the first."""

    SAME = auto()
    MORE = auto()
    LESS = auto()
    NOISE = auto()


@dataclass(frozen=True)
class PairedMeasurement:
    gap: Gap
    first: float  # the least of its values, since a busy machine only ever adds
    second: float
    rounds: int

    @property
    def ratio(self) -> float:
        return self.second / self.first


def take_turns(
    first: Callable[[], float], second: Callable[[], float], factor: float, least_rounds: int = 1
) -> PairedMeasurement:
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
            return PairedMeasurement(gap, min(firsts), min(seconds), len(firsts))


def _gap(firsts: list[float], seconds: list[float], factor: float) -> Gap | None:
    """None while more rounds are needed."""
    rounds = len(firsts)
    is_more = min(seconds) >= min(firsts)
    low, high = (firsts, seconds) if is_more else (seconds, firsts)
    if min(high) / min(low) < factor:
        return Gap.SAME if rounds >= _rounds_to_be_alike(low, high, factor) else None
    if _is_surely_lower(low, high, factor):
        return Gap.MORE if is_more else Gap.LESS
    return Gap.NOISE if rounds >= _MOST_ROUNDS else None


def _rounds_to_be_alike(low: list[float], high: list[float], factor: float) -> int:
    """The lower side may not have had a quiet run yet, so any hint of a gap means more rounds."""
    halfway = math.sqrt(factor)
    if max(*low, *high) < min(low) * halfway:
        return _ROUNDS_IF_CLOSE
    is_steady = max(low) < min(low) * halfway and max(high) < min(high) * halfway
    if not is_steady and median(high) >= median(low) * halfway:
        return _ROUNDS_IF_MIXED
    return _ROUNDS_IF_NEAR if min(high) < min(low) * halfway else _ROUNDS


def _is_surely_lower(low: list[float], high: list[float], factor: float) -> bool:
    """One lucky run proves nothing, so the lower side has to be lower again and again."""
    rounds = len(low)
    needed = _ROUNDS_IF_FAR if min(high) >= 3 * factor * min(low) else _ROUNDS
    clearly = sum(value * math.sqrt(factor) < min(high) for value in low)
    if clearly == rounds >= needed:
        return True
    # A machine whose speed swings makes few runs clearly lower, but keeps the order in a round.
    wins = sum(lower < higher for lower, higher in zip(low, high, strict=True))
    is_mostly_lower = clearly >= _MOSTLY * rounds or wins >= _NEARLY_ALWAYS * rounds
    return rounds >= _ROUNDS_IF_MIXED and is_mostly_lower
