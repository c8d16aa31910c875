"""Folders, commits, files and an index's archives, each kept as one file under its hash."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from fixedin.digests import digest_of
from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.lab.assets import file_asset
from fixedin.model import TODAY, Asset
from fixedin.monitor import Monitor, Once
from fixedin.outside import git
from fixedin.outside.index import Archive, Index
from fixedin.outside.processes import redacted
from fixedin.sources import Source
from fixedin.storage import archives
from fixedin.storage.archives import Member
from fixedin.storage.cache import Cache
from fixedin.storage.changed_files import note_on_changes
from fixedin.storage.files import Files
from fixedin.storage.project_files import check_size, project_files
from fixedin.text import shown, some_of

_POINTER = re.compile(rb"version \S+git-lfs\S+\noid sha256:")
_POINTER_SIZES = range(100, 300)


class Sources:
    """Keeps the user's folders, commits and files as sources."""

    def __init__(self, cache: Cache, files: Files, index: Index, monitor: Monitor) -> None:
        self._cache = cache
        self._files = files
        self._index = index
        self._monitor = monitor
        self._folders: Once[Source] = Once()
        self._unpacked: Once[Path] = Once()

    def of_folder(self, folder: Path) -> Source:
        """Returns what git tracks there, or does not ignore.

        Today's build requirements come first, since that is how its owner builds it.
        """

        def pack() -> Source:
            paths, notes = project_files(folder, self._cache.root)
            for note in notes:
                self._monitor.warn(note)
            head = None if (folder / "PKG-INFO").exists() else git.commit_of(folder, "HEAD")
            day = (
                head.day
                if head
                else _day(max((path.lstat().st_mtime for path in paths), default=0))
            )
            self._note_empty_submodules(folder, folder.name)
            if changes := note_on_changes(self._cache, folder, paths):
                self._monitor.warn(changes)
            sha256 = self._packed(_members_of(folder, paths))
            return Source(folder.name, sha256, git.version_at(head) if head else None, (TODAY, day))

        return self._folders.get(folder, pack)

    def of_commit(self, commit: git.Commit, name: str, folder: str = "") -> Source:
        """Returns the files of a commit."""
        entries = sorted(git.entries(commit, folder), key=lambda entry: Path(entry.name))
        check_size(len(entries), sum(entry.size for entry in entries), name)
        sha256 = self._packed(_members_at(commit, entries))
        source = Source(name, sha256, git.version_at(commit), (commit.day, TODAY))
        if any(entry.name.endswith((".gitmodules", ".gitattributes")) for entry in entries):
            self._note_empty_submodules(self.folder(source), "a git revision")
            self._note_pointers(self.folder(source), entries)
        return source

    def _note_empty_submodules(self, folder: Path, what: str) -> None:
        paths = git.submodules(folder / ".gitmodules")
        if empty := [path for path in paths if not any((folder / path).glob("*"))]:
            self._monitor.warn(
                f"The copy of {what} lacks its submodules: {some_of(empty)}. "
                "To include them, give a folder, after `git submodule update --init`."
            )

    def _note_pointers(self, folder: Path, entries: list[git.Entry]) -> None:
        small = [one.name for one in entries if one.size in _POINTER_SIZES and not one.is_link]
        if pointers := [name for name in small if _POINTER.match((folder / name).read_bytes())]:
            self._monitor.warn(
                f"At a git revision, these are only Git LFS pointers: {some_of(pointers)}. "
                "Give the real files with --file."
            )

    def of_repository(self, url: str, revision: str, folder: str) -> Source:
        """Fetches a revision, and returns that folder of it."""
        name = f"{url.rstrip('/').rpartition('/')[2].rpartition('@')[2]}@{revision}"
        with self._cache.temporary() as clone, self._monitor.task(f"fetching {name}"):
            return self.of_commit(git.fetch(url, revision, clone, self._monitor), name, folder)

    def of_file(self, path: Path) -> Source:
        """Returns a wheel or a source archive."""
        asset = file_asset(path, path.name)
        self._files.keep(asset)
        return Source(path.name, asset.sha256, days=(TODAY, _day(path.stat().st_mtime)))

    def of_release(self, archive: Archive) -> Source:
        sha256 = archive.sha256
        if sha256 is None or not self._files.has(Asset("", sha256)):
            with self._cache.temporary() as folder:
                self._index.fetch(archive, folder / "archive")
                sha256 = self._files.adopt(folder / "archive", archive.name).sha256
        if archive.sha256 not in (None, sha256):
            raise LabError(f"{archive.name} does not have the hash that the index gives for it.")
        days = (archive.uploaded.date().isoformat(), TODAY) if archive.uploaded else (TODAY,)
        return Source(archive.name, sha256, days=days, from_index=True)

    def keep(self, content: bytes) -> str:
        """Keeps a file for an overlay, and returns its hash."""
        return self._files.keep_bytes(content)

    def repository(self, url: str) -> Path:
        """A bare clone with every branch and tag, which later runs only bring up to date.

        Raises Unavailable if there can be none.
        """

        def clone(target: Path) -> None:
            git.mirror(url, target, self._monitor)

        name = digest_of(url)
        with self._monitor.task(f"fetching {redacted(url)}"), self._cache.mutex(f"clone-{name}"):
            is_known = self._cache.has("repositories", name)
            folder = self._cache.entry("repositories", name, clone)
            if is_known:
                with suppress(Unavailable):  # offline, it serves as it is
                    clone(folder)
                self._cache.forget_size(folder)
        return folder

    def path(self, source: Source) -> Path:
        return self._files.keep(Asset(source.name, source.sha256))

    def unpack(self, source: Source, target: Path) -> None:
        target.mkdir(exist_ok=True)
        archives.unpack(self.path(source), target, source.name)

    def folder(self, source: Source) -> Path:
        """A copy to read, which lasts while the lab runs."""

        def unpack() -> Path:
            self.unpack(source, self._cache.scratch() / source.sha256)
            return self._cache.scratch() / source.sha256

        return self._unpacked.get(source.sha256, unpack)

    def _packed(self, members: Iterable[Member]) -> str:
        with self._cache.temporary() as folder:
            archives.pack(members, folder / "archive")
            return self._files.adopt(folder / "archive", "").sha256


def _day(timestamp: float) -> str:
    return min(datetime.fromtimestamp(timestamp, UTC).date(), date.today()).isoformat()


def _members_of(root: Path, paths: list[Path]) -> Iterator[Member]:
    for path in paths:
        name = str(path.relative_to(root))
        if path.is_symlink():  # an absolute link would lead nowhere in the copy
            yield Member(name, link=os.path.relpath(os.path.realpath(path), path.parent.resolve()))
            continue
        try:
            yield Member.of_bytes(name, path.read_bytes(), bool(path.stat().st_mode & 0o100))
        except PermissionError:
            raise BadInput(f"{shown(path)}: cannot read it. Put it in .gitignore.") from None


def _members_at(commit: git.Commit, entries: list[git.Entry]) -> Iterator[Member]:
    for entry, content in zip(entries, git.contents(commit, entries), strict=True):
        if not entry.is_link:
            yield Member.of_bytes(entry.name, content, entry.is_executable)
            continue
        link = os.fsdecode(content)
        if not os.path.normpath(Path(entry.name).parent / link).startswith(("/", "..")):
            yield Member(entry.name, link=link)
