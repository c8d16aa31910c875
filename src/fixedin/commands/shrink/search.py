"""Shrinking one model that fails: live containers propose, and fresh ones confirm."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fixedin.commands.shrink.cutter import Candidate, ModelCutter, NoCut
from fixedin.commands.shrink.good_sides import RuntimeSide
from fixedin.commands.shrink.passes import NoCutFails, StillOwn, made_private, shrink_fully
from fixedin.commands.shrink.shrinking import Shrinking, running
from fixedin.commands.shrink.switches import switches_to_try, without
from fixedin.errors import FixedinError
from fixedin.lab.model_steps import small_model_step
from fixedin.model import Asset, Trial
from fixedin.models.guest import lines
from fixedin.models.switches import code_without
from fixedin.oracles.model_run import said
from fixedin.outcomes import Result
from fixedin.probing.lessons import StartAgain
from fixedin.probing.model_failures import SameModelFailure
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.stopping import Keep
from fixedin.probing.symptoms import Sighting
from fixedin.results.shrunk import Shrunk
from fixedin.running.live_runs import LiveRuns, task_of
from fixedin.search.confirming import FEW_RUNS, MANY_RUNS
from fixedin.text import counted

_MOST_DRAWN = 20
_RUNS_TO_SEE_FLAKY = 4
_LEAST_SECONDS_A_RUN = 10
_PATIENCE = 5  # times the whole model's seconds, for a smaller one
_SECONDS_BETWEEN_CHECKPOINTS = 5
_LAST_SECONDS = 3  # before --max-time, in which each smaller model is confirmed
_SHARE_FOR_CHECKPOINTS = 0.1  # of the time


@dataclass(frozen=True)
class ShrinkGoal:
    seconds: float = math.inf  # after which the best so far will do
    stopped_at: float = math.inf  # by --max-time, on the monotonic clock
    is_private: bool = False  # the user's names and weights are to be replaced


@dataclass(frozen=True)
class SmallModel:
    """A shrink's answer, with the fresh run of the small model that failed."""

    shrunk: Shrunk
    failing: Trial | None = None
    result: Result | None = None
    good_side: RuntimeSide | None = None
    own: StillOwn = field(default_factory=StillOwn)


class _TimeIsUp(Exception):
    pass


class ModelSearch:
    def __init__(
        self,
        prober: Prober,
        cutter: ModelCutter,
        runs: LiveRuns,
        sides: Sequence[RuntimeSide],
        seen: Result,
    ) -> None:
        """`seen` is a run on the first of the sides. Of the others, one that passes is used."""
        self._criterion = SameModelFailure(seen)
        self._fresh = prober.looking_for(self._criterion)
        self._live = replace(self._fresh, run_all=runs.run_all)
        self._local = runs.local
        self._cutter = cutter
        self._runs = runs
        self._seen = seen
        self._bad, *self._others = sides
        self._good = self._others[0]
        self._last_kept: Candidate | None = None
        self._next_checkpoint = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS

    def shrink(self, start: Shrunk, goal: ShrinkGoal, keep: Keep[SmallModel]) -> SmallModel:
        if self._may_be_flaky:  # the search leaves a core free
            self._local.run_ahead(self._bad.trial, _RUNS_TO_SEE_FLAKY)
        self._cutter.sample = _sample_of(self._seen)
        try:
            whole = self._cutter.whole()
        except NoCut as problem:
            raise FixedinError(f"The model cannot be cut, since {problem}.") from None
        self._criterion.names.update(self._cutter.outline(whole).names)
        start = replace(start, nodes_before=whole.nodes)
        deadline = time.monotonic() + goal.seconds
        self._next_checkpoint = min(self._next_checkpoint, goal.stopped_at - _LAST_SECONDS)

        def between_tries(state: Shrinking) -> None:
            if time.monotonic() > deadline:
                raise _TimeIsUp
            self._checkpoint(state.best, start, keep, goal.stopped_at)

        def search() -> SmallModel:
            state = self._first_state(whole)
            as_it_is = self._as_it_is(whole, start)
            if as_it_is and self._last_kept is None:
                keep(as_it_is)
            is_smallest = False
            state.between_tries = between_tries
            try:
                shrink_fully(state, self._seen.log)
                is_smallest = True
            except _TimeIsUp:
                pass
            except NoCutFails:
                self._doubt_the_live_process()
                raise
            state.between_tries = lambda _: None
            if not state.best.folder:
                raise FixedinError(f"No smaller one was found in {goal.seconds:g} s.")
            return self._concluded(state, replace(start, is_smallest=is_smallest), goal, keep)

        return self._fresh.until_settled(search)

    @property
    def _may_be_flaky(self) -> bool:
        """Running may depend on the layout of memory, which one live process never changes."""
        return not self._seen.reason.startswith(lines.CANNOT_LOAD)

    def _first_state(self, whole: Candidate) -> Shrinking:
        self._runs.in_new_pythons |= self._fresh.lessons.rate is not None
        self._good = self._first_passing()
        seconds = max(_LEAST_SECONDS_A_RUN, math.ceil(_PATIENCE * self._seen.seconds))
        failing, passing = (_within(side.trial, seconds) for side in (self._bad, self._good))
        names = self._criterion.names
        return Shrinking(self._cutter, self._live, failing, passing, names, whole, whole)

    def _doubt_the_live_process(self) -> None:
        """Its state may decide a flaky failure. Starts again without it, unless that was done."""
        if not self._runs.in_new_pythons:
            self._runs.in_new_pythons = True
            self._live.confirm([self._live.probe_one(self._bad.trial)], MANY_RUNS)
            raise StartAgain

    def _first_passing(self) -> RuntimeSide:
        failures = []
        for side in self._others:
            probe = self._live.probe_one(side.trial)
            if probe.sighting is Sighting.PASSES:
                return side
            failures.append(f"{side.words} gives {probe.result.verdict} ({probe.result.reason})")
        raise FixedinError(
            f"The model was not seen to pass anywhere: {failures[0]}. "
            "Name a release on which it passes with --passing."
        )

    def _as_it_is(self, whole: Candidate, start: Shrunk) -> SmallModel | None:
        """The answer until a smaller model is confirmed, if the whole one is a single file."""
        local, trial = self._local, self._bad.trial
        left = local.left_by(trial, len(trial.steps) - 1)
        files = {asset.name: asset for asset in (*trial.steps[-1].step.files, *left)}
        if json.loads(local.copy_of(files[lines.PLAN]).read_text())["external_data"]:
            return None
        sample = self._cutter.sample
        own_names = {
            lines.SMALL_MODEL: task_of(trial).file,
            lines.inputs_file(0): lines.inputs_file(sample),
            lines.expected_file(0): lines.expected_file(sample),
        }
        assets = tuple(replace(files[own], name=name) for name, own in own_names.items())
        ops = self._cutter.outline(whole).ops
        return SmallModel(
            replace(
                start, passing=self._good.words, reason=self._seen.reason, ops=ops, files=assets
            )
        )

    def _checkpoint(
        self, best: Candidate, start: Shrunk, keep: Keep[SmallModel], end: float
    ) -> None:
        """Ctrl-C and --max-time can come at any moment, and get the last confirmed model."""
        began = time.monotonic()
        if began < self._next_checkpoint or best == self._last_kept or not best.folder:
            return
        self._last_kept = best
        if found := self._confirmed(best, start):
            keep(found)
            self._fresh.context.monitor.found(f"it still fails with {counted(best.nodes, 'node')}")
        now = time.monotonic()
        pause = max(_SECONDS_BETWEEN_CHECKPOINTS, (now - began) / _SHARE_FOR_CHECKPOINTS)
        last_chance = end - _LAST_SECONDS - (now - began)
        self._next_checkpoint = min(now + pause, last_chance)

    def _concluded(
        self, state: Shrinking, start: Shrunk, goal: ShrinkGoal, keep: Keep[SmallModel]
    ) -> SmallModel:
        own = made_private(state) if goal.is_private else StillOwn()
        small, passing = (running(trial, state.best) for trial in (state.failing, state.passing))
        whole = self._bad.trial
        if start.is_smallest and self._fresh.lessons.rate is None:
            # If these vary, the search took chance for a cause, and the prober starts it again.
            self._live.confirm(self._live.probe([small, passing]), FEW_RUNS)
            self._fresh.probe([whole] if self._may_be_flaky else [], _RUNS_TO_SEE_FLAKY)
        optimizers = self._runs.optimizers(whole)
        switches = switches_to_try(self._live, small, whole, optimizers, self._seen.reason)
        off = next(switches, None)
        found = self._confirmed(state.best, start, [without(whole, off)] if off else [])
        if found is None:
            self._doubt_the_live_process()
            raise FixedinError("The small model did not give its results in fresh containers.")
        found = replace(found, own=own)
        keep(found)
        while off and not self._passes(without(whole, off)):
            off = next(switches, None)
        if not off:
            return found
        code = code_without(task_of(whole).runtime, off)
        return replace(found, shrunk=replace(found.shrunk, optimizers=tuple(off), code=code))

    def _confirmed(
        self, candidate: Candidate, start: Shrunk, meanwhile: Sequence[Trial] = ()
    ) -> SmallModel | None:
        """In fresh containers, so that nothing left by another model can make the result."""
        paths = self._cutter.files(candidate)
        files = tuple(self._local.store(path, name) for name, path in paths.items())
        trials = [_small_trial(side, files) for side in (self._bad, self._good)]
        failing, passing = self._sure(self._fresh.probe([*meanwhile, *trials])[-2:])
        if (failing.sighting, passing.sighting) != (Sighting.SAME, Sighting.PASSES):
            return None
        outline = self._cutter.outline(candidate)
        drawn = tuple(node.drawn for node in outline.nodes)
        result = next(run for run in failing.result.runs if run.verdict.failed)
        shrunk = replace(
            start,
            passing=self._good.words,
            reason=result.reason,
            ops=outline.ops,
            graph=drawn if len(drawn) <= _MOST_DRAWN else (),
            files=files,
        )
        return SmallModel(shrunk, failing.trial, result, self._good)

    def _passes(self, trial: Trial) -> bool:
        (probe,) = self._sure(self._fresh.probe([trial]))
        return probe.sighting is Sighting.PASSES

    def _sure(self, probes: list[Probe]) -> list[Probe]:
        """One pass does not rule out a flaky failure."""
        return self._fresh.confirm(probes) if self._fresh.lessons.rate else probes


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
