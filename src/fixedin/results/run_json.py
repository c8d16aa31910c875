"""The JSON of one result, key by key. Cells, probes and `run` all hold these keys."""

from __future__ import annotations

from typing import Any, TypedDict

from fixedin.outcomes import Failure, Result, StepReport, Verdict


class StepJson(TypedDict):
    step: str
    moved: bool
    lock: str
    lock_file: str
    day: str | None
    versions: dict[str, str]
    status: str | None
    undated: list[str]


class FailureJson(TypedDict):
    line: str
    signature: str


class ResultJson(TypedDict):
    verdict: str
    reason: str
    cached: bool
    versions: dict[str, str]
    steps: list[StepJson]
    counts: dict[str, int]
    where: str | None
    notes: list[str]
    value: float | None


class RunJson(ResultJson):
    log: str
    failures: list[FailureJson]


def result_json(result: Result) -> ResultJson:
    return {
        "verdict": result.verdict.value,
        "reason": result.reason,
        "cached": result.cached,
        "versions": result.versions,
        "steps": [_step_json(step) for step in result.steps],
        "counts": result.counts,
        "where": result.where,
        "notes": list(result.notes),
        "value": result.value,
    }


def run_json(result: Result) -> RunJson:
    failures = [failure_json(failure) for failure in result.failures]
    return {**result_json(result), "log": result.log, "failures": failures}


def failure_json(failure: Failure) -> FailureJson:
    return {"line": failure.line, "signature": failure.signature}


def read_result(values: dict[str, Any]) -> Result:
    return Result(
        verdict=Verdict(values["verdict"]),
        reason=str(values.get("reason") or ""),
        versions=dict(values.get("versions") or {}),
        steps=tuple(_read_step(step) for step in values.get("steps", [])),
        counts=dict(values.get("counts", {})),
        where=values.get("where"),
        notes=tuple(map(str, values.get("notes", ()))),
        value=None if values.get("value") is None else float(values["value"]),
    )


def _step_json(step: StepReport) -> StepJson:
    return {
        "step": step.step,
        "moved": step.moved,
        "lock": step.lock,
        "lock_file": step.lock_file,
        "day": step.day,
        "versions": step.versions,
        "status": step.status,
        "undated": list(step.undated),
    }


def _read_step(values: dict[str, Any]) -> StepReport:
    return StepReport(
        step=values["step"],
        moved=values["moved"],
        lock=values["lock"],
        lock_file=values["lock_file"],
        day=values["day"],
        versions=values["versions"],
        status=values["status"],
        undated=tuple(values.get("undated", ())),
    )
