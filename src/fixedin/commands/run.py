"""One cell: its verdict, or a shell in its container."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.model import Comparison, Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result, Verdict
from fixedin.probing.missing import lacks, try_adding
from fixedin.request.adjustments import Adjustments
from fixedin.request.project_case import unused_lock
from fixedin.request.request import Request, check_repeat, read_request
from fixedin.running.context import Context
from fixedin.running.jobs import command_of
from fixedin.running.runner import result_of
from fixedin.text import suggestion

Shell = Callable[[Trial, int, tuple[str, ...]], int]  # the step's number, and what runs instead

_SHELL = ("/bin/sh", "-c", "if [ -x /bin/bash ]; then exec /bin/bash; else exec /bin/sh; fi")


def run(
    context: Context, case: str | Path | None, changes: Adjustments, repeat: int
) -> tuple[Result, Comparison | None]:
    """Returns the verdict, and what was compared for it."""
    check_repeat(repeat)
    try:
        request = read_request(context, case, changes)
    except Unavailable as problem:  # the project, or a --with, does not build
        return result_of(problem), None
    if request.home and (note := unused_lock(request.home, request.asked[1])):
        context.monitor.warn(note)
    return _run(context, request, repeat), request.case.comparison


def _run(context: Context, request: Request, repeat: int) -> Result:
    if reason := request.why_not_applicable:
        return Result(Verdict.NOT_APPLICABLE, reason)
    trial = request.trial
    (result,) = context.runs.run_all([trial], repeat)
    has_others = request.requires or request.step_requires or request.additions
    is_changed = has_others or request.python or request.is_dated
    if request.image and not is_changed and not request.home and context.lab.owns(request.case):
        context.catalog.commit(trial.specs)
    return replace(result, notes=(*result.notes, *_advice(context, trial, result)))


def _advice(context: Context, trial: Trial, result: Result) -> list[str]:
    try:
        if tried := try_adding(context, trial, result, "It"):
            return [tried.note]
    except LabError as problem:  # the verdict stands without the advice
        return [f"It needs {lacks(result)}, and that could not be tried: {problem}"]
    if trial.reference and trial.reference.steps == trial.steps:
        return ["It was compared with itself. Name another release with --with or --reference."]
    if result.verdict is not Verdict.PASS:
        return []
    pinned = set(map(names.name_of, filter(names.pin_of, trial.steps[trial.focus].spec.requires)))
    day = result.steps[trial.focus].day
    is_dated_by_pins = pinned and not trial.steps[trial.focus].spec.as_of
    if is_dated_by_pins and result.versions.keys() - pinned - {"python"}:
        return [f"It passes with dependencies as of {day}. An install today may get newer ones."]
    return []


def open_shell(
    shell: Shell, monitor: Monitor, request: Request, script: str | None, command: str | None
) -> int:
    """A shell where a step would run, with the files of the steps before it."""
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    trial = request.trial
    scripts = [placed.step.script for placed in trial.steps]
    if script is not None and script not in scripts:
        advice = suggestion(script, scripts) or f" They are: {', '.join(scripts)}."
        raise BadInput(f"--step: '{script}' is not one of the steps.{advice}")
    number = trial.focus if script is None else scripts.index(script)
    if command is not None:
        return shell(trial, number, ("/bin/sh", "-c", command))
    step = trial.steps[number].step
    line = step.label if step.is_command else shlex.join(["python", *command_of(step)])
    monitor.note(f"to run the step: {line}")
    return shell(trial, number, _SHELL)
