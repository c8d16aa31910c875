"""`matrix`: runs the planned cells, and stores them or checks them against the stored ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.commands.plan import Plan, check_unused, plan_matrix, shard_of
from fixedin.commands.request import check_repeat
from fixedin.lab.placement import as_reported
from fixedin.outcomes import Result, Verdict
from fixedin.reports.publish import publish
from fixedin.results.changes import Change, changes, updated
from fixedin.results.folder import output_folder, read_results
from fixedin.results.matrix import CaseInfo, Cell, ImageInfo, Results
from fixedin.running.context import Context


@dataclass(frozen=True)
class MatrixOptions:
    cases: Sequence[str] = ()
    images: Sequence[str] = ()
    check: bool = False
    out: Path | None = None
    repeat: int = 1
    shard: str | None = None


@dataclass(frozen=True)
class MatrixDone:
    results: Results  # the cells that were asked for
    changes: list[Change] | None  # under --check
    folder: Path


def matrix(context: Context, wanted: MatrixOptions) -> MatrixDone:
    folder = output_folder(wanted.out) or context.lab.results
    stored = read_results(folder)
    plan = plan_matrix(context, wanted.cases, wanted.images)
    locked = check_unused(context, plan)
    if wanted.shard is not None:
        plan = shard_of(plan, wanted.shard)
    fresh = _run(context, plan, check_repeat(wanted.repeat))
    fresh = replace(fresh, bisections=stored.bisections)
    if wanted.check:
        whole = not (wanted.cases or wanted.images or wanted.shard)
        return MatrixDone(fresh, changes(stored, fresh, whole), folder)
    context.catalog.commit([*locked, *plan.specs])
    names = context.lab.case_paths()
    publish(folder, lambda latest: updated(latest, fresh, names))
    return MatrixDone(fresh, None, folder)


def _run(context: Context, plan: Plan, repeat: int) -> Results:
    results = context.runs.run_all(list(plan.trials.values()), repeat)
    ran = dict(zip(plan.trials, results, strict=True))
    cells = []
    for key, planned in plan.cells.items():
        if isinstance(planned, str):
            cells.append(Cell(*key, Result(Verdict.NOT_APPLICABLE, planned)))
        else:
            cells.append(Cell(*key, ran[key], planned.digest))
    return Results(
        cases=tuple(CaseInfo.of(case, as_reported(case).digest) for case in plan.cases),
        images=tuple(map(ImageInfo.of, plan.images)),
        cells=tuple(cells),
    )
