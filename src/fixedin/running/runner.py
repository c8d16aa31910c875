"""Running a trial: its steps in order, each from a record where there is one."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fixedin import names
from fixedin.errors import BuildFailed, LabError, Unavailable
from fixedin.locked import Lock
from fixedin.model import Asset, Placed, Trial
from fixedin.monitor import Once
from fixedin.oracles.judging import combine, is_cacheable, judge
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Outcome, Result, StepReport, Verdict
from fixedin.outside import host
from fixedin.running.jobs import Job
from fixedin.running.laying_out import installed
from fixedin.running.services import Services
from fixedin.running.spreading import Spreader
from fixedin.running.steps import StepRunner
from fixedin.storage.cache import disk_failure
from fixedin.storage.locks import name_as_locked
from fixedin.text import clipped, versions_in_words

MAX_LOG_CHARACTERS = 100_000  # of each step


class _NotRecorded(Exception):
    pass


def result_of(problem: LabError | Unavailable | OSError) -> Result:
    if isinstance(problem, Unavailable):
        log = problem.log if isinstance(problem, BuildFailed) else ""
        return Result(Verdict.UNAVAILABLE, str(problem), log=log)
    return Result(
        Verdict.ERROR, str(disk_failure(problem) if isinstance(problem, OSError) else problem)
    )


def check_lab(trial: Trial, result: Result) -> None:
    """A search cannot step around a failure of the lab: the gap would look like a finding."""
    if result.verdict is Verdict.ERROR:
        raise LabError(f"{trial.label}: {result.reason} Finished runs are kept; run again.")


class Runner:
    def __init__(self, services: Services, jobs: int) -> None:
        self.steps = StepRunner(services, jobs)
        self._spreader = Spreader(jobs)
        self._services = services
        self._rerun = services.options.rerun
        self._ran: Once[Outcome | None] = Once()
        self._before_rerun: Once[list[Result]] = Once()
        self._fresh: set[str] = set()
        self._warm: set[str] = set()

    def run(self, trial: Trial, locks: Sequence[Lock], repeat: int = 1) -> Result:
        if trial.comparison and trial.comparison.is_measured:
            repeat = 1  # this run only shows that it passes; `measure` repeats it
        elif trial.comparison:
            repeat = max(repeat, 2)  # output that differs from itself would differ from any other
        try:
            if self._rerun:
                return self._run_again(trial, locks, repeat)
            results = self._attempts(trial, locks, range(repeat))
            # Earlier repeats are evidence too: what was seen to be flaky stays so.
            results += self._recorded_attempts(trial, locks, repeat)
            return combine(results, trial.comparison)
        except (LabError, Unavailable, OSError) as problem:
            return result_of(problem)

    def _attempts(self, trial: Trial, locks: Sequence[Lock], numbers: range) -> list[Result]:
        return self._spreader.attempts(partial(self._attempt, trial, locks), numbers)

    def _run_again(self, trial: Trial, locks: Sequence[Lock], repeat: int) -> Result:
        """New runs replace the stored ones, unless those disagree: then they join them."""
        key = trial.digest, *(lock.digest for lock in locks)
        earlier = self._before_rerun.get(key, lambda: self._recorded_attempts(trial, locks, 0))
        was = combine(earlier, trial.comparison).verdict if earlier else None
        kept = earlier if was is Verdict.FLAKY else []
        fresh = self._attempts(trial, locks, range(len(kept), len(kept) + repeat))
        now = combine(fresh, trial.comparison).verdict
        result = combine([*fresh, *kept], trial.comparison)
        if was in (None, now):
            return result
        note = f"The stored runs were {was}, and now it gave {now}."
        return replace(result, notes=(*result.notes, note))

    def _recorded_attempts(self, trial: Trial, locks: Sequence[Lock], first: int) -> list[Result]:
        results = []
        with suppress(_NotRecorded):
            for number in itertools.count(first):
                results.append(self._attempt(trial, locks, number, may_run=False))
        return results

    def stored(self, trial: Trial, locks: Sequence[Lock]) -> Result | None:
        """The result, if records give it with nothing to run."""
        if trial.comparison and trial.comparison.is_measured:
            return None
        results = self._recorded_attempts(trial, locks, 0)
        return combine(results, trial.comparison) if results else None

    def measure(self, trial: Trial, locks: Sequence[Lock]) -> Judgement:
        """One new run of the compared step, with no other beside it. It is not stored."""
        placed = trial.steps[trial.compared]
        inputs = self.inputs_of(trial, locks, trial.compared)
        job = Job.of(trial, locks, trial.compared, inputs)
        label = f"{placed.step.script} of {trial.label}"
        # A first run shows which files to compile, and brings them into the page cache.
        key = self._key(job, 0)
        if key not in self._fresh and key not in self._warm:
            self.steps.run_alone(job, label)
            self._warm.add(key)
        return judge(trial, placed.step, self.steps.run_alone(job, label))

    def fetch_for(self, trial: Trial, locks: Sequence[Lock]) -> None:
        """Builds the environments of a trial that has never started. Its run reports any fault."""
        with suppress(LabError, Unavailable, OSError):
            first = Job.of(trial, locks, 0, ())
            if self._services.records.get(self._key(first, 0)) is None:
                for number, lock in enumerate(locks):
                    if self._services.room.allows_ahead(lock):
                        with installed(self._services, Job.of(trial, locks, number, ())):
                            pass

    def inputs_of(self, trial: Trial, locks: Sequence[Lock], number: int) -> tuple[Asset, ...]:
        """The files that the steps before step `number` leave for it."""
        inputs: tuple[Asset, ...] = ()
        for earlier, placed in enumerate(trial.steps[:number]):
            job = Job.of(trial, locks, earlier, inputs)
            outcome, _ = self._outcome(trial, job, 0, feeds_next=True, may_run=True)
            judgement = judge(trial, placed.step, outcome)
            if judgement.verdict is not Verdict.PASS:
                raise Unavailable(
                    f"{placed.step.script} failed ({judgement.reason}), "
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
            notes=trial.notes,
        )
        inputs: tuple[Asset, ...] = ()
        reports, log = [], []
        for position, (placed, lock) in enumerate(zip(trial.steps, locks, strict=True), 1):
            if result.verdict is not Verdict.PASS:
                reports.append(step_report(placed, lock, None))
                continue
            job = Job.of(trial, locks, position - 1, inputs)
            is_shared = placed.step.is_a_reference and position < len(locks)
            attempt = 0 if is_shared else number
            outcome, cached = self._outcome(trial, job, attempt, position < len(locks), may_run)
            if attempt != number and not may_run and outcome.exit_code != 0:
                raise _NotRecorded  # its one record would pass for any number of repeats
            reports.append(step_report(placed, lock, outcome.status))
            log.append(_section(reports[-1], outcome))
            judgement = judge(trial, placed.step, outcome)
            result = replace(
                result,
                verdict=judgement.verdict,
                reason=judgement.reason,
                cached=result.cached and cached,
                failures=(judgement.failure,) if judgement.failure else (),
                notes=(*result.notes, *placed.step.notes, *lock.notes, *judgement.notes),
                excuse=judgement.excuse,
                seconds=result.seconds + (0 if is_shared else outcome.seconds),
                script_seconds=result.script_seconds + (0 if is_shared else outcome.script_seconds),
                tests=outcome.tests,
                trace=result.trace + outcome.trace,
                unmet=outcome.unmet,
            )
            if position - 1 == trial.compared and judgement.verdict is Verdict.PASS:
                result = replace(result, output=_printed(trial, outcome, judgement))
            inputs = outcome.files
        return replace(result, steps=tuple(reports), log="\n".join(log))

    def _outcome(
        self, trial: Trial, job: Job, number: int, feeds_next: bool, may_run: bool
    ) -> tuple[Outcome, bool]:
        """How the step ended, and whether that was known before this lab started."""
        services = self._services
        key = self._key(job, number)

        def recorded() -> Outcome | None:
            outcome = services.records.get(key)
            if outcome is None or not is_cacheable(trial, outcome):
                return None
            if feeds_next and not all(map(services.files.has, outcome.files)):
                return None
            return outcome

        def run() -> Outcome | None:
            """None once it is on disk, so that memory holds no output for long."""
            with services.cache.mutex(f"run-{key}"):  # another lab may be at it
                if self._rerun or recorded() is None:
                    self._fresh.add(key)
                    outcome = self.steps.run(job, f"{job.placed.step.script} of {trial.label}")
                    if not is_cacheable(trial, outcome):
                        services.records.forget(key)
                        return outcome
                    services.records.put(key, outcome)
            return None

        outcome = None if self._rerun and may_run else recorded()
        if outcome is None and not may_run:
            raise _NotRecorded
        if outcome is None:
            outcome = self._ran.get(key, run)
        if outcome is None:  # it ran, and is on disk
            outcome = services.records.get(key)
        if outcome is None:
            raise LabError("A run's record was removed while fixedin ran. Run again.")
        return outcome, key not in self._fresh


def _printed(trial: Trial, outcome: Outcome, judgement: Judgement) -> str | None:
    if trial.comparison is None:
        return clipped(outcome.output, MAX_LOG_CHARACTERS)  # enough to tell that releases differ
    # Releases mostly print the same, and it can be large.
    return None if judgement.output is None else sys.intern(judgement.output)


def step_report(placed: Placed, lock: Lock, status: str | None) -> StepReport:
    asked = {"python", *map(names.name_of, placed.spec.requires)}
    versions = {name: version for name, version in lock.versions.items() if name in asked}
    return StepReport(
        step=placed.step.label,
        moved=placed.moved,
        lock=lock.digest[:12],
        lock_file=name_as_locked(placed.spec, lock),
        day=lock.day,
        versions=versions,
        status=status,
        undated=lock.undated,
    )


def _section(report: StepReport, outcome: Outcome) -> str:
    versions = versions_in_words(report.versions)
    return f"--- {report.step} ({versions})\n{clipped(outcome.text, MAX_LOG_CHARACTERS)}"
