"""Running a trial: its steps in order, each from a record where there is one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fixedin import names
from fixedin.errors import LabError, Unavailable
from fixedin.model import Asset, Lock, Outcome, Placed, Result, StepReport, Trial, Verdict
from fixedin.monitor import Once
from fixedin.oracles.failures import describe
from fixedin.oracles.signature import combine, is_cacheable, judge, succeeded
from fixedin.outside import host
from fixedin.running.services import Services
from fixedin.running.steps import Job, StepRunner
from fixedin.storage.cache import disk_failure
from fixedin.storage.locks import lock_name
from fixedin.text import clipped

MAX_LOG_CHARACTERS = 100_000  # of each step


class _NotRecorded(Exception):
    pass


def result_of(problem: LabError | Unavailable | OSError) -> Result:
    if isinstance(problem, Unavailable):
        return Result(Verdict.UNAVAILABLE, str(problem))
    return Result(
        Verdict.ERROR, str(disk_failure(problem) if isinstance(problem, OSError) else problem)
    )


class Runner:
    def __init__(self, services: Services, jobs: int) -> None:
        self.steps = StepRunner(services, jobs)
        self._services = services
        self._rerun = services.options.rerun
        self._ran: Once[Outcome | None] = Once()
        self._fresh: set[str] = set()

    def run(self, trial: Trial, locks: Sequence[Lock], repeat: int = 1) -> Result:
        try:
            results = [self._attempt(trial, locks, number) for number in range(repeat)]
            # Earlier repeats are evidence too: what was seen to be flaky stays so.
            for number in itertools.count(repeat) if not self._rerun else ():
                try:
                    results.append(self._attempt(trial, locks, number, may_run=False))
                except _NotRecorded:
                    break
        except (LabError, Unavailable, OSError) as problem:
            return result_of(problem)
        return combine(results)

    def fetch_for(self, trial: Trial, locks: Sequence[Lock]) -> None:
        """Builds the environments of a trial that has never started. Its run reports any fault."""
        with suppress(LabError, Unavailable, OSError):
            first = Job(trial.steps[0], locks[0], (), trial.limits)
            if self._services.records.get(self._key(first, 0)) is None:
                for placed, lock in zip(trial.steps, locks, strict=True):
                    self._services.environments.folder(lock, placed.spec)

    def inputs_of(self, trial: Trial, locks: Sequence[Lock], number: int) -> tuple[Asset, ...]:
        """The files that the steps before step `number` leave for it."""
        inputs: tuple[Asset, ...] = ()
        for placed, lock in zip(trial.steps[:number], locks, strict=False):
            job = Job(placed, lock, inputs, trial.limits)
            outcome, _ = self._outcome(trial, job, 0, feeds_next=True, may_run=True)
            if not succeeded(placed.step, outcome):
                raise Unavailable(
                    f"{placed.step.script} failed ({judge(trial, placed.step, outcome)[1]}), "
                    f"so later steps have no files. Try --step {placed.step.script}."
                )
            inputs = outcome.files
        return inputs

    def _key(self, job: Job, attempt: int) -> str:
        return f"{self.steps.key(job)}-{attempt}"

    def _attempt(
        self, trial: Trial, locks: Sequence[Lock], number: int, may_run: bool = True
    ) -> Result:
        result = Result(
            Verdict.PASS,
            cached=True,
            versions=locks[trial.focus].versions,
            where=host.description(trial.needs_gpu),
        )
        inputs: tuple[Asset, ...] = ()
        reports, log = [], []
        for position, (placed, lock) in enumerate(zip(trial.steps, locks, strict=True), 1):
            if result.verdict is not Verdict.PASS:
                reports.append(step_report(placed, lock, None))
                continue
            job = Job(placed, lock, inputs, trial.limits)
            outcome, cached = self._outcome(trial, job, number, position < len(locks), may_run)
            reports.append(step_report(placed, lock, outcome.status))
            log.append(_section(reports[-1], outcome))
            result = replace(result, cached=result.cached and cached)
            inputs = outcome.files
            if not succeeded(placed.step, outcome):
                verdict, reason = judge(trial, placed.step, outcome)
                failure = None if trial.signature else describe(outcome)
                failures = (failure,) if failure else ()
                result = replace(result, verdict=verdict, reason=reason, failures=failures)
        return replace(result, steps=tuple(reports), log="\n".join(log))

    def _outcome(
        self, trial: Trial, job: Job, number: int, feeds_next: bool, may_run: bool
    ) -> tuple[Outcome, bool]:
        """How the step ended, and whether that was known before this lab started."""
        services = self._services
        key = self._key(job, number)

        def recorded() -> Outcome | None:
            outcome = services.records.get(key)
            if outcome is None or not is_cacheable(trial.signature, outcome):
                return None
            return (
                outcome if not feeds_next or all(map(services.files.has, outcome.files)) else None
            )

        def run() -> Outcome | None:
            """None once it is on disk, so that memory holds no output for long."""
            with services.cache.mutex(f"run-{key}"):  # another lab may be at it
                if self._rerun or recorded() is None:
                    self._fresh.add(key)
                    outcome = self.steps.run(job, f"{job.placed.step.script} of {trial.label}")
                    if not is_cacheable(trial.signature, outcome):
                        services.records.forget(key)
                        return outcome
                    services.records.put(key, outcome)
            return None

        outcome = None if self._rerun else recorded()
        if outcome is None and not may_run:
            raise _NotRecorded
        outcome = outcome or self._ran.get(key, run) or services.records.get(key)
        if outcome is None:
            raise LabError("A run's record was removed while the lab ran. Run again.")
        return outcome, key not in self._fresh


def step_report(placed: Placed, lock: Lock, status: str | None) -> StepReport:
    asked = {"python", *map(names.name_of, placed.spec.requires)}
    versions = {name: version for name, version in lock.versions.items() if name in asked}
    environment = lock.digest[:12], lock_name(placed.spec), lock.day
    return StepReport(placed.step.label, placed.moved, *environment, versions, status)


def _section(report: StepReport, outcome: Outcome) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    return f"--- {report.step} ({versions})\n{clipped(outcome.text, MAX_LOG_CHARACTERS)}"
