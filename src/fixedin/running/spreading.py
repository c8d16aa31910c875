"""Spreading a trial's repeats over the cores that other trials leave idle.

Each further core needs a container of its own, so where all are busy, one container is quicker.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from fixedin.outcomes import Result

_LEAST_SECONDS_TO_SPREAD = 0.4  # of the repeats that are left
_STARTS_TO_SAVE = 2.5  # they must also take this many times a container's start
_LOOK_SECONDS = 0.05


class Spreader:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._guard = threading.Lock()
        self._at_once: dict[object, int] = {}  # for each trial that is under way

    def attempts(self, attempt: Callable[[int], Result], numbers: Sequence[int]) -> list[Result]:
        """Makes the attempts, and returns them in order. The first shows what one takes."""
        with self._under_way() as trial, ThreadPoolExecutor(self._jobs) as pool:
            first = attempt(numbers[0])
            started: list[Future[Result]] = []
            running: set[Future[Result]] = set()
            for left in range(len(numbers) - 1, 0, -1):
                may_spread = _are_worth_a_container(first, left + 1)
                while not self._takes_a_core(trial, len(running), may_spread):
                    running = _still_running(running)
                started.append(pool.submit(attempt, numbers[-left]))
                running.add(started[-1])
                running = _still_running(running)  # meanwhile, other trials may start
            return [first, *(future.result() for future in started)]

    @contextmanager
    def _under_way(self) -> Iterator[object]:
        trial = object()
        with self._guard:
            self._at_once[trial] = 1
        try:
            yield trial
        finally:
            with self._guard:
                del self._at_once[trial]

    def _takes_a_core(self, trial: object, running: int, may_spread: bool) -> bool:
        """Every trial has one core. It gets another only if that is idle."""
        with self._guard:
            self._at_once[trial] = running
            is_idle = sum(self._at_once.values()) < self._jobs
            takes_one = not running or (may_spread and is_idle)
            self._at_once[trial] += takes_one
            return takes_one


def _are_worth_a_container(first: Result, runs: int) -> bool:
    start = first.seconds - first.script_seconds
    return runs * first.script_seconds > max(_LEAST_SECONDS_TO_SPREAD, _STARTS_TO_SAVE * start)


def _still_running(futures: set[Future[Result]]) -> set[Future[Result]]:
    """Waits a moment for one to end. Its error is raised, so that no more are started."""
    ended, running = wait(futures, _LOOK_SECONDS, FIRST_COMPLETED)
    for future in ended:
        future.result()
    return running
