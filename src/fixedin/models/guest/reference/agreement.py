"""What a release's output is held against. No single implementation is safe to trust."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..values import (
    Array,
    Tolerance,
    count_missed,
    distances,
    have_one_shape,
    largest,
    magnitudes,
    mismatch,
)
from .graphs import Graph
from .implementations import Implementation

# How far healthy runtimes may be apart, as a share of an output's largest value.
_SHARE = 0.002
_SHARE_WITH_HALF_FLOATS = 0.01
_SHARE_IF_QUANTIZED = 0.1  # each rounds to the next step at other places
_LEAST_ATOL = 1e-5
_TIMES_THE_SPREAD = 5  # that the agreeing implementations show among themselves
_TIMES_THE_UNSTABLE = 10  # values that a slight change of the inputs moves


@dataclass(frozen=True)
class Opinion:
    implementation: Implementation
    array: Array


@dataclass(frozen=True)
class OutputCheck:
    expected: Array
    tolerance: Tolerance
    agreeing: Sequence[Implementation] = ()
    doubt: str | None = None  # why a release that is off only differs, and is not wrong


@dataclass(frozen=True)
class Closeness:
    share: float
    is_quantized: bool
    asked: Tolerance | None  # by --rtol and --atol

    @classmethod
    def of(cls, graph: Graph, rtol: float | None, atol: float | None) -> Closeness:
        share = _SHARE_WITH_HALF_FLOATS if graph.has_half_floats else _SHARE
        share = _SHARE_IF_QUANTIZED if graph.is_quantized else share
        asked = None if rtol is None and atol is None else Tolerance(rtol or 0, atol or 0)
        return cls(share, graph.is_quantized, asked)

    def to(self, expected: Array, nudged: Sequence[Array]) -> Tolerance:
        """`nudged` are the same output, for inputs that differ by little more than rounding."""
        if self.asked:
            return self.asked
        is_rounded = expected.dtype.kind == "f" or (self.is_quantized and expected.itemsize == 1)
        atol = max(self.share * largest(magnitudes(expected)), _LEAST_ATOL) if is_rounded else 0
        moved = [0]
        for other in nudged:
            is_alike = have_one_shape(other, expected)
            moved.append(count_missed(other, expected, Tolerance(0, atol)) if is_alike else 1 << 40)
        return Tolerance(0, atol, _TIMES_THE_UNSTABLE * max(moved))


def agreed(
    opinions: Sequence[Opinion], closeness: Closeness, nudged: Sequence[Array]
) -> OutputCheck:
    """The first opinion is that of the implementation which gave `nudged`, if any did."""
    groups: list[list[Opinion]] = []
    tolerances: list[Tolerance] = []
    for opinion in opinions:
        for group, tolerance in zip(groups, tolerances):
            if mismatch(opinion.array, group[0].array, tolerance) is None:
                group.append(opinion)
                break
        else:
            tolerance = closeness.to(opinion.array, () if groups else nudged)
            tolerances.append(tolerance._replace(may_miss=(*tolerances, tolerance)[0].may_miss))
            groups.append([opinion])
    trusted = _trusted(groups)
    first, *others = trusted or groups[0]
    tolerance = tolerances[[group[0] is first for group in groups].index(True)]
    if trusted is None:
        name = first.implementation.name
        whose = "on which the implementations disagree" if groups[1:] else "which only it computes"
        return OutputCheck(
            first.array, tolerance, doubt=f"that is against {name}, for values {whose}"
        )
    if not closeness.asked and not tolerance.may_miss and tolerance.atol:
        spread = max(largest(distances(other.array, first.array)) for other in others)
        tolerance = tolerance._replace(atol=max(tolerance.atol, _TIMES_THE_SPREAD * spread))
    return OutputCheck(first.array, tolerance, [opinion.implementation for opinion in trusted])


def _trusted(groups: list[list[Opinion]]) -> list[Opinion] | None:
    """Two optimisers can make one mistake, so they alone do not outvote a plain implementation."""
    best, *others = sorted(groups, key=len, reverse=True)
    if len(best) < 2 or any(len(other) == len(best) for other in others):
        return None
    has_plain = [any(one.implementation.is_plain for one in group) for group in (best, *others)]
    return best if has_plain[0] or not any(has_plain) else None
