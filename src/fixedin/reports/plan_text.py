"""What `matrix --plan` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from fixedin.outcomes import Result
from fixedin.results.matrix import CellKey
from fixedin.running.forecast import Forecast


def plan_text(cells: Iterable[CellKey], forecast: Forecast) -> str:
    states: dict[str, Counter[str]] = {}
    for (case, _, _), known in zip(cells, forecast.known, strict=True):
        states.setdefault(case, Counter())[_state(known)] += 1
    margin = max(map(len, states), default=0)
    lines = [f"{case:{margin}}  {_counted(counts)}" for case, counts in states.items()]
    total = sum(states.values(), Counter())
    lines += ["", f"Cells: {_counted(total) or 'none'}.", f"Size: {forecast.summary}."]
    return "\n".join(lines).strip()


def _state(known: Result | None) -> str:
    if known is None:
        return "to run"
    return "stored" if known.verdict.observed else "unavailable"


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {state}" for state, count in counts.most_common())
