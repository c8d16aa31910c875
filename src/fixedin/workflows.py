"""Questions joined to the results folder. The command line and the Python API both start here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.core.changes import Change, changes, updated
from fixedin.core.results import Results
from fixedin.core.text import shown
from fixedin.errors import BadInput
from fixedin.questions.asking import check_repeat
from fixedin.questions.matrix import plan_matrix, run_matrix
from fixedin.reports.folder import read_results, update_results
from fixedin.running.workbench import Workbench


@dataclass(frozen=True)
class MatrixRequest:
    cases: Sequence[str] = ()
    images: Sequence[str] = ()
    check: bool = False
    out: Path | None = None
    repeat: int = 1


@dataclass(frozen=True)
class MatrixDone:
    results: Results  # the cells that were asked for
    changes: list[Change]
    folder: Path


def matrix_workflow(bench: Workbench, request: MatrixRequest) -> MatrixDone:
    folder = output_folder(request.out) or bench.lab.results
    stored = read_results(folder)
    bench.services.locks.writes_to_lab = not request.check
    plan = plan_matrix(bench, request.cases, request.images)
    fresh = run_matrix(bench, plan, check_repeat(request.repeat))
    fresh = replace(fresh, bisections=stored.bisections)
    if not request.check:
        names = bench.lab.case_paths()
        update_results(folder, lambda latest: updated(latest, fresh, names))
    whole = not (request.cases or request.images)
    return MatrixDone(fresh, changes(stored, fresh, whole), folder)


def output_folder(out: Path | None) -> Path | None:
    if out is not None and any(each.is_file() for each in (out, *out.parents)):
        raise BadInput(f"--out: {shown(out)} is a file, or under one. Name a folder.")
    return out
