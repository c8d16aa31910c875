"""The lines under a table that say why its cells fail. Cells that fail alike share one."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence

from fixedin.oracles.failures import propose_signature
from fixedin.outcomes import Verdict
from fixedin.reports.places import places, plain_columns
from fixedin.results.grids import Grid
from fixedin.results.matrix import CaseInfo, Cell, Results, RowInfo
from fixedin.text import one_line

_LONGEST_REASON = 200


def reasons_of_row(results: Results, case: CaseInfo, row: RowInfo) -> list[str]:
    columns = plain_columns(results, case, row.name)
    lines = []
    for cells in _failing_alike((cell for _, cell in columns), bool(row.signature)):
        where = f" in the row {row.name}" if row.name else ""
        if len(cells) < sum(cell.verdict is cells[0].verdict for _, cell in columns):
            images = {cell.image for cell in cells}
            own = [(image, cell) for image, cell in columns if image.name in images]
            where += f" on {places(own, columns)}"
        lines.append(_line(where, cells))
    return lines


def reasons_of_grid(grid: Grid) -> list[str]:
    cells = [cell for line in grid.down for cell in grid.line(line) if cell]
    lines = []
    for alike in _failing_alike(cells, has_signature=False):
        where = f" in {len(alike)} cells" if alike[1:] else ""
        lines.append(_line(where, alike, names_image=True))
    return lines


def short_reason(cell: Cell) -> str:
    return one_line(cell.result.reason, _LONGEST_REASON) if cell.verdict.failed else ""


def _failing_alike(cells: Iterable[Cell], has_signature: bool) -> list[list[Cell]]:
    groups: dict[Hashable, list[Cell]] = {}
    for cell in filter(short_reason, cells):
        is_the_bug = has_signature and cell.verdict is Verdict.BUG
        kind = None if is_the_bug else _less_what_varies(cell.result.reason)
        groups.setdefault((cell.verdict, kind), []).append(cell)
    return list(groups.values())


def _less_what_varies(reason: str) -> str:
    return re.sub(r"\d+", "", propose_signature(reason) or reason)


def _line(where: str, cells: Sequence[Cell], names_image: bool = False) -> str:
    """Where the messages differ, it quotes the last, and says whose that is."""
    last = cells[-1]
    is_shared = all(short_reason(cell) == short_reason(last) for cell in cells)
    source = "" if is_shared and not names_image else f" (as in {last.image})"
    return f"{last.verdict}{where}{source}: {short_reason(last)}"
