"""Grids: one a family, one letter a cell, in plain text or Markdown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fixedin.outcomes import Verdict
from fixedin.results.matrix import Cell, ImageInfo, Results

WIDTH = 100
_MAX_LABEL = 40
SYMBOLS = {
    Verdict.PASS: ".",
    Verdict.BUG: "B",
    Verdict.OTHER: "o",
    Verdict.FLAKY: "~",
    Verdict.UNAVAILABLE: "-",
    Verdict.ERROR: "!",
}
_MEANINGS = {Verdict.BUG: "the bug", Verdict.OTHER: "other failure", Verdict.ERROR: "lab error"}


@dataclass(frozen=True)
class Row:
    case: str
    workaround: str | None
    cells: list[Cell | None]


@dataclass(frozen=True)
class Grid:
    family: str | None
    images: list[ImageInfo]
    rows: list[Row]

    @property
    def title(self) -> str:
        return self.family or "pinned images"


def grids(results: Results) -> Iterator[Grid]:
    """Without the rows and columns in which nothing applies."""
    for family, columns in results.families.items():
        keys = [(case.name, row.name) for case in results.cases for row in case.rows]
        images = [image for image in columns if any(results.cell(*key, image.name) for key in keys)]
        rows = [Row(*key, [results.cell(*key, image.name) for image in images]) for key in keys]
        if images:
            yield Grid(family, images, [row for row in rows if any(row.cells)])


def legend(results: Results) -> list[tuple[str, str]]:
    present = {cell.verdict for cell in results.cells} | {Verdict.PASS, Verdict.BUG}
    return [(mark, _MEANINGS.get(v, v.value)) for v, mark in SYMBOLS.items() if v in present]


def labels(rows: list[Row]) -> list[str]:
    return [_label(row, above) for row, above in zip(rows, [None, *rows], strict=False)]


def _label(row: Row, above: Row | None) -> str:
    if row.workaround is None:
        return row.case
    under_its_case = above is not None and above.case == row.case
    return f"  + {row.workaround}" if under_its_case else f"{row.case} + {row.workaround}"


def as_text(grid: Grid, paint: Callable[[str, Verdict], str]) -> list[str]:
    """At most WIDTH wide; a long family continues in further blocks."""
    margin = max(len(_shortened(label)) for label in (grid.title, *labels(grid.rows)))
    # A version stands on two lines, 4 over 10, which keeps its column narrow.
    heads = [_head(image) for image in grid.images]
    widths = [max(2, len(top), len(bottom)) + 1 for top, bottom in heads]
    lines: list[str] = []
    for block in _blocks(widths, WIDTH - margin - 1):
        if lines:
            lines.append("")
        for name, part in (("", 0), (_shortened(grid.title), 1)):
            if part or grid.family:
                columns = "".join(heads[column][part].rjust(widths[column]) for column in block)
                lines.append(f"{name:{margin}} {columns}")
        rows = [row for row in grid.rows if any(row.cells[column] for column in block)]
        for name, row in zip(labels(rows), rows, strict=True):
            marks = (_mark(row.cells[column], widths[column], grid, paint) for column in block)
            lines.append(f"{_shortened(name, margin):{margin}} {''.join(marks)}".rstrip())
    return lines


def _head(image: ImageInfo) -> tuple[str, str]:
    if image.family is None:
        return "", " " + _shortened(image.name).rjust(len("unavailable"))
    start, dot, end = image.short.rpartition(".")
    return start + dot, end


def _mark(cell: Cell | None, width: int, grid: Grid, paint: Callable[[str, Verdict], str]) -> str:
    if cell is None:
        return " " * width
    text = SYMBOLS[cell.verdict] if grid.family else cell.verdict.value
    return " " * (width - len(text)) + paint(text, cell.verdict)


def _blocks(widths: list[int], room: int) -> Iterator[list[int]]:
    block: list[int] = []
    for number, width in enumerate(widths):
        if block and sum(widths[column] for column in block) + width > room:
            yield block
            block = []
        block.append(number)
    yield block


def _shortened(text: str, width: int = _MAX_LABEL) -> str:
    half = (width - 3) // 2
    return text if len(text) <= width else f"{text[:half]}...{text[half + 3 - width :]}"
