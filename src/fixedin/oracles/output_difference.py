"""Whether two outputs differ, within a tolerance for their numbers, and how."""

from __future__ import annotations

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from itertools import zip_longest

from fixedin.model import Comparison
from fixedin.text import printable

# Not the digits of a word, a version or a hash, such as float32, 1.2.3 or 3fa4.
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\.?\d|[a-f]+\d)")
# A float would lose an integer's 17th digit. Numbers are read whole, and only results are rounded.
_ARITHMETIC = Context(prec=60, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
_SHOWN_CHARACTERS = 60
_LEAD = 20  # characters shown before the first that differs


def are_alike(one: str, other: str, comparison: Comparison) -> bool:
    if one == other:
        return True
    if not comparison.rtol and not comparison.atol:
        return False
    pairs = _number_pairs(one, other)
    return pairs is not None and all(_is_close(*pair, comparison) for pair in pairs)


def difference(one: str, other: str, comparison: Comparison) -> str:
    """The first line that differs, and by how much the numbers do."""
    lines = zip_longest(one.split("\n"), other.split("\n"))
    text = ""
    for number, (was, now) in enumerate(lines, 1):
        if was is None or now is None or not are_alike(was, now, comparison):
            starts = _first_difference(was or "", now or "", comparison)
            text = f"line {number}: {_excerpt(was, starts[0])} -> {_excerpt(now, starts[1])}"
            break
    pairs = _number_pairs(one, other) or []
    gaps = [_gap(a, b) for a, b in pairs if not _is_close(a, b, comparison)]
    if gaps and len(pairs) > 1:
        text += f"; {len(gaps)} of {len(pairs)} numbers differ, by up to {_largest(gaps)}"
    return text


def _number_pairs(one: str, other: str) -> list[tuple[str, str]] | None:
    """None if anything differs but numbers and the spaces that align them."""
    ours, theirs = _NUMBER.split(one), _NUMBER.split(other)
    if len(ours) != len(theirs):
        return None
    for was, now in zip(ours[::2], theirs[::2], strict=True):
        if was != now and was.split() != now.split():
            return None
    return list(zip(ours[1::2], theirs[1::2], strict=True))


def _is_close(one: str, other: str, comparison: Comparison) -> bool:
    if one == other:
        return True
    gap = _gap(one, other)
    if not gap.is_finite():
        return False
    larger = max(_read(one).copy_abs(), _read(other).copy_abs())
    return gap <= _ARITHMETIC.fma(_read(str(comparison.rtol)), larger, _read(str(comparison.atol)))


def _read(number: str) -> Decimal:
    """Returns NaN where the exponent is too large even for a Decimal."""
    return Decimal(number, _ARITHMETIC)


def _gap(one: str, other: str) -> Decimal:
    return _ARITHMETIC.subtract(_read(one), _read(other)).copy_abs()


def _largest(gaps: list[Decimal]) -> str:
    if not all(gap.is_finite() for gap in gaps):
        return "inf"
    gap = max(gaps)
    fits_a_float = 0 < float(gap) < math.inf
    return f"{float(gap) if fits_a_float else gap:.2g}"


def _first_difference(was: str, now: str, comparison: Comparison) -> tuple[int, int]:
    """Its place in each line, passing over numbers that are close enough."""
    if (comparison.rtol or comparison.atol) and _number_pairs(was, now):
        for ours, theirs in zip(_NUMBER.finditer(was), _NUMBER.finditer(now), strict=True):
            if not _is_close(ours[1], theirs[1], comparison):
                return ours.start(), theirs.start()
    pairs = enumerate(zip_longest(was, now))
    place = next((place for place, (one, other) in pairs if one != other), 0)
    return place, place


def _excerpt(line: str | None, place: int) -> str:
    if line is None:
        return "no such line"
    start = place - _LEAD if place > _SHOWN_CHARACTERS - _LEAD else 0
    end = start + _SHOWN_CHARACTERS
    return f"'{'...' if start else ''}{printable(line[start:end])}{'...' if line[end:] else ''}'"
