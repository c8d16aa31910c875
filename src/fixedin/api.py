"""The Python API. Each function returns the document that its command prints with `--json`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from fixedin.authoring import inspection
from fixedin.authoring.asking_why import ask_why, write_answer
from fixedin.commands import bisect as bisect_command
from fixedin.commands import blame as blame_command
from fixedin.commands import explain as explain_command
from fixedin.commands import run as run_command
from fixedin.commands.adjustments import Adjustments, Names, as_strings, from_keywords
from fixedin.commands.bisect import BisectOptions
from fixedin.commands.documents import (
    bisect_document,
    blame_document,
    matrix_document,
    plan_document,
)
from fixedin.commands.explain import ExplainOptions
from fixedin.commands.matrix import MatrixForecast, MatrixOptions
from fixedin.commands.matrix_choice import OneCase, answer_matrix
from fixedin.commands.request import read_request
from fixedin.commands.why import WhyOptions
from fixedin.envelope import enveloped
from fixedin.errors import BadInput
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.reports.why_answer import why_markdown
from fixedin.results.explanation import explanation_json
from fixedin.results.folder import output_folder
from fixedin.results.run_json import run_json
from fixedin.results.why import Why, why_json
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench


def run(
    case: str | Path | None = None,
    *,
    lab: str | Path | None = None,
    workaround: str | None = None,
    image: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    timeout: float | None = None,
    repeat: int = 1,
    engine: str | None = None,
    rerun: bool = False,
    bad_output: str | None = None,
    torch: str | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    reference: Names = (),
    command: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """One verdict, as `fixedin run`. `requires` is its `--with`."""
    changes = from_keywords(locals())
    with _workbench(lab, engine, None, rerun, torch) as bench:
        result, _ = run_command.run(bench.context, case, changes, repeat)
    return _plain(bench, run_json(result))


def matrix(
    *,
    lab: str | Path | None = None,
    cases: Names = (),
    images: Names = (),
    check: bool = False,
    out: str | Path | None = None,
    repeat: int = 1,
    engine: str | None = None,
    jobs: int | None = None,
    rerun: bool = False,
    all: bool = False,
    plan: bool = False,
    torch: str | None = None,
    case: str | Path | None = None,
    sweep: Names = (),
    workaround: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    bad_output: str | None = None,
    timeout: float | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    reference: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """The lab's cells that the globs choose, or `case` over `sweep`, as `fixedin matrix`."""
    folder = None if out is None else Path(out)
    wanted = MatrixOptions(
        as_strings(cases),
        as_strings(images),
        check,
        folder,
        repeat,
        all=all,
        plan=plan,
        as_of=None if as_of is None else str(as_of),
    )
    changes = from_keywords(locals())
    if case is None and (sweep or changes != Adjustments(as_of=wanted.as_of)):
        raise BadInput("matrix(): `sweep`, and what changes a case, need `case`.")
    if case is not None and (cases or images or check or all):
        raise BadInput("matrix(): `cases`, `images`, `check` and `all` are for a lab, not `case`.")
    one = None if case is None else OneCase(case, as_strings(sweep), changes)
    with _workbench(lab, engine, jobs, rerun, torch, plan) as bench:
        done = answer_matrix(bench.context, wanted, one)
    if isinstance(done, MatrixForecast):
        return _plain(bench, plan_document(done))
    return _plain(bench, matrix_document(done))


def bisect(
    case: str | Path | None,
    package: str,
    *,
    lab: str | Path | None = None,
    range: str | None = None,
    bad: str | None = None,
    all: bool = False,
    out: str | Path | None = None,
    workaround: str | None = None,
    image: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    timeout: float | None = None,
    repeat: int = 1,
    engine: str | None = None,
    jobs: int | None = None,
    rerun: bool = False,
    bad_output: str | None = None,
    torch: str | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    command: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """The boundaries and the pin, as `fixedin bisect`."""
    changes = from_keywords(locals())
    wanted = BisectOptions(package, range, bad, all, repeat)
    folder = None if out is None else Path(out)
    with _workbench(lab, engine, jobs, rerun, torch) as bench:
        request = read_request(bench.context, case, changes, package)
        found = bisect_command.bisect(bench.context, request, wanted, folder)
    return _plain(bench, bisect_document(found))


def blame(
    case: str | Path | None = None,
    *,
    good: str | Path | date,
    bad: str | Path | date,
    lab: str | Path | None = None,
    workaround: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    bad_output: str | None = None,
    timeout: float | None = None,
    engine: str | None = None,
    jobs: int | None = None,
    rerun: bool = False,
    torch: str | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    command: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """The cause, its release and the pins, as `fixedin blame`."""
    changes = from_keywords(locals())
    with _workbench(lab, engine, jobs, rerun, torch) as bench:
        request = read_request(bench.context, case, changes)
        found = blame_command.blame(bench.context, request, str(good), str(bad))
    return _plain(bench, blame_document(found))


def explain(
    case: str | Path | None,
    package: str,
    *,
    lab: str | Path | None = None,
    range: str | None = None,
    bad: str | None = None,
    between: Sequence[str] | None = None,
    repo: str | Path | None = None,
    build: bool = False,
    out: str | Path | None = None,
    workaround: str | None = None,
    image: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    timeout: float | None = None,
    engine: str | None = None,
    jobs: int | None = None,
    rerun: bool = False,
    bad_output: str | None = None,
    torch: str | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    command: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """The lines and the commit of each boundary, as `fixedin explain`."""
    changes = from_keywords(locals())
    wanted = ExplainOptions(package, between, range, bad, repo, build)
    folder = None if out is None else Path(out)
    with _workbench(lab, engine, jobs, rerun, torch) as bench:
        request = read_request(bench.context, case, changes, package)
        found = explain_command.explain(bench.context, request, wanted, folder)
    return _plain(bench, explanation_json(found))


def why(
    case: str | Path | None = None,
    *,
    bad: str | Path | date | None = None,
    yes: bool = False,
    repo: str | Path | None = None,
    build: bool = False,
    out: str | Path | None = None,
    lab: str | Path | None = None,
    engine: str | None = None,
    jobs: int | None = None,
    rerun: bool = False,
    torch: str | None = None,
    workaround: str | None = None,
    requires: Names = (),
    python: str | None = None,
    signature: str | None = None,
    bad_output: str | None = None,
    timeout: float | None = None,
    as_of: str | date | None = None,
    compare: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    factor: float | None = None,
    command: Names = (),
    project: str | Path | None = None,
    extras: Names = (),
    groups: Names = (),
    requirements: Names = (),
    env: Names = (),
    hf: Names = (),
    files: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """What broke it, what fixed it and the pin, as `fixedin why`. A report needs `yes`."""
    changes = from_keywords(locals())
    wanted = WhyOptions(None if bad is None else str(bad), repo, build)
    found = Why()
    output_folder(None if out is None else Path(out))
    with _workbench(lab, engine, jobs, rerun, torch) as bench:
        ask_why(bench.context, case, changes, wanted, partial(_consent, yes=yes), found)
        if out is not None:
            write_answer(found, Path(out), with_json=True)
    return _plain(bench, why_json(found, why_markdown(found)))


def inspect(file: str | Path, *, python: str | None = None) -> dict[str, Any]:
    """What the lab reads in a file, as `fixedin inspect`."""
    with _workbench(None, None, None, False, None) as bench:
        return _plain(bench, inspection.inspect(Path(file), python, bench.context.catalog))


def _consent(what_would_run: str, yes: bool) -> None:
    if not yes:
        raise BadInput(f"{what_would_run}\nNothing was run. Read it, then pass yes=True.")


def _workbench(
    lab: str | Path | None,
    engine: str | None,
    jobs: int | None,
    rerun: bool,
    torch: str | None,
    plan: bool = False,
) -> Workbench:
    return Workbench(Lab.at(lab), Options(engine, jobs, rerun, torch=torch, plan=plan), Monitor())


def _plain(bench: Workbench, document: Mapping[str, object]) -> dict[str, Any]:
    """Lists for tuples, and nothing shared with the lab's own objects."""
    return dict(json.loads(json.dumps(enveloped(document, bench.monitor.warnings))))
