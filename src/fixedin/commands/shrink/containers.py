"""The live containers of one shrink: one that cuts the model, and one for each release."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from fixedin.commands.shrink.cutter import ModelCutter
from fixedin.lab.model_steps import cutting_step
from fixedin.model import Limits, Trial
from fixedin.running.live import LocalSteps
from fixedin.running.live_runs import LiveRuns


@contextmanager
def live_containers(
    local: LocalSteps, failing: Trial, likely: Sequence[Trial]
) -> Iterator[tuple[ModelCutter, LiveRuns]]:
    """They import their packages while the reference runs. Raises Unavailable if that fails."""
    *earlier, reference, _ = failing.steps
    inputs = local.left_by(failing, len(earlier))
    cutting = replace(reference, step=cutting_step(reference.step))
    limits = Limits(memory_mb=max(failing.limits.memory_mb, Limits.memory_mb))
    with ExitStack() as exits:
        alive = local.alive(replace(failing, steps=(cutting,), limits=limits), inputs)
        cutter = exits.enter_context(alive)
        runs = LiveRuns(local, exits, inputs, cutter.case)
        try:
            for trial in (failing, *likely):
                runs.start(trial)
            of_the_reference = local.left_by(failing, len(earlier) + 1)
            local.hand(cutter, of_the_reference)
            runs.hand(of_the_reference)
            yield ModelCutter(cutter), runs
        finally:  # so that they end at the same time
            cutter.dismiss()
            runs.dismiss()
