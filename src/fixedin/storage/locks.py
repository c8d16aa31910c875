"""Finding the lock for an environment: the lab's, else the cache's, else a new one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of, if_set
from fixedin.errors import BadInput, BuildFailed, LabError, NotAnIndex, Unavailable
from fixedin.locked import Lock
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor, Once
from fixedin.outside import host
from fixedin.outside.index import Index
from fixedin.storage.cache import write_whole
from fixedin.storage.files import file_sha256
from fixedin.storage.freshness import (
    can_change,
    fresh_refusal,
    is_fresh,
    is_of_today,
    remember_pages,
    remember_refusal,
)
from fixedin.storage.ipython import lock_with_ipython
from fixedin.storage.lock_cache import LockCache, stand_in_note
from fixedin.storage.lockfile import dump_lock, load_lock
from fixedin.storage.programs import Programs
from fixedin.storage.pythons import Pythons
from fixedin.storage.resolver import asked_for, has_torch
from fixedin.storage.source_resolver import SourceResolver
from fixedin.text import shown


def lock_name(spec: EnvSpec) -> str:
    """Readable, and different for any two requests that could lock differently."""
    pins = [text for text in spec.requires if names.pin_of(text)]
    words = re.sub(r"[^a-z0-9.]+", "-", " ".join(pins or spec.requires).lower())[:60].strip("-")
    index = spec.index and re.sub(r"(?<=://)[^/@]+@", "", spec.index).rstrip("/")
    later = if_set(
        constraints=spec.constraints,
        as_of=spec.as_of,
        cpu_torch=spec.cpu_torch,
        local=[package.source.digest for package in spec.local],
        wheels_only=spec.wheels_only,
        preferred=spec.preferred,
        with_ipython=spec.with_ipython,
        conda=spec.conda,
        is_of_a_project=spec.is_of_a_project and not spec.as_of,
        lasting_overrides=spec.lasting_overrides,
    )
    digest = digest_of(spec.requires, spec.python, index, spec.foreign_base, spec.overrides, *later)
    return f"{words or 'python'}-{digest[:10]}.{host.architecture()}.lock"


def name_as_locked(spec: EnvSpec, lock: Lock) -> str:
    """A lock with torch's CPU build stands beside the usual one, and never replaces it."""
    return lock_name(replace(spec, cpu_torch=lock.cpu_torch))


def former_lock_name(spec: EnvSpec) -> str | None:
    """Format 1 took a file's Python 3.12.3 to mean 3.12, and named the lock for that."""
    exact = names.exact_python(spec.python)
    if not exact or not spec.python_from_file:
        return None
    return lock_name(replace(spec, python=f"=={names.minor_of(exact)}.*"))


@dataclass(frozen=True)
class Renewal:
    cached: bool = False  # make the cache's locks again
    committed: bool = False  # and the lab's


class Locks:
    def __init__(
        self,
        folder: Path,
        cache: LockCache,
        index: Index,
        resolver: SourceResolver,
        pythons: Pythons,
        programs: Programs,
        monitor: Monitor,
        renewal: Renewal,
        cpu_torch: bool,
    ) -> None:
        self.folder = folder
        self._cache = cache
        self._index = index
        self._resolver = resolver
        self._pythons = pythons
        self._programs = programs
        self._monitor = monitor
        self._upgrade = renewal.committed
        self._trusts_cache = not renewal.committed and not renewal.cached
        self._cpu_torch = cpu_torch
        self._locks: Once[Lock] = Once()
        self._sizes: Once[int] = Once()
        self._new_locks: dict[EnvSpec, Lock] = {}

    def lock(self, spec: EnvSpec) -> Lock:
        spec = self._as_chosen(spec)
        return self._locks.get(spec, lambda: _with_notes(spec, self._find(spec)))

    def at_hand(self, spec: EnvSpec) -> Lock | None:
        """The lock, if the lab or the cache has it."""
        with suppress(LabError, Unavailable, OSError):  # `lock` will report it
            chosen = self._as_chosen(spec)
            if self._committed_path(chosen) or self._still_good(chosen):
                return self.lock(spec)
        return None

    def expected_size(self, spec: EnvSpec) -> int:
        """The size of its wheels, or a guess that needs no resolution. Bad input is refused."""

        def find() -> int:
            if lock := self.at_hand(spec):
                return lock.size
            with suppress(LabError, Unavailable, OSError):  # `lock` will report it
                return self._resolver.pinned_size(spec)
            return 0

        return self._sizes.get(spec, find)

    def committed(self, spec: EnvSpec) -> Lock | None:
        path = self._committed_path(spec)
        return _checked(spec, path) if path else None

    def commit(self, specs: Sequence[EnvSpec]) -> None:
        """Writes to the lab the locks that were made for these."""
        for spec in dict.fromkeys(specs):
            if lock := self._new_locks.get(self._as_chosen(spec)):
                write_whole(self.folder / name_as_locked(spec, lock), dump_lock(spec, lock))

    def undated_packages(self) -> list[str]:
        """The packages that this index gave no upload times for, in the cache's newest locks."""
        paths = sorted(self._cache.path("").glob("*.lock"), key=lambda path: path.stat().st_mtime)
        packages: list[str] = []
        for path in paths[-20:]:
            with suppress(BadInput):
                packages += load_lock(path).undated
        return packages

    def _as_chosen(self, spec: EnvSpec) -> EnvSpec:
        """The request as --torch changes it. A lock of the lab that has no torch still serves."""
        if not self._cpu_torch or spec.for_gpu:
            return spec
        usual = self.committed(spec)
        if usual and not has_torch(usual.packages):
            return spec
        # A bisect pins what a lock held, and the default index, which dates it, has no `+cpu`.
        return replace(
            spec,
            requires=_without_cpu(spec.requires),
            overrides=_without_cpu(spec.overrides),
            constraints=_without_cpu(spec.constraints),
            cpu_torch=True,
        )

    def _committed_path(self, spec: EnvSpec) -> Path | None:
        for name in filter(None, [lock_name(spec), former_lock_name(spec)]):
            if (self.folder / name).is_file():
                return self.folder / name
        return None

    def _find(self, spec: EnvSpec) -> Lock:
        committed = None if self._upgrade else self.committed(spec)
        if committed and not self._is_outdated(committed, spec):
            return committed
        lock = self._cached(spec)
        path = self.folder / lock_name(spec)
        if path.is_file():
            old = load_lock(path)
            if (old.digest, old.undated) == (lock.digest, lock.undated):
                return old  # only its day would change
        self._new_locks[spec] = lock
        return lock

    def _is_outdated(self, lock: Lock, spec: EnvSpec) -> bool:
        """Whether the index now has the upload times that it lacked, or a wheel was rebuilt."""
        with suppress(LabError):
            for name in lock.undated:
                published = self._index.published(name, lock.versions[name], spec.index)
                if published and published.day:
                    return True
        return any(
            _was_rebuilt(lock, folder) for folder in map(Path, self._index.settings.find_links)
        )

    def _still_good(self, spec: EnvSpec) -> Lock | None:
        """The cache's lock, unless it is damaged or could have changed."""
        if not self._trusts_cache or not self._cache.can_tell_changes:
            return None
        path = self._cache.path(lock_name(spec))
        if not path.is_file():
            return None
        try:
            lock = _checked(spec, path)
        except BadInput:
            return None
        if can_change(spec, lock) and not is_fresh(self._index, spec, lock, path):
            return None
        return lock

    def _cached(self, spec: EnvSpec) -> Lock:
        if spec.conda:
            builds = self._programs.solve(spec.conda)
            return replace(self.lock(replace(spec, conda=())), conda=builds)
        if spec.with_ipython:
            return lock_with_ipython(spec, self.lock, self._pythons)
        path = self._cache.path(lock_name(spec))
        try:
            return self._still_good(spec) or self._resolved(spec, path)
        except NotAnIndex:
            raise
        except LabError:
            # Offline, the last answer serves.
            last = self._cache.last(path) or self._cache.last(path.with_suffix(".refused"))
            if self._upgrade or last is None:
                raise
        if is_of_today(spec):
            self._monitor.warn(stand_in_note("the lock of today's releases", last))
        if last.suffix == ".refused":
            raise Unavailable(last.read_text())
        return _checked(spec, last)

    def _resolved(self, spec: EnvSpec, path: Path) -> Lock:
        index, can_check = self._index, self._cache.can_tell_changes
        if self._trusts_cache and can_check and (kept := fresh_refusal(index, spec, path)):
            raise kept
        refusal = path.with_suffix(".refused")
        what = f"resolving {' '.join(spec.requires) or 'Python'}"
        try:
            with self._monitor.task(what, announce=False):
                lock = self._resolver.lock(spec)
        except Unavailable as reason:
            write_whole(refusal, str(reason).encode())
            refusal.touch()
            if can_check and (not isinstance(reason, BuildFailed) or reason.is_lasting):
                remember_refusal(index, spec, reason, path)
            raise
        if can_check and can_change(spec, lock):
            remember_pages(self._index, spec, lock, path)
        write_whole(path, dump_lock(spec, lock))
        path.touch()
        refusal.unlink(missing_ok=True)
        path.with_suffix(".refusal").unlink(missing_ok=True)
        return lock


def _without_cpu(requirements: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(re.sub(r"===?([\w.]+)\+cpu$", r"==\1", text) for text in requirements)


def _was_rebuilt(lock: Lock, folder: Path) -> bool:
    """Whether the folder has wheels of a locked release, and none is the one that was locked."""
    for package in lock.from_index:
        hashes = set()
        for wheel in folder.glob(f"*-{package.version}-*.whl"):
            if names.canonical(wheel.name.partition("-")[0]) == package.name:
                hashes.add(file_sha256(wheel))
        if hashes and hashes.isdisjoint(package.sha256):
            return True
    return False


def _with_notes(spec: EnvSpec, lock: Lock) -> Lock:
    notes = []
    if lock.undated:
        notes.append(
            f"The index gives no upload times for {', '.join(lock.undated)}, so dependencies may "
            "be newer than the release, and a failure may be theirs. Add an index that has them."
        )
    exact = names.exact_python(spec.python)
    if exact and exact != lock.python:
        notes.append(
            f"Python {exact} was asked for, but the lab's lock holds {lock.python}. "
            "`fixedin lock --upgrade` makes it again."
        )
    return replace(lock, notes=tuple(notes))


def _checked(spec: EnvSpec, path: Path) -> Lock:
    lock = load_lock(path)
    if unmet := names.unmet(asked_for(spec), lock.versions):
        raise BadInput(
            f"{shown(path)}: packages: does not hold {unmet}, which it was made for. "
            "Delete the file and run `fixedin lock`."
        )
    return lock
