"""A requirement for one step alone, which is written STEP:REQ, as in save.py:scikit-learn."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fixedin import names
from fixedin.errors import BadInput
from fixedin.model import Step, Sweep
from fixedin.text import suggestion

_WITH_A_STEP = re.compile(r"([^:@;+]+):(?!/)(.*)")  # an address has a colon too


class StepRequirement(NamedTuple):
    step: str | None  # None: every step that names the package
    text: str

    @classmethod
    def of(cls, typed: str) -> StepRequirement:
        found = _WITH_A_STEP.fullmatch(typed.strip())
        return cls(found[1].strip().removeprefix("./"), found[2]) if found else cls(None, typed)

    def __str__(self) -> str:
        return f"{self.step}:{self.text}" if self.step else self.text


def is_named(step: Step, name: str | None) -> bool:
    """Steps that run one script are told apart by their arguments."""
    return step.model is None and name in (step.script, step.label)


def missing_step(wanted: Iterable[str | None], steps: Sequence[Step]) -> str | None:
    for name in filter(None, wanted):
        if not any(is_named(step, name) for step in steps):
            return name
    return None


def check_steps(wanted: Iterable[str | None], steps: Sequence[Step], where: str) -> None:
    if name := missing_step(wanted, steps):
        known = [step.label for step in steps if step.model is None]
        advice = suggestion(name, known) or f" Its scripts are: {', '.join(known) or 'none'}."
        raise BadInput(f"{where}: the case has no step '{name}'.{advice}")


def swept_twice(sweeps: Sequence[Sweep]) -> str | None:
    """Returns a package that two sweeps would both move in one step."""
    for step in {sweep.step for sweep in sweeps}:
        there = [sweep for sweep in sweeps if sweep.step in (step, None)]
        moving = [name for sweep in there for name in (sweep.package, *sweep.along)]
        if repeated := names.named_twice(moving):
            return repeated
    return None
