"""Running mixes of two environments, for a boundary's cause and for blame."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin.errors import LabError, Unavailable
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Runs
from fixedin.search.confirming import next_run_count
from fixedin.search.mixes import Side, differences, mix


def run_or_fail(runs: Runs, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
    """A search cannot step around a failure of the lab: the gap would look like a finding."""
    results = runs.run_all(trials, repeat)
    for trial, result in zip(trials, results, strict=True):
        if result.verdict is Verdict.ERROR:
            raise LabError(f"{trial.label}: {result.reason} Finished runs are kept; run again.")
    return results


def confirmed(runs: Runs, trial: Trial) -> Result:
    """Runs a trial until its verdict can be relied on, or turns out to be flaky."""
    count: int | None = 1
    while count:
        (result,) = run_or_fail(runs, [trial], count)
        count = next_run_count(result, repeat=1, saw_flaky=False)
    return result


def side_of(runs: Runs, trial: Trial) -> Side:
    return Side(trial, runs.locks(trial))


def can_be_locked(runs: Runs, trial: Trial) -> bool:
    try:
        runs.locks(trial)
    except Unavailable:
        return False
    return True


class Mixes:
    """The mixes of two sides, each run once. A mix flips if its verdict is the second side's."""

    def __init__(
        self, runs: Runs, first: Side, second: Side, to: Verdict, repeat: int, forced: bool = True
    ) -> None:
        self.differences = differences(first, second)
        self._runs = runs
        self.sides = first, second
        self._to = to
        self._repeat = repeat
        self._forced = forced
        self._known: dict[frozenset[str], bool | None] = {}

    @property
    def members(self) -> list[str]:
        return list(self.differences)

    def trial(self, taken: frozenset[str]) -> Trial:
        return mix(*self.sides, taken, self._forced)

    def is_allowed(self, taken: frozenset[str]) -> bool:
        return can_be_locked(self._runs, self.trial(taken))

    def flips(self, subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        # A batch ends at its first flip, since the caller takes only that one.
        for start in range(0, len(subsets), self._runs.jobs):
            batch = subsets[start : start + self._runs.jobs]
            new = [subset for subset in batch if subset not in self._known]
            results = run_or_fail(self._runs, list(map(self.trial, new)), self._repeat)
            for subset, result in zip(new, results, strict=True):
                verdict = result.verdict
                self._known[subset] = verdict is self._to if verdict.decisive else None
            if any(self._known[subset] for subset in batch):
                break
        return [self._known.get(subset) for subset in subsets]
