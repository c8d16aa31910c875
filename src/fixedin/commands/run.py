"""One cell: its verdict, or a shell in its container."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from fixedin import names
from fixedin.commands.request import Request, check_repeat
from fixedin.errors import BadInput
from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.oracles.failures import missing_requirement
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.running.steps import command_of
from fixedin.text import shell_word, suggestion

Shell = Callable[[Trial, int, tuple[str, ...]], int]  # the step's number, and what runs instead

_SHELL = ("/bin/sh", "-c", "if [ -x /bin/bash ]; then exec /bin/bash; else exec /bin/sh; fi")


def run_once(context: Context, request: Request, repeat: int) -> Result:
    if reason := request.why_not_applicable:
        return Result(Verdict.NOT_APPLICABLE, reason)
    trial = request.trial
    (result,) = context.runs.run_all([trial], check_repeat(repeat))
    is_cell = request.image and not request.requires and not request.python
    if is_cell and context.lab.owns(request.case):
        context.catalog.commit([placed.spec for placed in trial.steps])
    return replace(result, notes=(*result.notes, *_advice(trial, result)))


def _advice(trial: Trial, result: Result) -> list[str]:
    if result.verdict is Verdict.OTHER:
        missing = missing_requirement(result.reason, result.versions)
        return (
            [f"It needs what nothing installs. Try --with {shell_word(missing)}."]
            if missing
            else []
        )
    if result.verdict is not Verdict.PASS:
        return []
    pinned = set(map(names.name_of, filter(names.pin_of, trial.steps[trial.focus].spec.requires)))
    day = result.steps[trial.focus].day
    if pinned and result.versions.keys() - pinned - {"python"}:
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
    monitor.note(f"to run the step: python {' '.join(command_of(trial.steps[number].step))}")
    return shell(trial, number, _SHELL)
