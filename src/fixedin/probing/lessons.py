"""What a command learns about its own runs, which changes how the rest of them are made."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NoReturn

from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result
from fixedin.search.confirming import runs_to_rule_out
from fixedin.text import some_of

_RISK_IN_A_SEARCH = 0.02  # a mistake there costs runs, since the answer is confirmed anyway
_RISK_IN_AN_ANSWER = 0.00001
_MOST_RUNS = 300


class StartAgain(Exception):
    """The search so far took something for granted that has turned out to be untrue."""


class OutOfTime(Exception):
    """A search, or a part of one, has reached its time limit."""


@dataclass(frozen=True)
class FailureRate:
    """How often a flaky failure showed, in environments that have it."""

    failures: int
    runs: int

    @property
    def runs_to_search(self) -> int:
        return runs_to_rule_out(self.failures, self.runs, _RISK_IN_A_SEARCH)

    @property
    def runs_to_confirm(self) -> int:
        return runs_to_rule_out(self.failures, self.runs, _RISK_IN_AN_ANSWER)

    @property
    def is_too_rare(self) -> bool:
        return self.runs_to_confirm > _MOST_RUNS

    @property
    def in_words(self) -> str:
        return f"The failure is flaky: it showed in {self.failures} of {self.runs} runs."


@dataclass
class Lessons:
    may_select: bool = True  # a few tests end alone as they do among all the others
    saw_flaky: bool = False
    flaky_tests: set[str] = field(default_factory=set)
    rate: FailureRate | None = None  # once the failure that is looked for has come and gone
    varying: dict[Trial, FailureRate] = field(default_factory=dict)  # where it has
    run_counts: dict[Trial, int] = field(default_factory=dict)  # the most that were asked for
    came_back: dict[Hashable, dict[Trial, int]] = field(default_factory=dict)  # by failure
    is_a_guess: bool = False  # of a search that only runs ahead of the real one

    def repeats_elsewhere(self, failure: Hashable, trial: Trial) -> int:
        """Counts how often the failure came back when other environments were run again."""
        counts = self.came_back.get(failure, {})
        return sum(count for other, count in counts.items() if other != trial)

    def for_a_guess(self) -> Lessons:
        return replace(
            self,
            flaky_tests=set(self.flaky_tests),
            varying=dict(self.varying),
            run_counts=dict(self.run_counts),
            came_back={},
            is_a_guess=True,
        )

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.flaky_tests:
            tests = some_of(sorted(self.flaky_tests), 10)
            notes.append(
                f"These tests are flaky, and both pass and fail with one set of versions: {tests}."
            )
        if self.rate and self.rate.is_too_rare:
            notes.append(f"{self.rate.in_words} That is too rare to tell where it is absent.")
        elif self.rate:
            passes = self.rate.runs_to_confirm
            notes.append(
                f"{self.rate.in_words} So it takes {passes} passes in a row to rule it out."
            )
        return notes

    def cautious_rate(self, own: FailureRate) -> FailureRate:
        """The environment that drew attention may have failed more often than is usual."""
        rates = self.varying.values()
        pooled = FailureRate(sum(one.failures for one in rates), sum(one.runs for one in rates))
        return max(own, pooled, key=lambda rate: rate.runs_to_confirm)

    def note_flaky_tests(self, result: Result) -> None:
        suites = [run.tests for run in result.repeats if run.tests]
        for test in {test for suite in suites for test in suite.failing} - self.flaky_tests:
            if any(test in suite.passed for suite in suites):
                self.flaky_tests.add(test)

    def stop_selecting(self, monitor: Monitor) -> NoReturn:
        self.may_select = False
        monitor.warn("The tests end differently when run alone, so the whole command ran.")
        raise StartAgain
