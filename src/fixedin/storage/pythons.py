"""CPython from conda-forge: which versions there are, and each one's folder in the store."""

from __future__ import annotations

import json
import os
import struct
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin.errors import LabError
from fixedin.monitor import Monitor, Once
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.storage.cache import Cache, write_whole
from fixedin.storage.estimates import PYTHON
from fixedin.storage.room import Room

MOUNT = "/opt/python"
TIME_TO_SUPPORT_A_PYTHON = timedelta(days=120)  # that most packages take
_LIST_KEEPS_SECONDS = 7 * 86_400
# Of X.Y.0. A later minor is dated by conda-forge's first build of it.
_RELEASED = {
    "3.6": "2016-12-23",
    "3.7": "2018-06-27",
    "3.8": "2019-10-14",
    "3.9": "2020-10-05",
    "3.10": "2021-10-04",
    "3.11": "2022-10-24",
    "3.12": "2023-10-02",
    "3.13": "2024-10-07",
    "3.14": "2025-10-07",
}


@dataclass(frozen=True)
class Python:
    minor: str
    version: str  # its last patch
    released: str


class Pythons:
    def __init__(self, cache: Cache, room: Room, conda: Conda, monitor: Monitor) -> None:
        self._room = room
        self._cache = cache
        self._conda = conda
        self._monitor = monitor
        self._known: Once[list[Python]] = Once()
        self._patches: Once[dict[str, str]] = Once()

    def known(self, specifier: str | None = None) -> list[Python]:
        """Every minor from 3.6, oldest first, each at its last patch that the specifier allows."""
        return self._known.get(specifier, lambda: _by_minor(self.patches(), specifier or ""))

    def patches(self) -> dict[str, str]:
        """Every version that conda-forge has, and the day on which it was first built."""
        return self._patches.get(None, self._builds)

    def is_installed(self, version: str) -> bool:
        return self._cache.has("pythons", _name(version))

    def folder(self, version: str) -> Path:
        """Installs that Python, which stays while the command runs."""
        return self._cache.entry("pythons", _name(version), partial(self._install, version))

    def held(self, version: str) -> AbstractContextManager[Path]:
        """Installs that Python, which stays until the block ends."""
        return self._cache.held_entry("pythons", _name(version), partial(self._install, version))

    def _install(self, version: str, target: Path) -> None:
        minor = Version(version).minor
        flavour = f"*_cp3{minor}" if minor >= 13 else "*_cpython"  # not free-threaded, not PyPy
        with (
            self._room.made_for(PYTHON.disk_bytes),
            self._monitor.task(f"installing Python {version}"),
            self._cache.mutex("conda"),
        ):
            self._conda.install([f"python =={version} {flavour}"], target, MOUNT)
            for package in ("python", "libpython"):
                self._conda.forget(f"{package}-{version}")
        _revive_bytecode(target, minor)

    def _builds(self) -> dict[str, str]:
        path = self._cache.root / "notes" / f"pythons-{host.architecture()}.json"
        try:
            stored: dict[str, str] = json.loads(path.read_text())
            if time.time() - path.stat().st_mtime < _LIST_KEEPS_SECONDS:
                return stored
        except (OSError, ValueError):
            stored = {}
        try:
            fresh = self._conda.pythons()
        except LabError:
            if not stored:
                raise
            return stored
        write_whole(path, json.dumps(fresh, sort_keys=True).encode())
        path.touch()
        return fresh


def _name(version: str) -> str:
    return f"{version}-{host.architecture()}"


def _revive_bytecode(prefix: Path, minor: int) -> None:
    """conda ships bytecode, but packing changed the sources' times, so Python would skip it."""
    stamp_at = 8 if minor >= 7 else 4
    for compiled in prefix.glob(f"lib/python3.{minor}/**/*.cpython-3{minor}.pyc"):
        source = compiled.parent.parent / f"{compiled.name.partition('.')[0]}.py"
        with compiled.open("rb") as file:
            header = file.read(stamp_at + 8)
        by_time = not any(header[4:stamp_at])
        written, size = struct.unpack_from("<2I", header, stamp_at)
        if by_time and source.is_file() and source.stat().st_size == size:
            os.utime(source, (written, written))


def _by_minor(builds: dict[str, str], specifier: str) -> list[Python]:
    allowed = SpecifierSet(specifier)
    released = dict(_RELEASED)
    found: dict[str, Python] = {}
    for version in sorted(builds, key=Version):
        minor = version.rpartition(".")[0]
        released.setdefault(minor, builds[version])
        if Version(minor) >= Version("3.6") and version in allowed:
            found[minor] = Python(minor, version, released[minor])
    return list(found.values())
