"""Running a case at the points of a range, for each kind of search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fixedin.commands.comparing import run_or_fail
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Group
from fixedin.running.context import Runs


@dataclass(frozen=True)
class Probing:
    runs: Runs
    versions: Sequence[str]  # oldest first
    trial_at: Callable[[str], Trial]
    repeat: int = 1

    def trial(self, number: int) -> Trial:
        return self.trial_at(self.versions[number])

    def run(self, numbers: Sequence[int], repeat: int) -> list[Result]:
        return run_or_fail(self.runs, list(map(self.trial, numbers)), repeat)

    def fetch_ahead(self, numbers: Sequence[int]) -> None:
        self.runs.fetch_ahead(list(map(self.trial, numbers)))

    def first_that_runs(self, hints: Sequence[int]) -> tuple[int, Result]:
        """Of the hints and the two ends, the first whose script gets to its end; else the last."""
        for number in dict.fromkeys([*hints[:1], len(self.versions) - 1, 0]):
            (result,) = self.run([number], self.repeat)
            if result.verdict in (Verdict.PASS, Verdict.FLAKY):
                break
        return number, result


@dataclass(frozen=True)
class Walked:
    results: dict[int, Result]  # by position in the range
    notes: list[str] = field(default_factory=list)
    groups: tuple[Group, ...] = ()
