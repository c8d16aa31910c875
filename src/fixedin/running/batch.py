"""Trials that were asked for together. Later ones resolve and download while earlier ones run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result
from fixedin.running.runner import Runner


class Batch:
    def __init__(
        self,
        trials: Sequence[Trial],
        order: list[int],
        lock: Callable[[Trial], list[Lock] | Result],
        monitor: Monitor,
    ) -> None:
        self._trials = trials
        self._unresolved = iter(order)  # shared by the threads that resolve ahead
        self._lock = lock
        self._monitor = monitor
        self._results: dict[int, Result] = {}

    @property
    def results(self) -> list[Result]:
        return [self._results[number] for number in range(len(self._trials))]

    def locked(self, number: int) -> tuple[int, Trial, list[Lock]] | None:
        """None where the trial cannot have its locks, which is then its result."""
        found = self._lock(self._trials[number])
        if isinstance(found, Result):
            self._results[number] = found
            return None
        return number, self._trials[number], found

    def resolve_ahead(self) -> None:
        for number in self._unresolved:
            self._monitor.check()
            self.locked(number)

    def fetch_ahead(self, runner: Runner, numbers: list[int]) -> None:
        for number in numbers:
            if number not in self._results and (entry := self.locked(number)):
                runner.fetch_for(*entry[1:])

    def run(self, runner: Runner, number: int, repeat: int) -> None:
        if entry := self.locked(number):
            self.finish(number, runner.run(*entry[1:], repeat))

    def finish(self, number: int, result: Result) -> None:
        self._results[number] = result
        self._monitor.finished(self._trials[number], result, len(self._results), len(self._trials))
