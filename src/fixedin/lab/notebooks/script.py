"""The one script that runs a notebook's cells in IPython."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_START = Path(__file__).with_name("shell.py")


@dataclass(frozen=True)
class CodeCell:
    number: int  # among all cells, from 1
    source: str
    may_fail: bool


def script_of_cells(cells: Sequence[CodeCell]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """Returns the script, and each cell's first line in it with the cell's number."""
    parts = [_START.read_text()]
    line = 1 + parts[0].count("\n")
    starts = []
    for cell in cells:
        starts.append((line, cell.number))
        option = ", may_fail=True" if cell.may_fail else ""
        parts.append(f"\n# cell {cell.number}\nrun_cell({_literal(cell.source)}{option})\n")
        line += parts[-1].count("\n")
    return "".join(parts), tuple(starts)


def _literal(source: str) -> str:
    """Keeps the source's lines, and where it can, its every character."""
    for quotes in ('"""', "'''"):
        if quotes not in source:
            return f"r{quotes}\n{source}\n{quotes}"
    escaped = source.replace("\\", "\\\\").replace('"', '\\"')
    return f'"""\n{escaped}\n"""'
