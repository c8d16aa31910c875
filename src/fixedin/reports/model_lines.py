"""A model's table in words: where it runs rightly, and the reason of each cell that does not."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from fixedin.outcomes import Verdict
from fixedin.results.histories import Column, columns_of
from fixedin.results.matrix import CaseInfo, Cell, Results
from fixedin.text import one_line

_LONGEST_REASON = 800


def where_it_runs(results: Results, case: CaseInfo) -> str | None:
    """Returns None where no release ran."""
    columns = _columns(results, case)
    if right := [(image, cell) for image, cell in columns if not reason_of(cell)]:
        return f"runs rightly on {_places(right, columns, ', and on ')}"
    if passing := [(image, cell) for image, cell in columns if cell.verdict is Verdict.PASS]:
        return f"does not fail on {_places(passing, columns)}, but its values are not confirmed"
    if any(cell.verdict.observed for _, cell in columns):
        return "no release was seen to run it rightly"
    return None


def reason_lines(results: Results, case: CaseInfo) -> list[str]:
    columns = _columns(results, case)
    by_reason: dict[str, list[Column]] = {}
    for image, cell in columns:
        by_reason.setdefault(reason_of(cell), []).append((image, cell))
    return [f"{_places(own, columns)}: {reason}" for reason, own in by_reason.items() if reason]


def reason_of(cell: Cell) -> str:
    """Empty where the model ran, and its values were right."""
    reason = one_line(cell.result.reason, _LONGEST_REASON)
    is_plain = cell.verdict in (Verdict.PASS, Verdict.BUG, Verdict.OTHER)
    return reason if is_plain else f"{cell.verdict}: {reason}"


def _columns(results: Results, case: CaseInfo) -> list[Column]:
    return [(image, cell) for image, cell in columns_of(results, case, None) if not image.pair]


def _places(chosen: Sequence[Column], columns: Sequence[Column], joint: str = " and ") -> str:
    """Neighbouring columns become a range."""
    names = {image.name for image, _ in chosen}
    places = []
    for _, own in groupby((image for image, _ in columns), lambda image: image.family):
        spans = []
        package = ""
        for is_chosen, run in groupby(own, lambda image: image.name in names):
            images = list(run)
            if is_chosen:
                package = images[0].spoken
                words = [image.version or image.name for image in images]
                is_range = package and images[2:] and not any(one.after_gap for one in images[1:])
                spans += [f"{words[0]} to {words[-1]}"] if is_range else words
        if spans:
            places.append(f"{package} {', '.join(spans)}".strip())
    return joint.join(places)
