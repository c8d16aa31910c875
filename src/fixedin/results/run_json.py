"""The JSON of one result. Cells, probes and `run` all hold these keys."""

from __future__ import annotations

from fixedin.outcomes import Failure, Result, StepReport, Verdict
from fixedin.results.layout import Json, Layout

_STEP = Layout(StepReport, "step moved lock lock_file day versions status undated?")
_RESULT = Layout(
    Result, "verdict reason? cached? versions? steps? counts? where? notes? value?", steps=_STEP
)


def result_json(result: Result) -> Json:
    return _RESULT.write(result, verdict=result.verdict.value)


def run_json(result: Result) -> Json:
    failures = [failure_json(failure) for failure in result.failures]
    return {**result_json(result), "log": result.log, "failures": failures}


def failure_json(failure: Failure) -> Json:
    return {"line": failure.line, "signature": failure.signature}


def read_result(values: Json) -> Result:
    """Another program may have written it, so each value is converted to its field's type."""
    return Result(
        verdict=Verdict(values["verdict"]),
        reason=str(values.get("reason") or ""),
        versions=dict(values.get("versions") or {}),
        steps=tuple(map(_STEP.read, values.get("steps", []))),
        counts=dict(values.get("counts", {})),
        where=values.get("where"),
        notes=tuple(map(str, values.get("notes", ()))),
        value=None if values.get("value") is None else float(values["value"]),
    )
