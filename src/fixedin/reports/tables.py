"""A case's tables, for any format: only its own columns, with runs of equal ones folded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from packaging.version import Version

from fixedin import names
from fixedin.outcomes import Verdict
from fixedin.reports.model_lines import reason_lines, reason_of
from fixedin.reports.reasons import reasons_of_grid, reasons_of_row
from fixedin.reports.rules import rules
from fixedin.results.grids import Grid, grids
from fixedin.results.histories import histories
from fixedin.results.knowledge import Knowledge
from fixedin.results.matrix import CaseInfo, Cell, Coordinate, ImageInfo, Results

T = TypeVar("T")

_NOT_INSTALLED = "-"


@dataclass(frozen=True)
class Heading:
    package: str  # empty for a pinned image
    first: str
    last: str | None  # where several columns are folded
    subjects: tuple[str, ...]

    @property
    def text(self) -> str:
        return f"{self.package} {_span(self.first, self.last)}".strip()


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[Cell | None]  # the newest of those that are folded together stands for them


@dataclass(frozen=True)
class ResultTable:
    headings: list[Heading]
    rows: list[Row]
    down: str = ""  # in a grid, the package whose releases are the rows
    caption: Sequence[str] = ()
    has_reasons: bool = False  # its caption gives each cell's
    reasons: Sequence[str] = ()  # of the cells that fail, where the caption does not
    has_checks: bool = False

    def word(self, cell: Cell) -> str:
        """A grid can have many pairs that do not install, and they are not its news."""
        is_quiet = self.down and cell.verdict is Verdict.UNAVAILABLE
        return _NOT_INSTALLED if is_quiet else cell.verdict.value

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells if cell]


def tables(results: Results, case: CaseInfo, folded: bool = True) -> list[ResultTable]:
    """One for the case's families and pinned images together, then one for each grid."""
    found = [_of_columns(results, case, folded)]
    found += [_of_grid(grid, folded) for grid in grids(results, case)]
    return [table for table in found if table.rows]


def legend(shown: Sequence[ResultTable]) -> list[str]:
    """Only what these tables need explained."""
    cells = [(table, cell) for table in shown for cell in table.cells]
    lines = []
    if any(cell.verdict is Verdict.OTHER and not table.has_reasons for table, cell in cells):
        lines.append("other: it failed, but not with the bug's signature.")
    if any(table.has_checks for table in shown):
        lines.append("check: the row tests something about the bug. It is not a workaround.")
    if any(table.word(cell) == _NOT_INSTALLED for table, cell in cells):
        lines.append(
            f"{_NOT_INSTALLED}: the pair cannot be installed or run here. That is not a failure."
        )
    if any(heading.last for table in shown for heading in table.headings):
        lines.append("A range stands for the columns that ran in it, not for every release.")
    return lines


def _of_columns(results: Results, case: CaseInfo, folded: bool) -> ResultTable:
    known = {names.library(past.known.package): past.known for past in histories(results, case)}

    def column(image: ImageInfo) -> list[Cell | None]:
        return [results.cell(case.name, row.name, image.name) for row in case.rows]

    def are_alike(before: ImageInfo, after: ImageInfo) -> bool:
        if not folded or not after.package or after.after_gap:
            return False
        if _verdicts(column(before)) != _verdicts(column(after)):
            return False
        own = column(after)[0]
        if case.has_a_model and _reason(column(before)[0]) != _reason(own):
            return False
        history = known.get(names.library(after.package))
        return not (own and history and _differs_between(history, before, after, own.verdict))

    headings = []
    columns = []
    for images in results.families.values():
        for run in _runs([image for image in images if not image.pair], are_alike):
            first, last = run[0], run[-1]
            if any(column(last)):
                package = first.spoken
                end = last.version if len(run) > 1 else None
                headings.append(Heading(package, first.version or first.name, end, first.subjects))
                columns.append(column(last))
    rows = []
    reasons = []
    has_checks = False
    for number, row in enumerate(case.rows):
        cells = [own[number] for own in columns]
        if any(cells):
            rows.append(Row(row.label, cells))
            has_checks |= row.is_a_check
        if row.name or not case.has_a_model:
            reasons += reasons_of_row(results, case, row)
    caption = [*_meaning(case), *(reason_lines(results, case) if case.has_a_model else ())]
    return ResultTable(headings, rows, "", caption, case.has_a_model, reasons, has_checks)


def _reason(cell: Cell | None) -> str:
    return reason_of(cell) if cell else ""


def _meaning(case: CaseInfo) -> list[str]:
    comparison = case.comparison
    if comparison is None:
        return []
    if not comparison.is_measured:
        return ["bug: its output differs from the output of the reference"]
    return [f"bug: it takes at least {comparison.factor:g} times the reference's {comparison.kind}"]


def _differs_between(
    known: Knowledge, before: ImageInfo, after: ImageInfo, verdict: Verdict
) -> bool:
    """Whether a release between two columns was seen to give another verdict, as by a bisect."""
    low, high = Version(before.version or "0"), Version(after.version or "0")
    if known.comparison:
        return any(low < Version(boundary.after) <= high for boundary in known.boundaries)
    others = {
        version
        for version, result in known.results.items()
        if result.verdict.observed and result.verdict is not verdict
    }
    if verdict is Verdict.PASS:
        others |= known.also_failing
    return any(low < Version(version) < high for version in others)


def _of_grid(grid: Grid, folded: bool) -> ResultTable:
    across = _runs_of_lines(grid.turned, folded)
    subjects = tuple(names.library(side.package) for side in (grid.down[0], grid.across[0]))
    headings = [Heading(run[0].spoken, *_ends(run), subjects) for run in across]
    rows = []
    for run in _runs_of_lines(grid, folded):
        cells = [grid.cells.get((run[-1], other[-1])) for other in across]
        rows.append(Row(_span(*_ends(run)), cells))
    start = f"with {grid.workaround}, " if grid.workaround else ""
    caption = [start + rule for rule in rules(grid)]
    return ResultTable(headings, rows, grid.down[0].spoken, caption, reasons=reasons_of_grid(grid))


def _runs_of_lines(grid: Grid, folded: bool) -> list[list[Coordinate]]:
    def are_alike(before: Coordinate, after: Coordinate) -> bool:
        are_equal = _verdicts(grid.line(before)) == _verdicts(grid.line(after))
        return folded and are_equal and not after.after_gap

    return [run for run in _runs(grid.down, are_alike) if any(grid.line(run[0]))]


def _runs(items: Sequence[T], are_alike: Callable[[T, T], bool]) -> list[list[T]]:
    runs: list[list[T]] = []
    for item in items:
        if runs and are_alike(runs[-1][-1], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _verdicts(cells: list[Cell | None]) -> list[Verdict | None]:
    return [cell.verdict if cell else None for cell in cells]


def _ends(run: list[Coordinate]) -> tuple[str, str | None]:
    return run[0].version, run[-1].version if len(run) > 1 else None


def _span(first: str, last: str | None) -> str:
    return f"{first} to {last}" if last else first
