"""Running one step: its turn, its container, and what it leaves."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fixedin.digests import digest_of, if_set
from fixedin.engines.protocol import MAX_DISK_MB, Container
from fixedin.errors import LabError
from fixedin.locked import Lock
from fixedin.monitor import Once
from fixedin.oracles.secrets import hidden
from fixedin.oracles.unmet import needs_of_all, unmet_needs
from fixedin.outcomes import Outcome, Stop
from fixedin.outside import host
from fixedin.running.admission import Admission, Claim
from fixedin.running.compiler import Compiler
from fixedin.running.examining import evidence_in
from fixedin.running.jobs import Job
from fixedin.running.laying_out import by_name, fresh_container, installed
from fixedin.running.services import Services
from fixedin.running.sharing import SharedContainers
from fixedin.running.suite_report import read_report
from fixedin.storage.files import left_in

_RULES = 3  # raise it with any change to containers that could change an outcome
_NEARLY_FULL_BYTES = 4 << 20
_WORTH_COMPILING = 100  # files; fewer cost less than the container that would compile them
_WORTH_COMPILING_FOR_REPEATS = 25
_LEAST_GUESS_MB = 256


def _met_a_full_disk(outcome: Outcome, free_bytes: int) -> bool:
    """A step that met a full disk may have failed, or passed, for that reason alone."""
    if free_bytes < _NEARLY_FULL_BYTES:
        return True
    # It may have removed what it wrote. With more room than it may use, the error is its own.
    says_so = outcome.exit_code != 0 and "No space left on device" in outcome.output
    return says_so and free_bytes < MAX_DISK_MB << 20


def _examined(outcome: Outcome, container: Container, lock: Lock) -> Outcome:
    """Adds how each test ended, and what the container lacked for each failure."""
    evidence = evidence_in(container, lock.versions)
    if container.reports_tests:
        outcome = replace(outcome, tests=read_report(container.folder / "tmp", outcome, evidence))
    if not outcome.exit_code:  # it passed, or was stopped
        return replace(outcome, unmet=())
    if outcome.tests and outcome.tests.failed:
        return replace(outcome, unmet=needs_of_all(outcome.tests.failed))
    evidence = replace(evidence, exit_code=outcome.exit_code)
    return replace(outcome, unmet=unmet_needs(outcome.output, evidence))


class StepRunner:
    def __init__(self, services: Services, jobs: int) -> None:
        self._services = services
        self._jobs = jobs
        self._admissions: Once[Admission] = Once()
        self._bytecode = Compiler(services)
        self._containers = SharedContainers(services, jobs)
        self._peaks_mb: dict[str, int] = {}  # by step
        self._labels: list[str] = []  # of every run; unlike a counter, a list needs no lock

    @property
    def runs_made(self) -> int:
        return len(self._labels)

    @property
    def _admission(self) -> Admission:
        def make() -> Admission:
            memory_mb = self._services.engine().memory_mb
            is_elsewhere = memory_mb != host.memory_mb()  # then what is free here says nothing
            available = (lambda: memory_mb) if is_elsewhere else host.available_memory_mb
            return Admission(self._jobs, memory_mb, available, self._services.monitor)

        return self._admissions.get(None, make)

    def key(self, job: Job) -> str:
        """Of everything that can change the outcome."""
        engine = self._services.engine()
        return digest_of(
            _RULES,
            job.placed.step.digest,
            [asset.key for asset in job.inputs],
            job.lock.digest,
            engine.base_id(job.placed.base),
            (float(job.limits.timeout), job.limits.memory_mb, job.limits.threads),
            engine.name,
            host.architecture(),
            host.gpu() if job.placed.gpu else None,
            *if_set(
                stderr_apart=job.stderr_apart,
                variables=job.placed.step.variables,
                overlay=job.placed.overlay and job.placed.overlay.files,
                traced=job.placed.traced,
                has_tools=job.placed.step.project is not None,
            ),
        )

    def run(self, job: Job, label: str) -> Outcome:
        claim = Claim(job.limits.threads, self._expected_mb(job), job.placed.gpu)
        outcome = self._run(job, label, claim)
        if outcome.stop in (Stop.KILLED, Stop.MEMORY) and claim.had_company:
            # Its neighbours may have taken the memory, so it gets the machine to itself.
            outcome = self._run(job, label, Claim(claim.threads, self._admission.memory_mb))
        step = job.placed.step.digest
        self._peaks_mb[step] = max(self._peaks_mb.get(step, 0), outcome.peak_mb)
        return outcome

    def run_alone(self, job: Job, label: str) -> Outcome:
        """For measuring, so every file that it is known to import is compiled first."""
        whole_machine = Claim(job.limits.threads, self._admission.memory_mb)
        return self._run(replace(job, timed=True), label, whole_machine, 1)

    def close(self) -> None:
        self._containers.close()

    def count_run(self, label: str) -> None:
        self._labels.append(label)

    @contextmanager
    def container_to_keep(self, job: Job) -> Iterator[Container]:
        """For a step that stays alive. It waits for most of its life, so it takes no one's turn."""
        with fresh_container(self._services, job) as container:
            self._bytecode.prepare(container, _WORTH_COMPILING)
            yield container
            self._bytecode.note_imports(container)

    def _expected_mb(self, job: Job) -> int:
        """What the step has used before, with a margin; else a guess from the wheels' size."""
        if peak := self._peaks_mb.get(job.placed.step.digest):
            expected = peak * 5 // 4
        else:
            expected = _LEAST_GUESS_MB + (job.lock.size >> 20)
        return min(expected, job.limits.memory_mb)

    def _run(
        self, job: Job, label: str, claim: Claim, worth_compiling: int = _WORTH_COMPILING
    ) -> Outcome:
        services = self._services
        with (
            services.room.taken_by(job.lock),
            installed(services, job) as installation,
            self._containers.lent(job, self.key(job), installation) as shared,
            self._admission.admit(claim),
        ):
            container = shared.container
            if not services.options.baked:
                is_a_repeat = shared.waits  # and more are likely to follow
                least = min(worth_compiling, _WORTH_COMPILING_FOR_REPEATS)
                self._bytecode.prepare(container, least if is_a_repeat else worth_compiling)
            self.count_run(label)
            with services.monitor.task(f"running {label}", announce=False):
                outcome = shared.run()
            if _met_a_full_disk(outcome, shutil.disk_usage(container.folder).free):
                raise LabError(f"The disk filled up while {job.placed.step.script} ran.")
            self._bytecode.note_imports(container)
            if container.traced:
                outcome = replace(outcome, trace=left_in(container.folder / "tmp" / ".trace"))
            outcome = _examined(outcome, container, job.lock)
            if outcome.exit_code == 0 and not job.placed.step.project:
                left = services.files.harvest(container.folder / "work")
                outcome = replace(outcome, files=by_name(*job.mounted_inputs, *left))
            return hidden(job.placed.step, outcome)
