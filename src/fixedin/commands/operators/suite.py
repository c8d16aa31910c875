"""The standard's operator tests, a trial of one of them, and what its result means."""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fixedin.errors import LabError, Unavailable
from fixedin.lab.model_steps import model_steps, operator_tests_step, small_model_step
from fixedin.lab.placement import as_reported
from fixedin.model import Asset, Case, Limits, Trial
from fixedin.models.guest import lines
from fixedin.models.tasks import GivenWithModel
from fixedin.oracles.model_run import said
from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.results.operators import OpResult
from fixedin.running.live import LocalSteps

_SOURCE = Path("--sweep")  # what a message names, where it would name a case's file
_TO_WRITE_THEM = Limits(timeout=900)
_FOR_ONE_TEST = Limits(timeout=20)  # most take milliseconds
_FAILURES = {  # by how the reason starts; any other is a crash
    lines.REFUSED: OpResult.REFUSED,
    lines.CANNOT_LOAD: OpResult.ERROR,
    lines.FAILS: OpResult.ERROR,
    lines.WRONG: OpResult.WRONG,
}


class OperatorSuite:
    def __init__(self, asset: Asset, archive: zipfile.ZipFile) -> None:
        self.asset = asset
        self._archive = archive
        listed = json.loads(archive.read(lines.LIST_OF_TESTS))
        self.operators: dict[str, str] = {test["name"]: test["op"] for test in listed}
        self.runnable = {test["name"] for test in listed if test["has_numpy_types"]}

    def trial(self, test: str, package: str, version: str) -> Trial:
        """It runs in a fresh container, as any other model does."""
        files = []
        for name in lines.SMALL_FILES:
            content = self._archive.read(f"{test}/{name}")
            digest = hashlib.sha256(content).hexdigest()
            files.append(Asset(name, digest, source=_SOURCE, content=content))
        pin = f"{package}=={version}"
        _, run = model_steps(lines.SMALL_MODEL, _SOURCE, (), GivenWithModel(), [pin])
        steps = (small_model_step(run, files),)
        trial = as_reported(Case(test, test, _SOURCE, steps, limits=_FOR_ONE_TEST))
        return replace(trial, label=f"{test} on {package} {version}")


@contextmanager
def operator_suite(local: LocalSteps) -> Iterator[OperatorSuite]:
    """The pinned onnx writes the tests once, and the cache keeps them."""
    step = operator_tests_step(_SOURCE)
    case = Case("onnx", "onnx", _SOURCE, (step,), limits=_TO_WRITE_THEM)
    try:
        (asset,) = local.left_by(as_reported(case), 1)
    except Unavailable as problem:
        raise LabError(f"The operator tests could not be made: {problem}") from None
    with zipfile.ZipFile(local.copy_of(asset)) as archive:
        yield OperatorSuite(asset, archive)


def op_result(result: Result) -> OpResult:
    """The same for a live container's result and a fresh one's."""
    if result.verdict is Verdict.PASS:
        return OpResult.UNCHECKED if result.reason else OpResult.PASS
    if result.verdict is Verdict.FLAKY:
        return OpResult.FLAKY
    # A release that does not load the model fails whatever the inputs are.
    if said(result.log, lines.NOT_ITS_TYPE) and not result.reason.startswith(lines.CANNOT_LOAD):
        return OpResult.UNTRIED
    if result.verdict is Verdict.BUG:
        kinds = (kind for start, kind in _FAILURES.items() if result.reason.startswith(start))
        return next(kinds, OpResult.CRASH)
    return OpResult.HANG if result.excuse is FailureKind.LIMIT else OpResult.UNTRIED
