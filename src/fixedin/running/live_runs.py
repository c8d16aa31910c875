"""Running many models on a few releases, with one live container for each release."""

from __future__ import annotations

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from fixedin.engines.watching import ended
from fixedin.model import Asset, EnvSpec, Trial
from fixedin.models.tasks import ModelTask
from fixedin.oracles.judging import combine, judge
from fixedin.outcomes import Outcome, Result
from fixedin.results.layout import Json
from fixedin.running.live import LiveStep, LocalSteps


def task_of(trial: Trial) -> ModelTask:
    """Returns that of its last step, which is a model's."""
    task = trial.steps[-1].step.model
    assert task
    return task


def with_task(trial: Trial, task: ModelTask) -> Trial:
    last = trial.steps[-1]
    changed = replace(last, step=replace(last.step, model=task))
    return replace(trial, steps=(*trial.steps[:-1], changed))


class LiveRuns:
    """Runs a trial's last step: on the whole model, or on one in a folder of `models`."""

    def __init__(
        self, local: LocalSteps, exits: ExitStack, inputs: tuple[Asset, ...], models: Path
    ) -> None:
        self.in_new_pythons = False  # a fork has its parent's memory layout, which may decide
        self.local = local
        self._exits = exits
        self._inputs = inputs
        self._models = models
        self._steps: dict[tuple[EnvSpec, str], LiveStep] = {}
        self._results: dict[tuple[Trial, bool], list[Result]] = defaultdict(list)

    def start(self, trial: Trial) -> LiveStep:
        """Returns at once, while the runtime is imported."""
        task = task_of(trial)
        key = trial.steps[-1].spec, task.runtime
        if key not in self._steps:
            alone = replace(trial, steps=trial.steps[-1:])
            live = with_task(alone, replace(task, role="live"))
            self._steps[key] = self._exits.enter_context(self.local.alive(live, self._inputs))
        return self._steps[key]

    def hand(self, inputs: tuple[Asset, ...]) -> None:
        """Gives those files to every container, also to those that start later."""
        self._inputs = inputs
        for step in self._steps.values():
            self.local.hand(step, inputs)

    def dismiss(self) -> None:
        for step in self._steps.values():
            step.dismiss()

    def optimizers(self, trial: Trial) -> list[str]:
        answer = self.start(trial).ask({})
        return [] if isinstance(answer, Outcome) else list(answer["optimizers"])

    def run_all(self, trials: Sequence[Trial], repeat: int) -> list[Result]:
        combined = []
        for trial in trials:
            results = self._results[trial, self.in_new_pythons]
            while len(results) < repeat:
                results.append(self._run(trial))
            combined.append(combine(results))
        return combined

    def run_tests(self, trial: Trial, tests: Sequence[str]) -> list[Result]:
        """Runs those folders of the operator tests' archive, which must be among the inputs."""
        answer = self.start(trial).ask({**self._question(trial), "tests": tests})
        if not isinstance(answer, Outcome):
            return [self._of_one_test(trial, endings) for endings in answer["endings"]]
        if len(tests) == 1:
            return [self._result(trial, answer)]
        # One of them ended the whole container, as by taking all its memory.
        return [result for test in tests for result in self.run_tests(trial, [test])]

    def _of_one_test(self, trial: Trial, endings: Sequence[Json]) -> Result:
        return combine([self._result(trial, _as_outcome(trial, one)) for one in endings])

    def _run(self, trial: Trial) -> Result:
        return self._result(trial, self._outcome(trial))

    def _result(self, trial: Trial, outcome: Outcome) -> Result:
        self.local.count_run(trial.label)
        judgement = judge(trial, trial.steps[-1].step, outcome)
        return Result(
            judgement.verdict,
            judgement.reason,
            log=outcome.text,
            excuse=judgement.excuse,
            seconds=outcome.seconds,
        )

    def _question(self, trial: Trial) -> Json:
        return {
            "task": task_of(trial).as_json(),
            "seconds": trial.limits.timeout,
            "new_python": self.in_new_pythons,
        }

    def _outcome(self, trial: Trial) -> Outcome:
        step, task = self.start(trial), task_of(trial)
        if task.folder:
            handed = step.case / task.folder
            shutil.copytree(self._models / task.folder, handed, copy_function=os.link)
        answer = step.ask(self._question(trial))
        if task.folder:
            shutil.rmtree(handed)
        return answer if isinstance(answer, Outcome) else _as_outcome(trial, answer)


def _as_outcome(trial: Trial, ending: Json) -> Outcome:
    outcome = ended(ending["output"], ending["kind"], ending["number"], trial.limits)
    return replace(outcome, seconds=ending["seconds"])
