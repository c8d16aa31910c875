"""Filling a step's folders, and describing the container that mounts them."""

from __future__ import annotations

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fixedin.engines.protocol import MAX_FILES, Container
from fixedin.lab.given import hub_variables
from fixedin.model import Asset
from fixedin.oracles.secrets import revealed_tests
from fixedin.running.jobs import Job, program_of
from fixedin.running.services import Services
from fixedin.running.suite_report import write_selection
from fixedin.storage.wheels import Built


@dataclass(frozen=True)
class Installation:
    python: Path
    environment: Path


@contextmanager
def installed(services: Services, job: Job) -> Iterator[Installation]:
    """Fetches the job's Python and packages. The cache keeps them until the block ends."""
    with (
        services.pythons.held(job.lock.python) as python,
        services.environments.held(job.lock, job.placed.spec) as environment,
    ):
        yield Installation(python, environment)


@contextmanager
def fresh_container(services: Services, job: Job) -> Iterator[Container]:
    """The step's container, with everything fetched and laid out, not yet started."""
    with installed(services, job) as installation, services.cache.temporary() as folder:
        yield laid_out(services, job, installation, folder)


def laid_out(services: Services, job: Job, installation: Installation, folder: Path) -> Container:
    step, environment = job.placed.step, installation.environment
    read_only = by_name(*step.files, *job.mounted_inputs)
    services.files.lay_out(read_only, folder / "case", writable=False)
    copied = fill_working_folders(services, job, folder)
    return Container(
        command=program_of(job),
        python=installation.python,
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
        most_files=MAX_FILES + copied,
    )


def fill_working_folders(services: Services, job: Job, folder: Path) -> int:
    """Fills `work` and `tmp`, which are empty or absent. Returns how many files that copied."""
    step = job.placed.step
    of_the_project = _copy_project(services, job, folder / "work")
    home = folder / "work" / step.starts_in
    home.mkdir(parents=True, exist_ok=True)
    writable = by_name(*step.seeds, *(() if job.mounted_inputs else job.inputs))
    services.files.lay_out(writable, home, writable=True)
    for name in step.folders:
        (home / name).mkdir(parents=True, exist_ok=True)
    (folder / "tmp" / "home").mkdir(parents=True)
    if step.selection:
        write_selection(revealed_tests(step, step.selection.only), folder / "tmp")
    return of_the_project + len(writable)


def by_name(*assets: Asset) -> tuple[Asset, ...]:
    """Of two with one name, the later one stays."""
    return tuple({asset.name: asset for asset in assets}.values())


def _copy_project(services: Services, job: Job, work: Path) -> int:
    """Returns how many files and folders that made."""
    project = job.placed.step.project
    if project is None:
        return 0
    unpacked = services.sources.folder(project)
    shutil.copytree(unpacked, work, symlinks=True, copy_function=shutil.copy, dirs_exist_ok=True)
    for package in job.placed.spec.local:
        if package.source.editable is not None:
            wheel = services.builder.wheel(package.source, job.lock.python)
            _add_built_files(wheel, work, work / package.source.editable)
    return sum(1 for _ in work.rglob("*"))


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
