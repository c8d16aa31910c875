"""The Python API. Each function returns the document that its command prints with `--json`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fixedin.commands import bisect as bisect_command
from fixedin.commands import matrix as matrix_command
from fixedin.commands.bisect import BisectOptions
from fixedin.commands.documents import bisect_document, matrix_document
from fixedin.commands.request import Adjustments, read_request
from fixedin.commands.run import run_once
from fixedin.envelope import enveloped
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.results.run_json import run_json
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench

Names = str | Sequence[str]


def run(
    case: str | Path,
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
) -> dict[str, Any]:
    """One verdict, as `fixedin run`. `requires` is its `--with`."""
    changes = Adjustments(
        workaround, image, _listed(requires), python, signature, timeout, bad_output=bad_output
    )
    with _workbench(lab, engine, None, rerun) as bench:
        result = run_once(bench.context, read_request(bench.context, case, changes), repeat)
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
) -> dict[str, Any]:
    """The cells that the globs choose, as `fixedin matrix`. Unless `check`, it writes results."""
    folder = None if out is None else Path(out)
    wanted = matrix_command.MatrixOptions(_listed(cases), _listed(images), check, folder, repeat)
    with _workbench(lab, engine, jobs, rerun) as bench:
        return _plain(bench, matrix_document(matrix_command.matrix(bench.context, wanted)))


def bisect(
    case: str | Path,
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
) -> dict[str, Any]:
    """The boundaries and the pin, as `fixedin bisect`."""
    changes = Adjustments(
        workaround, image, _listed(requires), python, signature, timeout, bad_output=bad_output
    )
    wanted = BisectOptions(package, range, bad, all, repeat)
    folder = None if out is None else Path(out)
    with _workbench(lab, engine, jobs, rerun) as bench:
        request = read_request(bench.context, case, changes, package)
        found = bisect_command.bisect(bench.context, request, wanted, folder)
    return _plain(bench, bisect_document(found))


def _workbench(
    lab: str | Path | None, engine: str | None, jobs: int | None, rerun: bool
) -> Workbench:
    return Workbench(Lab.at(lab), Options(engine, jobs, rerun), Monitor())


def _listed(value: Names) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _plain(bench: Workbench, document: Mapping[str, object]) -> dict[str, Any]:
    """Lists for tuples, and nothing shared with the lab's own objects."""
    return dict(json.loads(json.dumps(enveloped(document, bench.monitor.warnings))))
