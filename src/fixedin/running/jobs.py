"""One step as it is to be run, and the command that runs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.lab.pytest_files import PYTEST_SETTINGS
from fixedin.locked import Lock
from fixedin.model import Asset, Limits, Placed, Step, Trial
from fixedin.models.guest.lines import MEMORY_VARIABLE
from fixedin.models.tasks import Mode
from fixedin.storage import environments

_SECONDS_FOR_A_REFERENCE = 900  # over the sum of its implementations' own limits
_PYTEST_OPTIONS = ("-q", "-s", "--tb=native", "-rsx", "--color=no", "-ocache_dir=/tmp/.pytest")


@dataclass(frozen=True)
class Job:
    placed: Placed
    lock: Lock
    inputs: tuple[Asset, ...]  # left by the step before
    limits: Limits
    stderr_apart: bool = False
    timed: bool = False

    @classmethod
    def of(cls, trial: Trial, locks: Sequence[Lock], number: int, inputs: tuple[Asset, ...]) -> Job:
        compares_output = trial.comparison is not None and not trial.comparison.is_measured
        apart = compares_output and number == trial.compared
        placed, limits = trial.steps[number], trial.limits
        if placed.step.is_a_reference:  # the user's limits are meant for the runtime
            limits = Limits(_SECONDS_FOR_A_REFERENCE, max(limits.memory_mb, Limits.memory_mb))
        return cls(placed, locks[number], inputs, limits, apart)

    @property
    def mounted_inputs(self) -> tuple[Asset, ...]:
        """A model's steps only read what they are handed, so it need not be copied for them."""
        return self.inputs if self.placed.step.model else ()

    @property
    def variables_of_a_model(self) -> list[tuple[str, str]]:
        return [(MEMORY_VARIABLE, str(self.limits.memory_mb))] if self.placed.step.model else []

    @property
    def may_share_a_container(self) -> bool:
        """A later run has another process id, which output that is compared may show.

        Memory is measured for a whole container. A GPU and a user's base keep state of their own.
        """
        return not (self.stderr_apart or self.timed or self.placed.gpu or self.placed.base)

    @property
    def mode(self) -> Mode:
        """Says what a step that runs a model does with it."""
        if self.timed:
            return "time"
        return "print" if self.stderr_apart else "check"


def command_of(step: Step, folder: str = "/case", mode: Mode = "check") -> tuple[str, ...]:
    """What follows `python` to run a step."""
    script = f"{folder}/{step.runs}{step.node}"
    if step.model:
        return script, step.model.as_json(mode)
    if not step.pytest:
        return (script, *step.args)
    # One -q more, from the step or from pytest's settings, would hide the count of tests.
    options = list(_PYTEST_OPTIONS)
    if any(Path(asset.name).name in PYTEST_SETTINGS for asset in step.files):
        options.append("--verbosity=-1")
    if "/" in step.script:  # else pytest reads no conftest.py above the test's folder
        options.append(f"--confcutdir={folder}")
    args = [arg for arg in step.args if arg not in ("-q", "-qq", "--quiet")]
    return ("-m", "pytest", *options, script, *args)


def program_of(job: Job) -> tuple[str, ...]:
    step = job.placed.step
    python = (f"{environments.MOUNT}/bin/python", *command_of(step, mode=job.mode))
    words = (step.script, *step.args) if step.is_command else python
    if step.is_command or step.starts_in:
        return ("/bin/sh", "-c", 'cd "/work/$0" && exec "$@"', step.starts_in, *words)
    return words
