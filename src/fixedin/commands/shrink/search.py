"""Shrinking one model that fails: live containers propose, and fresh ones confirm."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from fixedin.commands.shrink.cutter import Candidate, ModelCutter, NoCut
from fixedin.commands.shrink.good_sides import RuntimeSide
from fixedin.commands.shrink.passes import StillOwn, made_private, shrink_fully
from fixedin.commands.shrink.shrinking import Shrinking, running
from fixedin.commands.shrink.switches import curing_switches, without
from fixedin.errors import FixedinError
from fixedin.lab.model_steps import cutting_step, small_model_step
from fixedin.model import Asset, Limits, Trial
from fixedin.models.guest import lines
from fixedin.models.switches import code_without
from fixedin.oracles.model_run import said
from fixedin.outcomes import Result
from fixedin.probing.lessons import StartAgain
from fixedin.probing.model_failures import SameModelFailure
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep
from fixedin.probing.symptoms import Sighting
from fixedin.results.shrunk import Shrunk
from fixedin.running.live import LocalSteps
from fixedin.running.live_runs import LiveRuns, task_of
from fixedin.text import counted

_MOST_DRAWN = 20
_LEAST_SECONDS_A_RUN = 10
_PATIENCE = 5  # times the whole model's seconds, for a smaller one
_SECONDS_BETWEEN_CHECKPOINTS = 3  # at least; and some times what the last one took


@dataclass(frozen=True)
class ShrinkGoal:
    seconds: float = math.inf  # after which the best so far will do
    is_private: bool = False  # the user's names and weights are to be replaced


@dataclass(frozen=True)
class SmallModel:
    """A shrink's answer, with the trials of the small model that confirmed it."""

    shrunk: Shrunk
    failing: Trial | None = None
    result: Result | None = None  # of that trial
    good_side: RuntimeSide | None = None
    own: StillOwn = field(default_factory=StillOwn)


class _TimeIsUp(Exception):
    pass


class ModelSearch:
    """Its containers start at once, and end with `exits`."""

    def __init__(
        self, fresh: Prober, local: LocalSteps, failing: RuntimeSide, exits: ExitStack
    ) -> None:
        self._fresh = fresh
        self._local = local
        self._failing = failing
        trial = failing.trial
        self._inputs = local.left_by(trial, len(trial.steps) - 1)
        reference = trial.steps[-2]
        cutting = replace(reference, step=cutting_step(reference.step))
        limits = Limits(memory_mb=max(trial.limits.memory_mb, Limits.memory_mb))
        alive = local.alive(replace(trial, steps=(cutting,), limits=limits), self._inputs)
        cutter = exits.enter_context(alive)
        self._cutter = ModelCutter(cutter)
        self.runs = LiveRuns(local, exits, self._inputs, cutter.case)
        self.runs.start(trial)
        self._dismiss = (cutter.dismiss, self.runs.dismiss)

    def dismiss(self) -> None:
        for dismiss in self._dismiss:
            dismiss()

    def shrink(
        self,
        seen: Result,
        sides: Iterable[RuntimeSide],
        start: Shrunk,
        goal: ShrinkGoal,
        keep: Keep[SmallModel],
    ) -> SmallModel:
        """`seen` is a run of the whole model that failed. The first side that passes is used."""
        criterion = SameModelFailure(seen)
        self._fresh = self._fresh.looking_for(criterion)
        self._live = replace(self._fresh, run_all=self.runs.run_all)
        self._cutter.sample = _sample_of(seen)
        self._keep = keep
        self._deadline = time.monotonic() + goal.seconds
        self._next_checkpoint = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
        whole = self._whole()
        criterion.names.update(self._cutter.outline(whole).names)
        self._start = replace(start, nodes_before=whole.nodes, reason=seen.reason)
        self._kept = whole
        seconds = max(_LEAST_SECONDS_A_RUN, math.ceil(_PATIENCE * seen.seconds))
        sides = list(sides)

        def search() -> SmallModel:
            self.runs.in_new_pythons |= self._fresh.lessons.rate is not None
            self._good = self._first_passing(sides)
            failing, passing = (_within(one.trial, seconds) for one in (self._failing, self._good))
            state = Shrinking(
                self._cutter, self._live, failing, passing, criterion.names, whole, whole
            )
            return self._search(state, seen, goal)

        return self._fresh.until_settled(search)

    def _whole(self) -> Candidate:
        try:
            return self._cutter.whole()
        except NoCut as problem:
            raise FixedinError(f"The model cannot be cut, since {problem}.") from None

    def _first_passing(self, sides: list[RuntimeSide]) -> RuntimeSide:
        failures = []
        for side in sides:
            probe = self._live.probe_one(side.trial)
            if probe.sighting is Sighting.PASSES:
                return side
            failures.append(f"{side.words} gives {probe.result.verdict} ({probe.result.reason})")
        raise FixedinError(
            f"The model was not seen to pass anywhere: {failures[0]}. "
            "Name a release on which it passes with --passing."
        )

    def _search(self, state: Shrinking, seen: Result, goal: ShrinkGoal) -> SmallModel:
        is_smallest = False
        state.between_tries = self._checkpoint
        with suppress(_TimeIsUp):
            shrink_fully(state, seen.log)
            is_smallest = True
        state.between_tries = lambda _: None
        if not state.best.folder:
            raise FixedinError(
                "No part of the model was found to fail as the file does, not even all of its "
                "nodes. The cause may be its external data, its size or the order of its nodes."
            )
        own = made_private(state) if goal.is_private else StillOwn()
        small, passing = (running(trial, state.best) for trial in (state.failing, state.passing))
        if is_smallest and self._fresh.lessons.rate is None:
            self._live.confirm(self._live.probe([small, passing]))  # finds what is flaky
        found = self._confirmed(state.best)
        if found is None and not self.runs.in_new_pythons:
            self.runs.in_new_pythons = True
            raise StartAgain
        if found is None:
            raise FixedinError("The small model did not give its results in fresh containers.")
        found = replace(found, shrunk=replace(found.shrunk, is_smallest=is_smallest), own=own)
        self._keep(found)
        return self._with_switches(found, small, seen)

    def _checkpoint(self, state: Shrinking) -> None:
        """Ctrl-C and --max-time can come at any moment, and get the last confirmed model."""
        began = time.monotonic()
        if began > self._deadline:
            raise _TimeIsUp
        if began < self._next_checkpoint or state.best == self._kept:
            return
        self._kept = state.best
        if found := self._confirmed(state.best):
            self._keep(found)
            self._fresh.context.monitor.found(f"{counted(state.best.nodes, 'node')} still fail")
        pause = max(_SECONDS_BETWEEN_CHECKPOINTS, _PATIENCE * (time.monotonic() - began))
        self._next_checkpoint = time.monotonic() + pause

    def _confirmed(self, candidate: Candidate) -> SmallModel | None:
        """In fresh containers, so that nothing left by another model can make the result."""
        paths = self._cutter.files(candidate)
        files = tuple(self._local.store(path, name) for name, path in paths.items())
        trials = [_small_trial(side, files) for side in (self._failing, self._good)]
        failing, passing = self._fresh.probe(trials)
        if failing.sighting is Sighting.PASSES or self._fresh.lessons.rate:
            failing, passing = self._fresh.confirm([failing, passing])
        if (failing.sighting, passing.sighting) != (Sighting.SAME, Sighting.PASSES):
            return None
        outline = self._cutter.outline(candidate)
        drawn = tuple(node.drawn for node in outline.nodes)
        result = next(run for run in failing.result.runs if run.verdict.failed)
        shrunk = replace(
            self._start,
            passing=self._good.words,
            reason=result.reason,
            ops=outline.ops,
            graph=drawn if len(drawn) <= _MOST_DRAWN else (),
            files=files,
        )
        return SmallModel(shrunk, failing.trial, result, self._good)

    def _with_switches(self, found: SmallModel, small: Trial, seen: Result) -> SmallModel:
        whole = self._failing.trial
        optimizers = self.runs.optimizers(whole)
        off = curing_switches(self._live, small, whole, optimizers, seen.reason)
        if not off:
            return found
        probe = self._fresh.probe_one(without(whole, off))
        if self._fresh.lessons.rate:
            (probe,) = self._fresh.confirm([probe])
        if probe.sighting is not Sighting.PASSES:
            return found
        code = code_without(task_of(whole).runtime, off)
        return replace(found, shrunk=replace(found.shrunk, optimizers=tuple(off), code=code))


def _sample_of(seen: Result) -> int:
    """The last that the log names is the one that failed. A model that cannot load names none."""
    numbers = [text for text in said(seen.log, lines.SAMPLE) if text.isdecimal()]
    return int(numbers[-1]) - 1 if numbers else 0


def _within(trial: Trial, seconds: int) -> Trial:
    """A smaller model can be far slower than the whole one."""
    return replace(trial, limits=replace(trial.limits, timeout=seconds))


def _small_trial(side: RuntimeSide, files: tuple[Asset, ...]) -> Trial:
    placed = side.trial.steps[-1]
    step = small_model_step(placed.step, files)
    label = f"the small model on {side.words}"
    return replace(side.trial, label=label, steps=(replace(placed, step=step),))
