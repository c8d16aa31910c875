"""A model's table in words: where it runs correctly, and the reason of each cell that does not."""

from __future__ import annotations

from fixedin.outcomes import Verdict
from fixedin.reports.places import places, plain_columns
from fixedin.results.histories import Column
from fixedin.results.matrix import CaseInfo, Cell, Results
from fixedin.text import one_line

_LONGEST_REASON = 800


def where_it_runs(results: Results, case: CaseInfo) -> str | None:
    """Returns None where no release ran."""
    columns = plain_columns(results, case)
    if right := [(image, cell) for image, cell in columns if not reason_of(cell)]:
        return f"runs correctly on {places(right, columns, ', and on ')}"
    if passing := [(image, cell) for image, cell in columns if cell.verdict is Verdict.PASS]:
        return f"does not fail on {places(passing, columns)}, but its values are not confirmed"
    if any(cell.verdict.observed for _, cell in columns):
        return "no release was seen to run it correctly"
    return None


def reason_lines(results: Results, case: CaseInfo) -> list[str]:
    columns = plain_columns(results, case)
    by_reason: dict[str, list[Column]] = {}
    for image, cell in columns:
        by_reason.setdefault(reason_of(cell), []).append((image, cell))
    return [f"{places(own, columns)}: {reason}" for reason, own in by_reason.items() if reason]


def reason_of(cell: Cell) -> str:
    """Empty where the model ran, and its values were right."""
    reason = one_line(cell.result.reason, _LONGEST_REASON)
    is_plain = cell.verdict in (Verdict.PASS, Verdict.BUG, Verdict.OTHER)
    return reason if is_plain else f"{cell.verdict}: {reason}"
