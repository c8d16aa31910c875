"""Running one step in a fresh container."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.engines.protocol import GUEST_SCRIPTS, Container
from fixedin.errors import LabError
from fixedin.model import Asset, Limits, Lock, Outcome, Placed, Step, digest_of
from fixedin.monitor import Once
from fixedin.outside import host
from fixedin.running import bytecode
from fixedin.running.admission import Admission
from fixedin.running.services import Services
from fixedin.storage import environments, pythons

_RULES = 2  # raise it with any change to containers that could change an outcome
_NEARLY_FULL_BYTES = 4 << 20
_WORTH_COMPILING = 100  # files; fewer cost less than the container that would compile them
PYTEST_OPTIONS = ("-q", "-s", "--tb=native", "-rN", "--color=no", "-p", "no:cacheprovider")


@dataclass(frozen=True)
class Job:
    placed: Placed
    lock: Lock
    inputs: tuple[Asset, ...]  # left by the step before
    limits: Limits


def command_of(step: Step, folder: str = "/case") -> tuple[str, ...]:
    """What follows `python` to run a step."""
    script = f"{folder}/{step.script}"
    if step.pytest:
        return ("-m", "pytest", *PYTEST_OPTIONS, script, *step.args)
    return (script, *step.args)


class StepRunner:
    def __init__(self, services: Services, jobs: int) -> None:
        self._services = services
        self._admission = Admission(jobs, host.memory_mb(), services.monitor)
        self._guest: Once[Path] = Once()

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
        )

    def run(self, job: Job, label: str) -> Outcome:
        services = self._services
        with self.container(job) as container, self._admission.admit(job.limits, job.placed.gpu):
            if not services.options.baked:
                self._compile_imports(container)
            began = time.monotonic()
            # Each run gets its line when it ends.
            with services.monitor.task(f"running {label}", announce=False):
                outcome = services.engine().run(container)
            outcome = replace(outcome, seconds=round(time.monotonic() - began, 3))
            # A step that met a full disk may have failed, or passed, for that reason alone.
            if shutil.disk_usage(container.folder).free < _NEARLY_FULL_BYTES or (
                outcome.exit_code != 0 and "No space left on device" in outcome.output
            ):
                raise LabError(f"The disk filled up while {job.placed.step.script} ran.")
            bytecode.note_imports(container.environment, container.folder / "tmp")
            if outcome.exit_code == 0:
                outcome = replace(outcome, files=services.files.harvest(container.folder / "work"))
            return outcome

    @contextmanager
    def container(self, job: Job) -> Iterator[Container]:
        """The step's container, with everything fetched and laid out, not yet started."""
        services, step = self._services, job.placed.step
        python = services.pythons.folder(job.lock.python)
        environment = services.environments.folder(job.lock, job.placed.spec)
        work = {asset.name: asset for asset in (*step.seeds, *job.inputs)}
        with services.cache.temporary() as folder:
            services.files.lay_out(step.files, folder / "case", writable=False)
            services.files.lay_out(work.values(), folder / "work", writable=True)
            (folder / "tmp" / "home").mkdir(parents=True)
            yield Container(
                command=(f"{environments.MOUNT}/bin/python", *command_of(step)),
                python=python,
                environment=environment,
                guest=self._guest.get(None, self._copy_guest_scripts),
                folder=folder,
                limits=job.limits,
                base=job.placed.base,
                gpu=job.placed.gpu,
            )

    def _copy_guest_scripts(self) -> Path:
        """Into the cache, which an engine can see and read wherever fixedin is installed."""
        folder = self._services.cache.scratch() / "guest"
        folder.mkdir()
        for script in GUEST_SCRIPTS.glob("[!_]*.py"):
            shutil.copyfile(script, folder / script.name)
        return folder

    def _compile_imports(self, container: Container) -> None:
        environment, cache = container.environment, self._services.cache
        if len(bytecode.pending(environment)) < _WORTH_COMPILING:
            return
        with cache.mutex(f"bytecode-{environment.name}"), cache.temporary() as folder:
            if not (files := bytecode.pending(environment)):
                return
            for name in ("case", "work", "tmp"):
                (folder / name).mkdir()
            (folder / "case" / "files").write_text("".join(f"{each}\n" for each in files))
            script = (f"{pythons.MOUNT}/bin/python3", "-IS", "/lab/precompile.py", "/case/files")
            compiler = replace(
                container,
                command=script,
                folder=folder,
                limits=Limits(timeout=600),
                gpu=False,
                maintenance=True,
            )
            with suppress(LabError):  # bytecode is only speed; the step will meet any real fault
                self._services.engine().run(compiler)
                bytecode.mark_done(environment, files)
