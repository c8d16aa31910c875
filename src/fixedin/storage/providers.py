"""Which project on the index has a module. A name alone proves nothing, so its wheels are read."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from packaging.version import Version

from fixedin import names
from fixedin.digests import digest_of
from fixedin.errors import LabError, NotAnIndex
from fixedin.monitor import Once
from fixedin.outside.index import Index, Published, Wheel
from fixedin.storage.cache import Cache, write_whole
from fixedin.storage.lock_cache import LockCache

# Its table of import names is read from one release, so that a later one cannot change what is
# installed. Installing it would bring IPython.
_TABLE = "pipreqs", "0.5.0", "pipreqs/mapping"
_MOST_READ_BYTES = 3_000_000  # a larger wheel is a real project, and is taken on its name
_MOST_RELEASES_READ = 5
_ABANDONED_AFTER = timedelta(days=3 * 365)
_CODE = (".py", ".so")
# What people call their own files. The index has a project for most of them.
_USUALLY_LOCAL = {
    *("common", "config", "constants", "data", "dataset", "helper", "helpers", "main", "model"),
    *("models", "settings", "src", "tests", "tools", "train", "util", "utilities", "utils"),
}


class Providers:
    def __init__(self, cache: Cache, answers: LockCache, index: Index) -> None:
        self._cache = cache
        self._answers = answers
        self._index = index
        self._tables: Once[list[list[str]]] = Once()

    def of(self, module: str, taken: Collection[str], index: str | None) -> str | None:
        """`taken` are the names that a script takes from the module."""
        namesake = names.package_for(module)
        if names.is_well_known(namesake):
            return namesake
        path = self._answers.path(f"{digest_of(module, sorted(taken), index)}.provider")
        if path.is_file():
            return path.read_text()
        if self._index.settings.has_other_sources:
            return namesake  # a folder of wheels may have it
        try:
            project = self._find(module, namesake, taken, index)
        except NotAnIndex:
            raise
        except LabError:
            if last := self._answers.last(path):
                return last.read_text()
            return None if module in _USUALLY_LOCAL and taken else namesake
        if project:
            write_whole(path, project.encode())
        return project

    def _find(
        self, module: str, namesake: str, taken: Collection[str], index: str | None
    ) -> str | None:
        """Its namesake, while that is looked after. Else the last to release, of those with it."""
        is_local = module in _USUALLY_LOCAL
        has_it = self._has(namesake, module, taken, index, unread=not is_local)
        last = self._last_upload(namesake, index)
        if has_it and (last is None or datetime.now(UTC) - last < _ABANDONED_AFTER):
            return namesake
        if is_local:
            return namesake if has_it else None
        found = [namesake] if has_it else []
        listed = [names.canonical(row[1]) for row in self._table() if row[0] == module]
        found += [name for name in listed if self._has(name, module, taken, index, unread=True)]
        spellings = [f"python-{namesake}", f"py{namesake}"]
        spellings += [names.canonical(f"{module}-{name}") for name in sorted(taken)[:2]]
        others = [name for name in spellings if name not in listed]
        found += [name for name in others if self._has(name, module, taken, index, unread=False)]
        never = datetime.min.replace(tzinfo=UTC)
        return max(found, key=lambda name: self._last_upload(name, index) or never, default=None)

    def _last_upload(self, project: str, index: str | None) -> datetime | None:
        releases = (self._index.project(project, index) or {}).values()
        return max(filter(None, (release.first_upload for release in releases)), default=None)

    def _has(
        self, project: str, module: str, taken: Collection[str], index: str | None, unread: bool
    ) -> bool:
        """`unread` is the answer for a project whose files cannot tell."""
        releases = self._index.project(project, index)
        if not releases:
            return False
        wheels = _some_wheels(list(releases.values()))
        if not wheels or wheels[0].size > _MOST_READ_BYTES:
            return unread
        # The bug may be that a name went away, so older releases count too.
        for wheel in [wheel for wheel in wheels if wheel.size <= _MOST_READ_BYTES]:
            with self._opened(wheel) as archive:
                if not any(name.endswith(_CODE) for name in archive.namelist()):
                    return unread  # it only requires the real one
                if _defines(archive, module, taken):
                    return True
        return False

    def _table(self) -> list[list[str]]:
        def read() -> list[list[str]]:
            project, version, member = _TABLE
            release = self._index.published(project, version)
            for wheel in release.wheels[:1] if release else ():
                with self._opened(wheel) as archive:
                    if member in archive.namelist():
                        lines = archive.read(member).decode(errors="replace").split()
                        return [line.split(":") for line in lines if line.count(":") == 1]
            return []

        return self._tables.get(None, read)

    @contextmanager
    def _opened(self, wheel: Wheel) -> Iterator[zipfile.ZipFile]:
        with self._cache.temporary() as folder:
            self._index.fetch(wheel, folder / "wheel", announce=False)
            try:
                with zipfile.ZipFile(folder / "wheel") as archive:
                    yield archive
            except (zipfile.BadZipFile, zlib.error) as error:
                raise LabError(f"{wheel.name} is damaged: {error}.") from None


def _some_wheels(releases: list[Published]) -> list[Wheel]:
    """The smallest of a few releases, spread from the newest to the oldest."""
    built = [release for release in reversed(releases) if release.wheels]
    finals = [release for release in built if not Version(release.version).is_prerelease] or built
    step = max(1, (len(finals) - 1) // (_MOST_RELEASES_READ - 1))
    chosen = finals[::step][:_MOST_RELEASES_READ]
    return [min(release.wheels, key=lambda wheel: wheel.size) for release in chosen]


def _defines(archive: zipfile.ZipFile, module: str, taken: Collection[str]) -> bool:
    inside = re.compile(rf"(?:[^/]+\.data/\w+/)?{re.escape(module.replace('.', '/'))}[/.]")
    files = [file for file in archive.infolist() if inside.match(file.filename)]
    code = [file for file in files if file.filename.endswith((*_CODE, ".pyi"))]
    if not code or not taken:
        return bool(code)
    text = b" ".join(file.filename.encode() + b" " + _start_of(archive, file) for file in code)
    words = set(re.findall(rb"\w+", text))
    are_there = [name.encode() in words for name in taken]
    if module in _USUALLY_LOCAL:
        return all(are_there)
    return any(are_there) or b"import *" in text or b"\ndef __getattr__" in text


def _start_of(archive: zipfile.ZipFile, file: zipfile.ZipInfo) -> bytes:
    with archive.open(file) as opened:
        return opened.read(4 * _MOST_READ_BYTES)
