"""Running one step in a fresh container."""

from __future__ import annotations

import os
import shutil
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.digests import digest_of, if_set
from fixedin.engines.protocol import MAX_DISK_MB, MAX_FILES, Container
from fixedin.errors import LabError
from fixedin.lab.given import hub_variables
from fixedin.lab.pytest_files import PYTEST_SETTINGS
from fixedin.locked import Lock
from fixedin.model import Asset, Limits, Placed, Step, Trial
from fixedin.models.guest.lines import MEMORY_VARIABLE
from fixedin.models.tasks import Mode
from fixedin.monitor import Once
from fixedin.oracles.secrets import hidden, revealed_tests
from fixedin.oracles.unmet import needs_of_all, unmet_needs
from fixedin.outcomes import Outcome, Stop
from fixedin.outside import host
from fixedin.running.admission import Admission, Claim
from fixedin.running.compiler import Compiler
from fixedin.running.examining import evidence_in
from fixedin.running.overlays import overlaid
from fixedin.running.services import Services
from fixedin.running.suite_report import read_report, write_selection
from fixedin.storage import environments
from fixedin.storage.files import left_in
from fixedin.storage.wheels import Built

_RULES = 3  # raise it with any change to containers that could change an outcome
_NEARLY_FULL_BYTES = 4 << 20
_WORTH_COMPILING = 100  # files; fewer cost less than the container that would compile them
_LEAST_GUESS_MB = 256
_SECONDS_FOR_A_REFERENCE = 900  # over the sum of its implementations' own limits
_PYTEST_OPTIONS = ("-q", "-s", "--tb=native", "-rsx", "--color=no", "-ocache_dir=/tmp/.pytest")


@dataclass(frozen=True)
class Job:
    placed: Placed
    lock: Lock
    inputs: tuple[Asset, ...]  # left by the step before
    limits: Limits
    stderr_apart: bool = False
    timed: bool = False

    @classmethod
    def of(cls, trial: Trial, locks: Sequence[Lock], number: int, inputs: tuple[Asset, ...]) -> Job:
        compares_output = trial.comparison is not None and not trial.comparison.is_measured
        apart = compares_output and number == trial.compared
        placed, limits = trial.steps[number], trial.limits
        if placed.step.is_a_reference:  # the user's limits are meant for the runtime
            limits = Limits(_SECONDS_FOR_A_REFERENCE, max(limits.memory_mb, Limits.memory_mb))
        return cls(placed, locks[number], inputs, limits, apart)

    @property
    def mounted_inputs(self) -> tuple[Asset, ...]:
        """A model's steps only read what they are handed, so it need not be copied for them."""
        return self.inputs if self.placed.step.model else ()

    @property
    def variables_of_a_model(self) -> list[tuple[str, str]]:
        return [(MEMORY_VARIABLE, str(self.limits.memory_mb))] if self.placed.step.model else []

    @property
    def mode(self) -> Mode:
        """Says what a step that runs a model does with it."""
        if self.timed:
            return "time"
        return "print" if self.stderr_apart else "check"


def command_of(step: Step, folder: str = "/case", mode: Mode = "check") -> tuple[str, ...]:
    """What follows `python` to run a step."""
    script = f"{folder}/{step.runs}{step.node}"
    if step.model:
        return script, step.model.as_json(mode)
    if not step.pytest:
        return (script, *step.args)
    # One -q more, from the step or from pytest's settings, would hide the count of tests.
    options = list(_PYTEST_OPTIONS)
    if any(Path(asset.name).name in PYTEST_SETTINGS for asset in step.files):
        options.append("--verbosity=-1")
    if "/" in step.script:  # else pytest reads no conftest.py above the test's folder
        options.append(f"--confcutdir={folder}")
    args = [arg for arg in step.args if arg not in ("-q", "-qq", "--quiet")]
    return ("-m", "pytest", *options, script, *args)


def _program_of(job: Job) -> tuple[str, ...]:
    step = job.placed.step
    python = (f"{environments.MOUNT}/bin/python", *command_of(step, mode=job.mode))
    words = (step.script, *step.args) if step.is_command else python
    if step.is_command or step.starts_in:
        return ("/bin/sh", "-c", 'cd "/work/$0" && exec "$@"', step.starts_in, *words)
    return words


def _by_name(*assets: Asset) -> tuple[Asset, ...]:
    """Of two with one name, the later one stays."""
    return tuple({asset.name: asset for asset in assets}.values())


def _add_built_files(wheel: Built, work: Path, folder: Path) -> None:
    """Adds what the build of the package in that folder wrote beside its source."""
    if wheel.generated.is_dir():
        shutil.copytree(wheel.generated, work, copy_function=shutil.copy, dirs_exist_ok=True)
        return
    # Its back end made an ordinary wheel, and a package at the folder's top hides that.
    with zipfile.ZipFile(wheel.path) as archive:
        for name in wheel.files:
            top, *below = Path(name).parts
            if below and (folder / top).is_dir() and not os.path.lexists(folder / name):
                archive.extract(name, folder)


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

    def count_run(self, label: str) -> None:
        self._labels.append(label)

    @contextmanager
    def container_to_keep(self, job: Job) -> Iterator[Container]:
        """For a step that stays alive. It waits for most of its life, so it takes no one's turn."""
        with self.container(job) as container:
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
        with self.container(job) as container, self._admission.admit(claim):
            if not services.options.baked:
                self._bytecode.prepare(container, worth_compiling)
            stored = container
            if overlay := job.placed.overlay:
                copy = overlaid(stored.environment, overlay, services.files, stored.folder / "env")
                container = replace(container, environment=copy)
            self.count_run(label)
            began = time.monotonic()
            # Each run gets its line when it ends.
            with services.monitor.task(f"running {label}", announce=False):
                outcome = services.engine().run(container)
            outcome = replace(outcome, seconds=round(time.monotonic() - began, 3))
            if _met_a_full_disk(outcome, shutil.disk_usage(container.folder).free):
                raise LabError(f"The disk filled up while {job.placed.step.script} ran.")
            self._bytecode.note_imports(stored)
            if container.traced:
                outcome = replace(outcome, trace=left_in(container.folder / "tmp" / ".trace"))
            outcome = _examined(outcome, container, job.lock)
            if outcome.exit_code == 0 and not job.placed.step.project:
                left = services.files.harvest(container.folder / "work")
                outcome = replace(outcome, files=_by_name(*job.mounted_inputs, *left))
            return hidden(job.placed.step, outcome)

    @contextmanager
    def container(self, job: Job) -> Iterator[Container]:
        """The step's container, with everything fetched and laid out, not yet started."""
        services, step = self._services, job.placed.step
        python = services.pythons.folder(job.lock.python)
        environment = services.environments.folder(job.lock, job.placed.spec)
        work = _by_name(*step.seeds, *(() if job.mounted_inputs else job.inputs))
        with services.cache.temporary() as folder:
            services.files.lay_out(
                _by_name(*step.files, *job.mounted_inputs), folder / "case", writable=False
            )
            home = folder / "work" / step.starts_in
            copied = self._copy_project(job, folder / "work")
            home.mkdir(parents=True, exist_ok=True)
            services.files.lay_out(work, home, writable=True)
            for name in step.folders:
                (home / name).mkdir(parents=True, exist_ok=True)
            (folder / "tmp" / "home").mkdir(parents=True)
            if step.selection:
                write_selection(revealed_tests(step, step.selection.only), folder / "tmp")
            yield Container(
                command=_program_of(job),
                python=python,
                environment=environment,
                guest=services.guest(),
                folder=folder,
                limits=job.limits,
                base=job.placed.base,
                gpu=job.placed.gpu,
                stderr_apart=job.stderr_apart,
                timed=job.timed,
                traced=job.placed.traced and not job.timed,
                reports_tests=step.is_command,
                notes_lookups=not job.timed,
                given=(*hub_variables(step), *job.variables_of_a_model, *step.variables),
                tools=services.programs.tools_for(environment) if step.project else None,
                most_files=MAX_FILES + copied + len(work),
            )

    def _copy_project(self, job: Job, work: Path) -> int:
        """Returns how many files and folders that made."""
        project = job.placed.step.project
        if project is None:
            return 0
        unpacked = self._services.sources.folder(project)
        shutil.copytree(unpacked, work, symlinks=True, copy_function=shutil.copy)
        for package in job.placed.spec.local:
            if package.source.editable is not None:
                wheel = self._services.builder.wheel(package.source, job.lock.python)
                _add_built_files(wheel, work, work / package.source.editable)
        return sum(1 for _ in work.rglob("*"))
