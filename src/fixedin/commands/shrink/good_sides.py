"""Where a model passes. Every smaller model must pass there too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fixedin import names
from fixedin.commands.shrink.switches import without
from fixedin.model import Placed, Trial
from fixedin.models.guest import lines
from fixedin.models.runtimes import ONNXRUNTIME, RUNTIMES, runtime_of
from fixedin.models.switches import switches_of
from fixedin.running.context import Context
from fixedin.running.live_runs import task_of, with_task


@dataclass(frozen=True)
class RuntimeSide:
    trial: Trial
    package: str
    version: str

    @classmethod
    def of(cls, context: Context, trial: Trial) -> RuntimeSide:
        (lock,) = context.runs.locks(replace(trial, steps=trial.steps[-1:]))
        (runtime,) = (one for one in RUNTIMES if one.name == task_of(trial).runtime)
        package = next(name for name in runtime.packages if name in lock.versions)
        return cls(trial, package, lock.versions[package])

    @property
    def off(self) -> tuple[str, ...]:
        return task_of(self.trial).off

    @property
    def words(self) -> str:
        return f"{self.package} {self.version}" + "".join(f" with {one} off" for one in self.off)

    def is_a_release_of(self, other: RuntimeSide) -> bool:
        return not self.off and names.library(self.package) == names.library(other.package)


def on_the_model_of(failing: Trial, placed: Placed) -> Trial:
    """Returns the failing trial with that environment and runtime for its model."""
    own = failing.steps[-1].step
    theirs = placed.step.model if placed.step.runs_a_model else None
    runtime = (theirs or task_of(failing)).runtime
    last = replace(placed, step=own)
    trial = replace(failing, steps=(*failing.steps[:-1], last), label="the passing side")
    return with_task(trial, replace(task_of(failing), runtime=runtime))


def usual_sides(context: Context, failing: RuntimeSide) -> Iterator[RuntimeSide]:
    """The reference's release of this runtime; the reference; a switch; another runtime."""
    reference = failing.trial.steps[-2]
    beside_it = on_the_model_of(failing.trial, reference)
    task = task_of(beside_it)
    runtimes = filter(None, (runtime_of(names.name_of(text)) for text in reference.spec.requires))
    by_name = {one.name: with_task(beside_it, replace(task, runtime=one.name)) for one in runtimes}
    trials = [by_name[task.runtime]] if task.runtime in by_name else []
    trials.append(without(by_name[ONNXRUNTIME.name], [lines.ALL_OPTIMIZATIONS]))
    trials += [without(failing.trial, [name]) for name in switches_of(task.runtime)]
    trials += [trial for name, trial in by_name.items() if name != task.runtime]
    for trial in trials:
        side = RuntimeSide.of(context, trial)
        if not side.is_a_release_of(failing) or side.version != failing.version:
            yield side
