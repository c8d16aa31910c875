"""Searching with a suite's few changing tests, while the whole command has the last word."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from fixedin.commands.comparing import run_or_fail
from fixedin.lab.placement import with_tests
from fixedin.model import Lock, Trial
from fixedin.oracles.protocol import Judgement
from fixedin.oracles.suite import shows
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context, Runs
from fixedin.running.forecast import Forecast
from fixedin.suites import WHOLE_RUN
from fixedin.text import some_of

T = TypeVar("T")
R = TypeVar("R")


class TestsInteract(Exception):
    """The selected tests end differently when the others run too."""


def narrowly_if_sound(context: Context, search: Callable[[Context, bool], T]) -> T:
    """`search` is told whether it may run only the tests that it watches."""
    try:
        return search(replace(context, runs=_CheckedRuns(context.runs)), True)
    except TestsInteract:
        context.monitor.warn("The tests end differently when run alone, so the whole command ran.")
        return search(context, False)


def may_be_a_suite(trial: Trial) -> bool:
    return trial.steps[-1].step.is_command and not trial.comparison and not trial.bad_output


def whole(trial: Trial) -> Trial:
    return with_tests(trial, trial.watched, only_those=False)


def failing_in(result: Result, signature: str | None) -> list[str]:
    """The tests that fail there, in the signature's way if there is one."""
    if result.tests is None:
        counts = result.verdict is Verdict.BUG if signature else result.verdict.failed
        return [WHOLE_RUN] if counts else []
    return [fail.test for fail in result.tests.failed if not signature or shows(signature, fail)]


def passing_in(result: Result, failing: Sequence[str]) -> list[str]:
    return result.tests.passing_among(failing) if result.tests else []


def changed_tests(passes: Result, fails: Result) -> list[str]:
    return passing_in(passes, failing_in(fails, None))


def failing_in_both(one: Result, other: Result) -> list[str]:
    return sorted(set(failing_in(one, None)).intersection(failing_in(other, None)) - {WHOLE_RUN})


def left_out_note(tests: Sequence[str], where: str) -> list[str]:
    return [f"Left out, for failing {where}: {some_of(tests)}."] if tests else []


class _CheckedRuns:
    """A verdict that is run again is one that an answer rests on. The whole command must agree."""

    def __init__(self, runs: Runs) -> None:
        self.jobs = runs.jobs
        self._runs = runs

    @property
    def runs_made(self) -> int:
        return self._runs.runs_made

    def run_all(self, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
        results = self._runs.run_all(trials, repeat)
        narrowed = [
            (trial, result)
            for trial, result in zip(trials, results, strict=True)
            if repeat > 1 and trial.watched and trial != whole(trial)
        ]
        wholes = run_or_fail(self._runs, [whole(trial) for trial, _ in narrowed])
        for (_, result), in_whole in zip(narrowed, wholes, strict=True):
            is_steady = result.verdict.observed and result.verdict is not Verdict.FLAKY
            if is_steady and in_whole.verdict is not result.verdict:
                raise TestsInteract
        return results

    def fetch_ahead(self, trials: Sequence[Trial]) -> None:
        self._runs.fetch_ahead(trials)

    def measure(self, trial: Trial) -> Judgement:
        return self._runs.measure(trial)

    def forecast(self, trials: Sequence[Trial]) -> Forecast:
        return self._runs.forecast(trials)

    def locks(self, trial: Trial) -> list[Lock]:
        return self._runs.locks(trial)

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return self._runs.each(work, items)
