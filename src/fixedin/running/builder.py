"""The wheel builder. A source's own code runs only in a container, which has no network."""

from __future__ import annotations

import filecmp
import json
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from fixedin import names
from fixedin.digests import digest_of
from fixedin.engines.protocol import Container, Engine
from fixedin.errors import BadInput, BuildFailed, LabError, Unavailable
from fixedin.lab.assets import is_inside
from fixedin.lab.projects.build_system import BuildSystem, read_build_system
from fixedin.lab.questions import as_of
from fixedin.locked import Lock, Locked
from fixedin.model import TODAY, EnvSpec, Limits
from fixedin.monitor import Monitor, Once
from fixedin.oracles.failures import build_error
from fixedin.outcomes import Outcome
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.outside.index import Index
from fixedin.sources import Source
from fixedin.storage import environments
from fixedin.storage.cache import Cache, make_accessible, write_whole
from fixedin.storage.compilers import compilers
from fixedin.storage.environments import Environments
from fixedin.storage.locks import Locks
from fixedin.storage.programs import Programs
from fixedin.storage.pythons import Pythons
from fixedin.storage.sources import Sources
from fixedin.storage.wheels import GENERATED, Built, read_wheel
from fixedin.text import clipped, one_line, read_text, versions_in_words

_RULES = 2  # raise it with any change that could make a source build differently
_SECONDS = 1800
_MEMORY_MB = 8192
_MOST_FILES = 500_000
_LOG_CHARACTERS = 100_000
_FIRST_DAY = "2019-03-01"  # before it, setuptools could not build by PEP 517
_VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)


class Parts(Protocol):
    """Building needs locks and environments, which in turn need built wheels."""

    cache: Cache
    conda: Conda
    index: Index
    monitor: Monitor
    programs: Programs
    pythons: Pythons
    sources: Sources
    locks: Locks
    environments: Environments

    def guest(self) -> Path: ...

    def build_engine(self) -> Engine: ...


@dataclass(frozen=True)
class _Attempt:
    source: Source
    system: BuildSystem
    spec: EnvSpec
    has_asked: bool = False  # the back end, what more it needs
    has_compilers: bool = False
    has_git: bool = False


class Builder:
    def __init__(self, parts: Parts, jobs: int, retries: bool, may_build: bool) -> None:
        """With `retries`, a build that failed in an earlier run is tried again."""
        self._parts = parts
        self._slots = threading.Semaphore(jobs)
        self._retries = retries
        self._may_build = may_build
        self._wheels: Once[Built] = Once()

    def wheel(self, source: Source, python: str | None) -> Built:
        return self._wheels.get((source, python), lambda: self._find(source, python))

    def wheel_of(self, package: Locked, lock: Lock, spec: EnvSpec) -> Path:
        for local in spec.local:
            if local.name == package.name:
                return self.wheel(local.source, lock.python).path
        if stored := self._stored(package.sha256[0], lock.python, any_python=False):
            return stored.path
        release = self._parts.index.published(package.name, package.version, spec.index)
        source = release and release.archive and self._parts.sources.of_release(release.archive)
        if not source or source.digest not in package.sha256:
            raise LabError(
                f"The index lacks the locked source of {package.name} {package.version}."
            )
        return self.wheel(source, lock.python).path

    def _find(self, source: Source, python: str | None) -> Built:
        cache = self._parts.cache
        if source.is_wheel:
            wheel = self._keep(source, self._parts.sources.path(source), source.name, "given")
            if python and not wheel.fits(python):
                raise Unavailable(f"{source.name} is not for Python {names.minor_of(python)}")
            return wheel
        # An old setup.py often chooses its dependencies by the Python that runs it.
        any_python = not source.from_index
        with cache.mutex(f"build-{source.digest}"):
            if stored := self._stored(source.digest, python, any_python):
                return stored
            if not self._may_build:
                reason = f"{source.name} has to be built, and --plan builds nothing"
                raise BuildFailed(reason, "", is_lasting=False)
            with self._slots, self._parts.monitor.task(f"building {source.name}"):
                return self._build_or_recall(source, python)

    def _stored(self, digest: str, python: str | None, any_python: bool) -> Built | None:
        cache = self._parts.cache
        minor = "*" if any_python or python is None else names.minor_of(python)
        for folder in sorted((cache.root / "wheels").glob(f"{_name(digest)}-{minor}")):
            cache.lease(folder)
            for wheel in map(read_wheel, folder.glob("*.whl")):
                if python is None or wheel.fits(python):
                    return wheel
        return None

    def _keep(
        self, source: Source, file: Path, filename: str, suffix: str, built_in: Path | None = None
    ) -> Built:
        """With `built_in`, the files that the build wrote there are kept too."""

        def copy(target: Path) -> None:
            read_wheel(shutil.copyfile(file, target / filename))
            if built_in:
                _copy_changes(self._parts.sources.folder(source), built_in, target / GENERATED)

        folder = self._parts.cache.entry("wheels", f"{_name(source.digest)}-{suffix}", copy)
        return read_wheel(next(folder.glob("*.whl")))

    def _build_or_recall(self, source: Source, python: str | None) -> Built:
        """Only a release's failure is kept: a bisect would meet it again in every run."""
        cache = self._parts.cache
        kept = cache.root / "notes" / f"build-{_name(source.digest)}-{python}.json"
        if source.from_index and not self._retries:
            with suppress(OSError, ValueError):
                raise BuildFailed(*json.loads(kept.read_text()))
        failures = []
        for day in dict.fromkeys(source.days):
            try:
                return self._build(self._first_attempt(source, python, day))
            except BuildFailed as failure:
                if not failure.is_lasting:
                    raise
                failures.append(failure)
        first = next((failure for failure in failures if failure.log), failures[0])
        if source.from_index and first.log:
            write_whole(kept, json.dumps([str(first), first.log]).encode())
        raise first

    def _first_attempt(self, source: Source, python: str | None, day: str) -> _Attempt:
        try:
            system = read_build_system(self._parts.sources.folder(source) / (source.editable or ""))
        except BadInput as problem:
            raise Unavailable(f"{source.name} does not build: {problem}") from None
        spec = EnvSpec(
            requires=system.requires,
            python=f"=={python}" if python else system.python,
            as_of=TODAY if day == TODAY else as_of(max(day, _FIRST_DAY), source.name),
            wheels_only=True,
        )
        return _Attempt(source, system, spec)

    def _build(self, attempt: _Attempt) -> Built:
        source = attempt.source
        try:
            lock = self._parts.locks.lock(attempt.spec)
        except Unavailable as reason:
            raise BuildFailed(f"{source.name} lacks its build requirements: {reason}", "") from None
        with self._parts.cache.temporary() as folder:
            outcome = self._run(attempt, lock, folder)
            work, left = folder / "work", folder / "tmp"
            make_accessible(work)
            make_accessible(left)
            # Even after a success: some packages quietly leave out their C code, or data files.
            if _left(left, "needs-git") and not attempt.has_git:
                attempt = replace(attempt, has_git=True)
            elif _left(left, "needs-compiler") and not attempt.has_compilers:
                attempt = replace(attempt, has_compilers=True)
            elif (asked := _left(left, "more-requires.json")) and not attempt.has_asked:
                attempt = _with_more(attempt, asked[0])
            elif outcome.exit_code == 0 and (wheels := _left(left, "dist/*.whl")):
                built_in = work if _left(left, "is-editable") else None
                return self._keep(source, wheels[0], wheels[0].name, lock.minor, built_in)
            else:
                raise _failure(source, lock, outcome)
        return self._build(attempt)

    def _run(self, attempt: _Attempt, lock: Lock, folder: Path) -> Outcome:
        parts, system, source = self._parts, attempt.system, attempt.source
        for name in ("case", "work", "tmp/home"):
            (folder / name).mkdir(parents=True)
        parts.sources.unpack(source, folder / "work")
        environment = parts.environments.folder(lock, attempt.spec)
        settings = {
            "backend": system.backend,
            "folders": system.folders,
            "installed": attempt.spec.requires,
            "ask": not attempt.has_asked,
            "editable": source.editable,
            "version": source.version,
        }
        container = Container(
            command=(f"{environments.MOUNT}/bin/python", "/lab/build.py", json.dumps(settings)),
            python=parts.pythons.folder(lock.python),
            environment=environment,
            guest=parts.guest(),
            folder=folder,
            limits=Limits(_SECONDS, _MEMORY_MB, host.cores()),
            given=tuple((name, source.version) for name in _VERSION_VARIABLES if source.version),
            tools=parts.programs.tools_for(environment) if attempt.has_git else None,
            most_files=_MOST_FILES,
        )
        if attempt.has_compilers:
            container = replace(
                container, compilers=compilers(parts.cache, parts.conda, parts.monitor)
            )
        return parts.build_engine().run(container)


def _name(digest: str) -> str:
    return digest_of(_RULES, digest, host.architecture())


def _left(work: Path, pattern: str) -> list[Path]:
    """The build's own files. A link among them could lead to any file of the host."""
    return [path for path in work.glob(pattern) if path.is_file() and is_inside(path, work)]


def _with_more(attempt: _Attempt, listing: Path) -> _Attempt:
    try:
        more = [names.requirement(text, "its back end") for text in json.loads(read_text(listing))]
    except (BadInput, ValueError, TypeError, AttributeError) as problem:
        raise Unavailable(f"{attempt.source.name} does not build: {problem}") from None
    requires = tuple(sorted({*attempt.spec.requires, *more}))
    return replace(attempt, spec=replace(attempt.spec, requires=requires), has_asked=True)


def _copy_changes(source: Path, built_in: Path, target: Path) -> None:
    target.mkdir()
    for path in _left(built_in, "**/*"):
        name = path.relative_to(built_in)
        is_the_same = (source / name).is_file() and filecmp.cmp(source / name, path, shallow=False)
        if not is_the_same and not {".git", "__pycache__"}.intersection(name.parts):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target / name)


def _failure(source: Source, lock: Lock, outcome: Outcome) -> Unavailable:
    start = f"{source.name} does not build on Python {lock.minor}"
    versions = versions_in_words(lock.versions)
    log = f"--- building {source.name} ({versions})\n{clipped(outcome.text, _LOG_CHARACTERS)}"
    return BuildFailed(f"{start}: {one_line(build_error(outcome), 300)}", log, outcome.stop is None)
