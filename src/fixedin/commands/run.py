"""One cell: its verdict, or a shell in its container."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.matrix import all_images
from fixedin.commands.request import Request, check_repeat
from fixedin.errors import BadInput
from fixedin.model import Result, Verdict
from fixedin.running.steps import Job
from fixedin.running.workbench import Workbench
from fixedin.text import suggestion

_SHELL = ("/bin/sh", "-c", "if [ -x /bin/bash ]; then exec /bin/bash; else exec /bin/sh; fi")


def run_once(bench: Workbench, request: Request, repeat: int) -> Result:
    if reason := request.why_not_applicable:
        return Result(Verdict.NOT_APPLICABLE, reason)
    if request.image and not (request.requires or request.python) and bench.lab.owns(request.case):
        bench.services.locks.writes_to_lab = True  # a cell of the matrix: its locks are the lab's
        all_images(bench)
    return bench.run(request.trial, check_repeat(repeat))


def open_shell(bench: Workbench, request: Request, script: str | None, command: str | None) -> int:
    """A shell where a step would run, with the files of the steps before it."""
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    trial = request.trial
    scripts = [placed.step.script for placed in trial.steps]
    if script is not None and script not in scripts:
        advice = suggestion(script, scripts) or f" They are: {', '.join(scripts)}."
        raise BadInput(f"--step: '{script}' is not one of the steps.{advice}")
    number = trial.focus if script is None else scripts.index(script)
    locks = bench.locks(trial)
    inputs = bench.runner.inputs_of(trial, locks, number)
    job = Job(trial.steps[number], locks[number], inputs, trial.limits)
    engine = bench.services.engine()
    with bench.runner.steps.container(job) as container:
        if command is None:
            bench.monitor.note(f"to run the step: python {' '.join(container.command[1:])}")
        inside = _SHELL if command is None else ("/bin/sh", "-c", command)
        return engine.shell(replace(container, command=inside))
