"""`matrix`: runs the planned cells, and stores them or checks them against the stored ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.commands.matrix.plan import (
    CellChoice,
    Plan,
    check_unused,
    current_files,
    plan_matrix,
    plan_notes,
    shard_of,
)
from fixedin.errors import LabError
from fixedin.outcomes import Result, Verdict
from fixedin.probing.missing import lacks, try_adding
from fixedin.reports.publish import publish
from fixedin.request.request import check_repeat
from fixedin.results.changes import (
    Change,
    changes,
    is_outdated,
    unchecked,
    updated,
    with_known_flakiness,
)
from fixedin.results.folder import output_folder, read_results
from fixedin.results.matrix import CaseInfo, Cell, ImageInfo, Results
from fixedin.running.context import Context
from fixedin.running.forecast import Forecast
from fixedin.text import shown


@dataclass(frozen=True)
class MatrixOptions(CellChoice):
    check: bool = False
    out: Path | None = None
    repeat: int = 1
    shard: str | None = None
    plan: bool = False


@dataclass(frozen=True)
class MatrixDone:
    results: Results  # the cells that were asked for
    changes: list[Change] | None  # under --check
    folder: Path | None  # None if nothing was written
    notes: list[str]
    checked_nothing: bool = False  # under --check, though there were verdicts to check
    could_not_write: bool = False


@dataclass(frozen=True)
class MatrixForecast:
    plan: Plan
    forecast: Forecast
    notes: list[str]


def matrix(context: Context, wanted: MatrixOptions) -> MatrixDone:
    folder = output_folder(wanted.out) or context.lab.results
    stored = read_results(folder)
    is_another_question = (
        wanted.as_of is not None and folder.resolve() == context.lab.results.resolve()
    )
    plan = plan_matrix(context, wanted)
    locked = check_unused(context, plan)
    notes = plan_notes(plan)
    if wanted.shard is not None:
        plan = shard_of(plan, wanted.shard)
    fresh = with_known_flakiness(stored, run_cells(context, plan, wanted.repeat))
    notes += what_is_missing(context, plan, fresh)
    fresh = replace(fresh, bisections=stored.bisections)
    if wanted.check:
        whole = not (wanted.cases or wanted.images or wanted.shard)
        note, checked_nothing = unchecked_note(stored, fresh)
        notes += [note] if note else []
        found = changes(stored, fresh, whole, plan.optional)
        return MatrixDone(fresh, found, folder, notes, checked_nothing)
    if is_another_question:
        notes.append(
            "Results with --as-of are not stored in results/. To keep them, add --out DIR."
        )
        return MatrixDone(fresh, None, None, notes)
    current = current_files(context.lab, plan)
    rest = (cell for cell in stored.cells if cell.verdict.observed and cell.key not in fresh.by_key)
    if dropped := [cell for cell in rest if is_outdated(cell, current)]:
        notes.append(
            f"{len(dropped)} stored verdicts were dropped, since their case or image has changed. "
            "A run with --all fills them in."
        )
    try:
        context.catalog.commit([*locked, *plan.specs] if wanted.as_of is None else [])
        publish(folder, lambda latest: updated(latest, fresh, current))
    except OSError as problem:
        place = shown(Path(problem.filename or folder).parent)
        notes.append(f"Nothing could be written to {place}: {problem.strerror}.")
        return MatrixDone(fresh, None, None, notes, could_not_write=True)
    return MatrixDone(fresh, None, folder, notes)


def forecast_matrix(context: Context, wanted: MatrixOptions) -> MatrixForecast:
    plan = plan_matrix(context, wanted)
    notes = plan_notes(plan)
    if wanted.shard is not None:
        plan = shard_of(plan, wanted.shard)
    return forecast_cells(context, plan, notes)


def forecast_cells(context: Context, plan: Plan, notes: Sequence[str] = ()) -> MatrixForecast:
    forecast = context.runs.forecast(list(plan.trials.values()))
    problems = (
        known.reason for known in forecast.known if known and known.verdict is Verdict.ERROR
    )
    if problem := next(problems, None):
        raise LabError(problem)  # the figures would leave those cells out
    return MatrixForecast(plan, forecast, [*forecast.notes, *notes])


def what_is_missing(context: Context, plan: Plan, results: Results) -> list[str]:
    """For each case whose cells ask for a package: whether it helps in the last of them."""
    lacking = {cell.case: cell for cell in results.cells if lacks(cell.result)}
    notes = []
    for cell in lacking.values():
        trial = plan.trials[cell.key]
        swept = next(image.swept for image in plan.images if image.name == cell.image)
        moving = [one.package for one in swept]
        if tried := try_adding(context, trial, cell.result, trial.label, moving):
            notes.append(tried.note)
    return notes


def unchecked_note(stored: Results, fresh: Results) -> tuple[str | None, bool]:
    """Counts the stored verdicts that were not checked. Also says whether that is all of them."""
    missed = unchecked(stored, fresh)
    if not missed:
        return None, False
    if any(cell.verdict.observed for cell in fresh.cells):
        return (
            f"{len(missed)} stored verdicts were not checked: their cells cannot run here.",
            False,
        )
    return f"Nothing was checked: none of {len(missed)} stored verdicts can be run here.", True


def run_cells(context: Context, plan: Plan, repeat: int) -> Results:
    results = context.runs.run_all(list(plan.trials.values()), check_repeat(repeat))
    ran = dict(zip(plan.trials, results, strict=True))
    cells = []
    for key, planned in plan.cells.items():
        if isinstance(planned, str):
            cells.append(Cell(*key, Result(Verdict.NOT_APPLICABLE, planned)))
        else:
            cells.append(Cell(*key, ran[key], planned.digest))
    return Results(
        cases=tuple(map(CaseInfo.of, plan.cases)),
        images=tuple(map(ImageInfo.of, plan.images)),
        cells=tuple(cells),
    )
