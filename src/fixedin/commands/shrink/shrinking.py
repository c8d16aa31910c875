"""The state of a shrink: the model so far, and the one test that every smaller one must meet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from fixedin.commands.shrink.cutter import Candidate, ModelCutter, NoCut
from fixedin.model import Trial
from fixedin.models.guest.lines import SMALL_MODEL
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.running.live_runs import task_of, with_task


class Attempted(Enum):
    COUNTS = auto()  # it fails as the whole model does, and passes on the good side
    PASSES = auto()
    UNCLEAR = auto()


def running(trial: Trial, candidate: Candidate) -> Trial:
    """Returns the trial with which a live container runs the candidate."""
    if not candidate.folder:
        return trial
    return with_task(trial, replace(task_of(trial), folder=candidate.folder, file=SMALL_MODEL))


@dataclass
class Shrinking:
    cutter: ModelCutter
    prober: Prober
    failing: Trial
    passing: Trial
    names: set[str]  # which the prober's criterion leaves out of errors
    current: Candidate
    best: Candidate  # going inside a Loop adds nodes at first
    between_tries: Callable[[Shrinking], None] = lambda _: None

    def attempt(self, base: Candidate, change: str, *arguments: object) -> Attempted:
        """If the changed model counts, it becomes the current one."""
        self.between_tries(self)
        self.cutter.keep_only([base, self.current, self.best])
        try:
            candidate = self.cutter.changed(base, change, *arguments)
            if change != "cut":  # which adds no name
                self.names.update(self.cutter.outline(candidate).names)
        except NoCut:
            return Attempted.UNCLEAR
        if change == "cut" and candidate.nodes > self.current.nodes:
            return Attempted.UNCLEAR  # it took along a node whose value cannot be fed
        seen = self.prober.probe_one(running(self.failing, candidate)).sighting
        if seen is not Sighting.SAME:
            return Attempted.PASSES if seen is Sighting.PASSES else Attempted.UNCLEAR
        if self.prober.probe_one(running(self.passing, candidate)).sighting is not Sighting.PASSES:
            return Attempted.UNCLEAR
        self.current = candidate
        if candidate.nodes <= self.best.nodes:
            self.best = candidate
        return Attempted.COUNTS

    def adopts(self, change: str, *arguments: object) -> bool:
        return self.attempt(self.current, change, *arguments) is Attempted.COUNTS
