"""The matrix as Markdown."""

from __future__ import annotations

import re
from urllib.parse import quote

from fixedin.reports.answers import answer
from fixedin.reports.grid import SYMBOLS, Grid, grids, labels, legend
from fixedin.results.matrix import Cell, Results
from fixedin.results.notes import matrix_notes
from fixedin.text import one_line

# Only what could be read as markup, so that the source stays readable: x86_64, <=2, a && b.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|^>|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = [(re.compile(r"&(?=[#\w])"), "&amp;"), (re.compile(r"<(?![=\d ])"), "&lt;")]


def escaped(text: str) -> str:
    """Text that stays text, in a paragraph or in a table."""
    line = one_line(text, 2000)
    for pattern, entity in _ENTITIES:
        line = pattern.sub(entity, line)
    return _MARKUP.sub(r"\\\g<0>", line)


def code(text: str) -> str:
    """Text as a code span, outside a table."""
    line = one_line(text, 2000)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def link(text: str, target: str) -> str:
    return f"[{text}]({quote(target, safe='/:?#=&%+')})"


def matrix_markdown(results: Results) -> str:
    lines = ["# Which version fixed it", ""]
    for case in results.cases:
        title = "" if case.title == case.name else escaped(case.title)
        source = link(title or "report", case.issue) if case.issue else title
        about = f" ({source})" if source else ""
        lines.append(f"- **{escaped(case.name)}**: {escaped(answer(results, case))}{about}")
    marks = ", ".join(f"`{mark}` {meaning}" for mark, meaning in legend(results))
    lines += ["", f"{marks}. A failing cell links to its log. `+` marks a workaround."]
    for grid in grids(results):
        lines += ["", f"## {escaped(grid.title)}", "", *_table(grid)]
    if notes := matrix_notes(results):
        lines += ["", "## Notes", "", *(f"- {escaped(note)}" for note in notes)]
    rows = [(case, row) for case in results.cases for row in case.rows if row.name and row.about]
    if rows:
        lines += ["", "## Workarounds", ""]
        lines += [f"- {escaped(f'{c.name} + {row.name}: {row.about}')}" for c, row in rows]
    return "\n".join(lines) + "\n"


def _table(grid: Grid) -> list[str]:
    lines = [
        ["", *(escaped(image.short) for image in grid.images)],
        [":--", *[":-:"] * len(grid.images)],
    ]
    for label, row in zip(labels(grid.rows), grid.rows, strict=True):
        lines.append([escaped(label), *(_mark(cell, grid) for cell in row.cells)])
    return ["|" + "|".join(line) + "|" for line in lines]


def _mark(cell: Cell | None, grid: Grid) -> str:
    if cell is None:
        return " "
    text = escaped(SYMBOLS[cell.verdict] if grid.family else cell.verdict.value)
    return link(text, cell.log_file) if cell.log_file else text
