"""The comparison and the date that a case file or a command line asks for, checked."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from fixedin.errors import BadInput
from fixedin.model import TODAY, Comparison
from fixedin.text import suggestion

_KINDS = ("output", "time", "memory")
_FIRST_YEAR = 2000


def comparison_of(
    kind: object, rtol: object, atol: object, factor: object, where: Callable[[str], str]
) -> Comparison | None:
    """Each is None if it was not given. `where` gives the place of a key, for errors."""
    if kind is not None and kind not in _KINDS:
        advice = suggestion(str(kind), _KINDS)
        raise BadInput(f"{where('compare')}: must be 'output', 'time' or 'memory'.{advice}")
    for key, value in (("rtol", rtol), ("atol", atol)):
        if value is not None and kind != "output":
            raise BadInput(
                f"{where(key)}: is for comparing output. Set {where('compare')} to that."
            )
    if factor is not None and kind not in ("time", "memory"):
        raise BadInput(
            f"{where('factor')}: is for comparing time or memory. Set {where('compare')} to one."
        )
    if kind == "output":
        return Comparison("output", tolerance(rtol, where("rtol")), tolerance(atol, where("atol")))
    if kind is None:
        return None
    times = Comparison.factor if factor is None else _number(factor)
    if not 1 < times < math.inf:
        raise BadInput(f"{where('factor')}: '{factor}' is not a number above 1. Write e.g. 1.5.")
    return Comparison("time" if kind == "time" else "memory", factor=times)


def as_of(when: object, where: str) -> str:
    """The end of that day in UTC, or TODAY."""
    text = str(when).strip().lower()
    if text == TODAY:
        return TODAY
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if day.year < _FIRST_YEAR:
        raise BadInput(f"{where}: '{when}' is not a date. Write e.g. 2024-01-31, or today.")
    today = datetime.now(UTC).date()
    if day > today + timedelta(days=1):  # it may be tomorrow already where the user is
        raise BadInput(f"{where}: {day} is in the future. Write e.g. 2024-01-31, or today.")
    if day >= today:
        return TODAY
    return datetime.combine(day + timedelta(days=1), datetime.min.time(), UTC).isoformat()


def day_of(moment: str) -> str:
    """The date that an `as_of` was given as."""
    if moment == TODAY:
        return TODAY
    return (datetime.fromisoformat(moment) - timedelta(seconds=1)).date().isoformat()


def tolerance(value: object, where: str) -> float:
    number = 0.0 if value is None else _number(value)
    if not 0 <= number < math.inf:
        raise BadInput(f"{where}: '{value}' is not a number of 0 or more. Write e.g. 1e-6.")
    return number


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan
