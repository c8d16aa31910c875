"""An answer as labelled rows, for a terminal and for Markdown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fixedin.reports.escaping import code, escaped
from fixedin.reports.terminal import wrapped
from fixedin.text import one_line

_LABEL_WIDTH = 13


class AnswerRow(NamedTuple):
    label: str
    text: str
    is_code: bool = False


def row_lines(rows: Sequence[AnswerRow], width: int) -> list[str]:
    lines = [f"  {row.label + ':':<{_LABEL_WIDTH}}{one_line(row.text, 900)}" for row in rows]
    return [wrapped(line, " " * (_LABEL_WIDTH + 2), width) for line in lines]


def under_a_row(lines: Sequence[str]) -> list[str]:
    return [f"{' ' * (_LABEL_WIDTH + 2)}{line}".rstrip() for line in lines]


def row_items(rows: Sequence[AnswerRow]) -> list[str]:
    return [f"- **{row.label}:** {(code if row.is_code else escaped)(row.text)}" for row in rows]
