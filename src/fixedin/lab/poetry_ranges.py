"""Poetry's ranges of versions, read by poetry-core, as standard specifiers."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from fixedin.monitor import LATE_IMPORT

if TYPE_CHECKING:
    from poetry.core.constraints.version import Version, VersionConstraint, VersionRangeConstraint

_BEFORE_ANY_PRERELEASE = ".dev0"  # Poetry adds it to an upper bound, which means the same without
_MOST_LEFT_OUT = 50  # series between two ranges


def poetry_range(text: str) -> str:
    """Raises ValueError if it is no range."""
    with LATE_IMPORT:
        from poetry.core.constraints.version import parse_constraint

    return specifier_of(parse_constraint(text or "*"))


def covers(wider: str | None, narrower: str) -> bool:
    """Whether Poetry takes the first range to have all versions of the second."""
    with LATE_IMPORT:
        from poetry.core.constraints.version import parse_constraint

    try:
        return parse_constraint(wider or "*").allows_all(parse_constraint(narrower))
    except ValueError:
        return True  # Poetry ignores a range that it cannot read


def specifier_of(constraint: VersionConstraint) -> str:
    """A specifier has no "or", so what lies between two ranges is left out with `!=`."""
    ranges = constraint.flatten()
    if len(ranges) <= 1 or constraint.is_simple() or str(constraint).startswith("!="):
        text = str(constraint).removesuffix(_BEFORE_ANY_PRERELEASE)
        return "" if text == "*" else f"=={text}" if text[0].isdigit() else text
    first = ranges[0]
    clauses: list[str] = []
    for lower, upper in pairwise(ranges):
        if (gap := _gap(lower, upper)) is not None:
            clauses += gap
        else:  # it cannot be written, so only the newer ranges stay
            first, clauses = upper, []
    if first.min:
        clauses.append(f"{'>=' if first.include_min else '>'}{first.min}")
    if ranges[-1].max:
        clauses.append(f"{'<=' if ranges[-1].include_max else '<'}{ranges[-1].max}")
    return ",".join(clauses).removesuffix(_BEFORE_ANY_PRERELEASE)


def _gap(lower: VersionRangeConstraint, upper: VersionRangeConstraint) -> list[str] | None:
    start, end = lower.max, upper.min
    if start is None or end is None or lower.include_max:
        return None
    if start == end:
        return [f"!={start}"]
    (major, minor, patch), (last_major, last_minor, last_patch) = _parts(start), _parts(end)
    if patch or last_patch or (minor and major != last_major) or not upper.include_min:
        return None
    series = [f"!={number}.*" for number in range(major, last_major)[:_MOST_LEFT_OUT]]
    minors = range(minor, last_minor)[:_MOST_LEFT_OUT]
    return [*series, *(f"!={last_major}.{number}.*" for number in minors)]


def _parts(version: Version) -> tuple[int, int, int]:
    return version.major, version.minor or 0, version.patch or 0
