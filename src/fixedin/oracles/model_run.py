"""The oracle for a model's steps, which say in their own words how far they got."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

from fixedin.model import Step
from fixedin.models.guest import lines
from fixedin.oracles.any_failure import AnyFailure
from fixedin.oracles.failures import describe, scrubbed
from fixedin.oracles.patterns import escape_signature
from fixedin.oracles.protocol import Judgement
from fixedin.oracles.signature import other_failure
from fixedin.outcomes import Failure, FailureKind, Outcome, Stop, Verdict
from fixedin.text import one_line

_LONGEST_REASON = 400
AT_FAULT = "the model or its inputs are at fault"
BUGS = (lines.REFUSED, lines.CANNOT_LOAD, lines.FAILS, lines.WRONG)
_ONLY_DIFFERS = (
    "A release is called wrong only against two implementations that agree. "
    "To say which values are right, give --input and --expected."
)


class ModelStage(IntEnum):
    LOADING = 1
    RUNNING = 2
    COMPARING = 3


_STAGES = {
    lines.LOADING: ModelStage.LOADING,
    lines.RUNNING: ModelStage.RUNNING,
    lines.COMPARING: ModelStage.COMPARING,
}


@dataclass(frozen=True)
class ModelFailure:
    stage: ModelStage
    line: str
    fault: str | None  # why any runtime may fail there


def said(output: str, start: str) -> list[str]:
    """Returns the rest of each line that starts so."""
    return [line.removeprefix(start) for line in output.split("\n") if line.startswith(start)]


def without_stages(output: str) -> str:
    marks = (*_STAGES, lines.SAMPLE)
    return "\n".join(line for line in output.split("\n") if not line.startswith(marks))


def model_failure(outcome: Outcome) -> ModelFailure | None:
    """Returns None unless a runtime failed on the model, or crashed."""
    stage, fault, ending = None, None, None
    for line in outcome.output.split("\n"):
        if line in _STAGES:
            stage, fault = _STAGES[line], None
        elif line.startswith(lines.IF_IT_FAILS):
            fault = line.removeprefix(lines.IF_IT_FAILS)
        elif line.startswith(BUGS):
            ending = one_line(scrubbed(line), _LONGEST_REASON)
    if stage is None or (ending is None and outcome.exit_code == 1):
        return None
    if ending and ending.startswith(lines.CANNOT_LOAD):
        stage = ModelStage.LOADING
    when = "loaded" if stage is ModelStage.LOADING else "run"
    return ModelFailure(stage, ending or f"crashes when {when}: {outcome.status}", fault)


@dataclass(frozen=True)
class ModelRun:
    counts_failures: bool  # as the bug; not so where something is compared

    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code == 0:
            unchecked = said(outcome.output, lines.UNCHECKED)
            notes = [one_line(note, 1000) for note in said(outcome.output, lines.NOTE)]
            return Judgement(Verdict.PASS, one_line("".join(unchecked[-1:])), tuple(notes))
        if not step.runs_a_model:
            return _of_the_reference(step, outcome)
        if outcome.stop not in (None, Stop.SIGNAL):
            return AnyFailure().judge(step, outcome)  # it met a limit of the lab
        for reason in said(outcome.output, lines.NOT_TRIED):
            return Judgement(Verdict.UNAVAILABLE, one_line(reason, _LONGEST_REASON))
        for text in said(outcome.output, lines.DIFFERS):
            reason = one_line(lines.DIFFERS + text, _LONGEST_REASON)
            return Judgement(Verdict.OTHER, reason, (_ONLY_DIFFERS,), FailureKind.MODEL)
        failure = model_failure(outcome)
        if failure is None:  # it did not get to the model, as when an import fails
            return replace(AnyFailure().judge(step, outcome), verdict=Verdict.OTHER)
        if failure.fault and not failure.line.startswith(lines.REFUSED):
            reason = one_line(f"{AT_FAULT}: {failure.fault}", 2 * _LONGEST_REASON)
            return Judgement(Verdict.OTHER, reason, excuse=FailureKind.MODEL)
        if not self.counts_failures:
            return Judgement(Verdict.OTHER, failure.line)
        return Judgement(Verdict.BUG, failure.line, failure=_with_a_signature(failure, outcome))


def _of_the_reference(step: Step, outcome: Outcome) -> Judgement:
    assert step.model
    for problem in said(outcome.output, lines.BAD_INPUT):
        place = "" if problem.startswith("--") else f"{step.model.file}: "
        return Judgement(Verdict.OTHER, one_line(place + problem, 1000), excuse=FailureKind.MODEL)
    judgement = other_failure(step, outcome)
    reason = f"in {step.script}: {judgement.reason}"
    return replace(judgement, reason=reason, excuse=FailureKind.MODEL)


def _with_a_signature(failure: ModelFailure, outcome: Outcome) -> Failure | None:
    """How far the values are off differs between releases that have one bug."""
    if failure.line.startswith(lines.WRONG):
        return Failure(failure.line, escape_signature(lines.WRONG.strip()))
    found = describe(outcome)
    return found and replace(found, line=failure.line)
