"""A table as lines of text. One that is too wide continues in further blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from fixedin.outcomes import Verdict
from fixedin.reports.tables import ResultTable

Paint = Callable[[str, Verdict], str]

_INDENT = "  "
_GAP = "  "
_MAX_TEXT = 36  # of a label or a heading, so that one of each fits in 80 columns


def table_lines(table: ResultTable, width: int, paint: Paint) -> list[str]:
    labels = [table.down, *(row.label for row in table.rows)]
    margin = max(len(_shortened(label)) for label in labels)
    lines: list[str] = []
    for block in _blocks(table, width - len(_INDENT) - margin):
        if lines:
            lines.append("")
        lines += _block_lines(table, block, margin, paint)
    return lines


def _block_lines(table: ResultTable, block: list[int], margin: int, paint: Paint) -> list[str]:
    widths = [_width(table, column, block[0]) for column in block]
    headings = [_heading(table, column, block[0]) for column in block]
    lines = []
    for level, label in enumerate(["", table.down, ""]):
        texts = [heading[level].ljust(size) for heading, size in zip(headings, widths, strict=True)]
        lines.append([_shortened(label).ljust(margin), *texts])
    for row in table.rows:
        if not any(row.cells[column] for column in block):
            continue
        lines.append([_shortened(row.label).ljust(margin)])
        for column, size in zip(block, widths, strict=True):
            cell = row.cells[column]
            word = table.word(cell) if cell else ""
            lines[-1].append((paint(word, cell.verdict) if cell else "") + " " * (size - len(word)))
    joined = (_GAP.join(line).rstrip() for line in lines)
    return [_INDENT + line for line in joined if line]


def _blocks(table: ResultTable, room: int) -> Iterator[list[int]]:
    block: list[int] = []
    for column in range(len(table.headings)):
        wider = [*block, column]
        if block and sum(len(_GAP) + _width(table, other, block[0]) for other in wider) > room:
            yield block
            wider = [column]
        block = wider
    yield block


def _heading(table: ResultTable, column: int, block_start: int) -> tuple[str, str, str]:
    """Its three lines. A package is named over its first column in the block."""
    heading = table.headings[column]
    is_first = column == block_start or table.headings[column - 1].package != heading.package
    package = _shortened(heading.package) if is_first else ""
    return package, _shortened(heading.first), f"to {heading.last}" if heading.last else ""


def _width(table: ResultTable, column: int, block_start: int) -> int:
    cells = (row.cells[column] for row in table.rows)
    words = [table.word(cell) for cell in cells if cell]
    return max(map(len, [*_heading(table, column, block_start), *words]))


def _shortened(text: str) -> str:
    half = (_MAX_TEXT - 3) // 2
    return text if len(text) <= _MAX_TEXT else f"{text[:half]}...{text[-half:]}"
