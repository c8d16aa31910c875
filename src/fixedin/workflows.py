"""Questions joined to the results folder. The command line and the Python API both start here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fixedin.commands.bisect import BisectOptions, bisect
from fixedin.commands.matrix import check_unused, plan_matrix, run_matrix, shard_of
from fixedin.commands.request import Adjustments, check_repeat, read_request
from fixedin.errors import BadInput
from fixedin.lab.placement import as_reported
from fixedin.model import Result
from fixedin.reports.bisect_answer import bisect_markdown, distinct_failures
from fixedin.reports.publish import publish
from fixedin.results.bisection import Bisection
from fixedin.results.changes import Change, changes, updated, with_bisection
from fixedin.results.folder import (
    bisection_name,
    existing_results,
    json_lines,
    read_results,
)
from fixedin.results.matrix import Results
from fixedin.results.merging import Conflict, merged
from fixedin.running.workbench import Workbench
from fixedin.storage.cache import write_whole
from fixedin.text import shown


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

    @property
    def document(self) -> dict[str, Any]:
        if self.changes is None:
            return self.results.to_json()
        return self.results.to_json() | {"changes": [each.to_json() for each in self.changes]}


def run_document(result: Result) -> dict[str, Any]:
    return result.to_json() | {"log": result.log, "failures": list(map(vars, result.failures))}


def bisect_document(found: Bisection) -> dict[str, Any]:
    return found.to_json() | {"failures": [vars(each) for each, _ in distinct_failures(found)]}


def matrix_workflow(bench: Workbench, wanted: MatrixOptions) -> MatrixDone:
    folder = output_folder(wanted.out) or bench.lab.results
    stored = read_results(folder)
    bench.services.locks.writes_to_lab = not wanted.check
    plan = plan_matrix(bench, wanted.cases, wanted.images)
    check_unused(bench, plan)
    plan = shard_of(plan, wanted.shard) if wanted.shard is not None else plan
    fresh = run_matrix(bench, plan, check_repeat(wanted.repeat))
    fresh = replace(fresh, bisections=stored.bisections)
    if not wanted.check:
        names = bench.lab.case_paths()
        publish(folder, lambda latest: updated(latest, fresh, names))
    whole = not (wanted.cases or wanted.images or wanted.shard)
    return MatrixDone(fresh, changes(stored, fresh, whole) if wanted.check else None, folder)


def bisect_workflow(
    bench: Workbench,
    case: str | Path,
    adjustments: Adjustments,
    wanted: BisectOptions,
    out: Path | None,
) -> Bisection:
    """With no `out`, the answer for one of the lab's own cases is kept in its results."""
    out = output_folder(out)
    request = read_request(bench, case, adjustments)
    found = bisect(bench, request, wanted)
    if out is not None:
        write_whole(out / bisection_name(found, "json"), json_lines(found.to_json()))
        write_whole(out / bisection_name(found, "md"), bisect_markdown(found).encode())
        bench.monitor.note(f"wrote {shown(out / bisection_name(found, 'md'))}")
    elif (
        found.outcome != "not-reproduced"
        and bench.lab.owns(request.case)
        and found.digest == as_reported(bench.lab.case(case)).digest
    ):
        publish(bench.lab.results, lambda stored: with_bisection(stored, found))
    return found


def merge_workflow(sources: Sequence[Path], out: Path) -> tuple[Results, list[Conflict]]:
    output_folder(out)
    incoming = [(shown(source), existing_results(source)) for source in sources]
    conflicts: list[Conflict] = []

    def join(results: Results) -> Results:
        for source, other in incoming:
            results, found = merged(results, other, source)
            conflicts.extend(found)
        return results

    return publish(out, join), conflicts


def output_folder(out: Path | None) -> Path | None:
    if out is not None and any(each.is_file() for each in (out, *out.parents)):
        raise BadInput(f"--out: {shown(out)} is a file, or under one. Name a folder.")
    return out
