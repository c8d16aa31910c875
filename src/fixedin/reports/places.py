"""Naming some of a table's columns, in a few words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from fixedin.results.histories import Column, columns_of
from fixedin.results.matrix import CaseInfo, Results


def plain_columns(results: Results, case: CaseInfo, row: str | None = None) -> list[Column]:
    """Returns the cells of a row that are in no grid."""
    return [(image, cell) for image, cell in columns_of(results, case, row) if not image.pair]


def places(chosen: Sequence[Column], columns: Sequence[Column], joint: str = " and ") -> str:
    """Neighbouring columns become a range."""
    names = {image.name for image, _ in chosen}
    named = []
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
            named.append(f"{package} {', '.join(spans)}".strip())
    return joint.join(named)
