"""A running lab: many trials at once, and an orderly end however it comes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from types import TracebackType
from typing import TYPE_CHECKING, Any, TypeVar

from fixedin.errors import BadInput, Interrupted, LabError, Unavailable
from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result
from fixedin.outside import host
from fixedin.running.batch import Batch
from fixedin.running.context import Context
from fixedin.running.engine_choice import ENGINES
from fixedin.running.forecast import Forecast, forecast
from fixedin.running.jobs import Job
from fixedin.running.laying_out import fresh_container
from fixedin.running.live import LocalSteps
from fixedin.running.references import against_reference, with_references
from fixedin.running.runner import Runner, result_of, step_report
from fixedin.running.services import Options, Services
from fixedin.storage.cache import disk_failure
from fixedin.storage.unpacked import LARGE_BYTES

if TYPE_CHECKING:
    from fixedin.running.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 4  # workers beyond the jobs, which resolve, download and install while others run
_ROOM_FOR_ANY_SMALL_RUN = 3_000_000_000
_CLEAN_UP_SECONDS = 20


class Workbench:
    def __init__(self, lab: Lab, options: Options, monitor: Monitor) -> None:
        if options.engine not in (None, *ENGINES):
            raise BadInput(f"--engine: must be docker, podman or bwrap, not '{options.engine}'.")
        if options.baked and options.engine not in (None, "docker"):
            raise BadInput(
                f"--baked: baked images run under Docker. Leave out --engine {options.engine}."
            )
        if options.torch not in (None, "cpu"):
            raise BadInput(f"--torch: must be 'cpu', not '{options.torch}'.")
        if options.jobs is not None and options.jobs < 1:
            raise BadInput("-j: must be 1 or more.")
        self.lab = lab
        self.monitor = monitor
        self.jobs = options.jobs or host.cores()
        self.services = Services(lab, options, monitor)
        self.runner = Runner(self.services, self.jobs)
        self._pool = ThreadPoolExecutor(self.jobs + _AHEAD)
        self._background = ThreadPoolExecutor(1)  # its work waits for the other pool's
        self._unfinished: set[Future[Any]] = set()
        self._fetching: list[Future[Any]] = []
        self._cluster: Cluster | None = None
        if options.scheduler:
            from fixedin.running import cluster

            self._cluster = cluster.Cluster(options.scheduler, options, self.services)
            self.jobs = options.jobs or self._cluster.threads or 1

    @property
    def context(self) -> Context:
        services = self.services
        is_local = not self._cluster and not services.options.baked
        local = LocalSteps(services, self.runner, self.locks, self._run_ahead, self._in_background)
        return Context(
            self.lab,
            self,
            services.catalog,
            self.monitor,
            services.sources,
            services.builder,
            local if is_local else None,
        )

    @property
    def runs_made(self) -> int:
        return self.runner.steps.runs_made

    def __enter__(self) -> Workbench:
        self._umask = os.umask(0o022)  # a container's user must be able to read the store
        self._exits = ExitStack()
        if machine := self._engines_machine():
            self._exits.enter_context(host.containers_on(machine))
        return self

    def _engines_machine(self) -> str | None:
        """Only baked images can run on a remote daemon, and only off Linux is it in a VM."""
        if self.services.options.baked or sys.platform != "linux":
            with suppress(LabError):  # the first run says so
                return self.services.daemon().traits.machine
        return None

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        try:
            started = [*self._unfinished.copy(), *self._fetching]
            if error is not None or not all(future.done() for future in started):
                self.monitor.stop()
            if self._cluster:
                self._cluster.close()
            # Queued work ends as it starts. A cancelled future would never wake `each`.
            for pool in (self._background, self._pool):
                pool.shutdown(wait=False)
            wait([*started, *self._unfinished.copy()], _CLEAN_UP_SECONDS)
            self.runner.steps.close()
            self.services.close(trims=error is None or isinstance(error, Exception))
        finally:
            os.umask(self._umask)
            self._exits.close()
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise disk_failure(error) from error

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`work` on every item, in parallel, begun in order. The first exception ends it."""

        def guarded(item: T) -> R:
            self.monitor.check()
            return work(item)

        futures = [self._pool.submit(guarded, item) for item in items]
        self._unfinished.update(futures)
        for future in futures:
            future.add_done_callback(self._unfinished.discard)
        wait(futures, return_when=FIRST_EXCEPTION)
        for future in futures:
            error = future.exception() if future.done() else None
            if error is not None and not isinstance(error, Interrupted):
                raise error
        return [future.result() for future in futures]

    def run_all(self, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
        everything = with_references(trials)
        results = self._run_batch(everything, repeat)
        references = dict(zip(everything[len(trials) :], results[len(trials) :], strict=True))
        # Nothing else runs or installs by now, which measuring needs.
        for number, trial in enumerate(trials):
            if trial.reference:
                own, reference = results[number], references[trial.reference]
                results[number] = against_reference(trial, own, reference, self.measure, repeat)
        return results[: len(trials)]

    def fetch_ahead(self, trials: Sequence[Trial]) -> None:
        def fetch(trial: Trial) -> None:
            self.monitor.check()
            locks = self._locks_or_result(trial)
            # A large one first has the disk checked, and is announced.
            if isinstance(locks, list) and sum(lock.size for lock in locks) <= LARGE_BYTES:
                self.runner.fetch_for(trial, locks)

        for trial in () if self._cluster else trials:
            self._fetching.append(self._pool.submit(fetch, trial))

    def _run_ahead(self, trial: Trial, repeat: int) -> None:
        """Only with its locks at hand, so that a first command downloads nothing in vain.

        If it fails, that is reported where it is asked for.
        """

        def run() -> None:
            self.monitor.check()
            locks = [self.services.locks.at_hand(placed.spec) for placed in trial.steps]
            if all(locks):
                self.runner.run(trial, list(filter(None, locks)), repeat)

        self._fetching.append(self._pool.submit(run))

    def _in_background(self, work: Callable[[], object]) -> None:
        self._fetching.append(self._background.submit(work))

    def measure(self, trial: Trial) -> Judgement:
        return self.runner.measure(trial, self.locks(trial))

    def _run_batch(self, trials: Sequence[Trial], repeat: int) -> list[Result]:
        # Cheapest first. The size of the wheels stands for both download and import time.
        # Finding it checks every name and pin, so bad input is refused before anything runs.
        sizes = self.each(self._expected_size, trials)
        order = sorted(range(len(trials)), key=sizes.__getitem__)
        batch = Batch(trials, order, self._locks_or_result, self.monitor)
        if self._cluster:
            ready = [entry for entry in self.each(batch.locked, order) if entry]
            for number, result in self._cluster.run(ready, repeat):
                batch.finish(number, result)
        else:
            self._check_room(trials)
            waiting = order[self.jobs + _AHEAD :]
            large = [number for number in reversed(waiting) if sizes[number] > LARGE_BYTES]
            # These all wait for one run of their reference, which leaves time to install them.
            models = [number for number in order if trials[number].steps[0].step.is_a_reference]
            tasks: list[Callable[[], None]] = [
                partial(batch.fetch_ahead, self.runner, [*large, *models]),
                *[batch.resolve_ahead] * (_AHEAD - 1),
                *(partial(batch.run, self.runner, number, repeat) for number in order),
            ]
            self.each(lambda task: task(), tasks)
        return batch.results

    def forecast(self, trials: Sequence[Trial]) -> Forecast:
        everything = with_references(trials)
        self.each(self._expected_size, everything)  # refuses bad input as a run would
        locks = self.each(self._locks_or_result, everything)
        found = forecast(self.services, self.runner, list(zip(everything, locks, strict=True)))
        return replace(found, known=found.known[: len(trials)])

    def locks(self, trial: Trial) -> list[Lock]:
        if trial.needs_gpu and not self._has_gpu:
            raise Unavailable("needs a GPU")
        is_measured = trial.comparison and trial.comparison.is_measured
        if is_measured and (self._cluster or self.services.options.baked):
            raise Unavailable("time and memory are not measured with --baked or --scheduler")
        for placed in trial.steps:
            if placed.base and not self._cluster:
                self.services.engine().base_id(placed.base)  # before earlier steps download
        return [self.services.locks.lock(placed.spec) for placed in trial.steps]

    def shell(self, trial: Trial, number: int, command: tuple[str, ...]) -> int:
        """Runs `command` on the terminal in place of step `number`, and returns its status."""
        locks = self.locks(trial)
        inputs = self.runner.inputs_of(trial, locks, number)
        job = Job(trial.steps[number], locks[number], inputs, trial.limits)
        engine = self.services.engine()
        with fresh_container(self.services, job) as container:
            return engine.shell(replace(container, command=command))

    def _check_room(self, trials: Sequence[Trial]) -> None:
        """A small run starts at once. A large one first resolves, to learn its size."""
        services = self.services
        runnable = [trial for trial in trials if self._has_gpu or not trial.needs_gpu]
        guess = 0
        for spec in {placed.spec for trial in runnable for placed in trial.steps}:
            lock = services.locks.at_hand(spec)
            if lock is None or not services.environments.is_installed(lock):
                guess += max(1, services.locks.expected_size(spec))
        is_tight = guess and services.cache.free_bytes() < _ROOM_FOR_ANY_SMALL_RUN
        if guess <= LARGE_BYTES and not is_tight:
            return
        expected = self.forecast(runnable)
        if expected.lack_of_room:
            so_far = "Finished runs are kept." if self.runs_made else "Nothing was run."
            raise LabError(f"{expected.lack_of_room} {so_far}")
        if expected.needs.download_bytes > LARGE_BYTES:
            self.monitor.note(expected.summary)

    @cached_property
    def _has_gpu(self) -> bool:
        return self._cluster.has_gpu if self._cluster else host.gpu() is not None

    def _expected_size(self, trial: Trial) -> int:
        if trial.needs_gpu and not self._has_gpu:
            return 0
        return sum(self.services.locks.expected_size(placed.spec) for placed in trial.steps)

    def _locks_or_result(self, trial: Trial) -> list[Lock] | Result:
        try:
            return self.locks(trial)
        except (LabError, Unavailable, OSError) as problem:
            # The locks that it would have run with let a GPU owner's cell be checked on merging.
            steps = []
            for placed in trial.steps:
                lock = self.services.locks.committed(placed.spec)
                if lock is None:
                    return result_of(problem)
                steps.append(step_report(placed, lock, None))
            return replace(result_of(problem), steps=tuple(steps))
