"""Which cell of a notebook failed."""

from __future__ import annotations

import re

from fixedin.model import Step
from fixedin.oracles.failures import TRACEBACK
from fixedin.outcomes import Outcome


def failed_cell(step: Step, outcome: Outcome) -> int | None:
    """Its number among all cells, from 1. A function may be from another cell than its call."""
    last_traceback = outcome.output[-200_000:].rpartition(TRACEBACK)[2]
    frames = rf'File "/case/{re.escape(step.runs)}", line (\d+)'
    for found in re.findall(frames, last_traceback):
        if begun := [number for line, number in step.cells if line <= int(found)]:
            return begun[-1]
    return None
