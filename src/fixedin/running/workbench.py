"""A running lab: many trials at once, and an orderly end however it comes."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from types import TracebackType
from typing import TypeVar

from fixedin.core.lab import Lab
from fixedin.errors import BadInput, Interrupted, LabError, Unavailable
from fixedin.model import Lock, Result, Trial
from fixedin.monitor import Monitor
from fixedin.outside import host
from fixedin.running.runner import Runner, result_of
from fixedin.running.services import Services
from fixedin.storage.cache import disk_failure

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 4  # workers beyond the jobs, which download and install while others run
_CLEAN_UP_SECONDS = 20


@dataclass(frozen=True)
class Options:
    engine: str | None = None
    jobs: int | None = None
    rerun: bool = False
    baked: bool = False


class Workbench:
    def __init__(self, lab: Lab, options: Options, monitor: Monitor) -> None:
        if options.engine not in (None, "docker", "bwrap"):
            raise BadInput(f"--engine: must be 'docker' or 'bwrap', not '{options.engine}'.")
        if options.baked and options.engine == "bwrap":
            raise BadInput("--baked: baked images run under Docker. Leave out --engine bwrap.")
        if options.jobs is not None and options.jobs < 1:
            raise BadInput("-j: must be 1 or more.")
        self.lab = lab
        self.monitor = monitor
        self.jobs = options.jobs or host.cores()
        self.services = Services(lab, monitor, options.engine, options.baked)
        self.runner = Runner(self.services, self.jobs, options.rerun)
        self._pool = ThreadPoolExecutor(self.jobs + _AHEAD)
        self._unfinished: set[Future[object]] = set()

    def __enter__(self) -> Workbench:
        self._umask = os.umask(0o022)  # a container's user must be able to read the store
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        try:
            if error is not None:
                self.monitor.stop()
            self._pool.shutdown(wait=False, cancel_futures=True)
            wait([each for each in self._unfinished if not each.done()], _CLEAN_UP_SECONDS)
            self.services.cache.close()
        finally:
            os.umask(self._umask)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise disk_failure(error) from error

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`work` on every item, in parallel, begun in order. The first exception ends it."""

        def guarded(item: T) -> R:
            self.monitor.check()
            return work(item)

        futures = [self._pool.submit(guarded, item) for item in items]
        self._unfinished = set(futures)  # type: ignore[arg-type]
        wait(futures, return_when=FIRST_EXCEPTION)
        for future in futures:
            error = future.exception() if future.done() else None
            if error is not None and not isinstance(error, Interrupted):
                raise error
        return [future.result() for future in futures]

    def run(self, trial: Trial, repeat: int = 1) -> Result:
        return self.run_all([trial], repeat)[0]

    def run_all(self, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
        """Every lock is found first, so that bad input is refused before anything runs."""
        locked = self.each(self._locks, trials)
        results = {n: each for n, each in enumerate(locked) if isinstance(each, Result)}
        ready = {n: each for n, each in enumerate(locked) if not isinstance(each, Result)}

        def run(number: int) -> None:
            results[number] = self.runner.run(trials[number], ready[number], repeat)
            self.monitor.finished(trials[number], results[number], len(results), len(trials))

        self.each(run, self._cheapest_first(ready))
        return [results[number] for number in range(len(trials))]

    def _locks(self, trial: Trial) -> list[Lock] | Result:
        try:
            return self.runner.locks(trial)
        except (LabError, Unavailable, OSError) as problem:
            return result_of(problem)

    def _cheapest_first(self, ready: dict[int, list[Lock]]) -> list[int]:
        """By the size of their wheels, which stands for both download and import time."""
        return sorted(ready, key=lambda number: sum(lock.size for lock in ready[number]))
