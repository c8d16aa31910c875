"""One cell: its verdict, or a shell in its container."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.matrix import all_images
from fixedin.commands.request import Asked, check_repeat
from fixedin.errors import BadInput
from fixedin.model import Result, Verdict
from fixedin.running.steps import Job
from fixedin.running.workbench import Workbench
from fixedin.text import suggestion

_SHELL = ("/bin/sh", "-c", "if [ -x /bin/bash ]; then exec /bin/bash; else exec /bin/sh; fi")


def run_once(bench: Workbench, asked: Asked, repeat: int) -> Result:
    if reason := asked.why_not_applicable:
        return Result(Verdict.NOT_APPLICABLE, reason)
    if asked.image and not (asked.requires or asked.python) and bench.lab.owns(asked.case):
        bench.services.locks.writes_to_lab = True  # a cell of the matrix: its locks are the lab's
        all_images(bench)
    return bench.run(asked.trial, check_repeat(repeat))


def open_shell(bench: Workbench, asked: Asked, script: str | None, command: str | None) -> int:
    """A shell where a step would run, with the files of the steps before it."""
    if reason := asked.why_not_applicable:
        raise BadInput(f"--image: {asked.case.name} does not run there: {reason}.")
    trial = asked.trial
    scripts = [placed.step.script for placed in trial.steps]
    if script is not None and script not in scripts:
        mend = suggestion(script, scripts) or f" They are: {', '.join(scripts)}."
        raise BadInput(f"--step: '{script}' is not one of the steps.{mend}")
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
