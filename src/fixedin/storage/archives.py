"""Packing a folder's files, and unpacking anyone's archive without leaving its folder."""

from __future__ import annotations

import io
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from fixedin.errors import Unavailable
from fixedin.text import one_line

MAX_FILES = 50_000
MAX_BYTES = 1 << 30
LIMITS = f"{MAX_FILES:,} files or {MAX_BYTES >> 30} GiB"
_DAMAGED = (
    *(tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError),
    *(FileExistsError, NotADirectoryError, IsADirectoryError, KeyError, NotImplementedError),
    RuntimeError,  # a zip file that needs a password
)
_TOP = "source"


@dataclass(frozen=True)
class Member:
    name: str
    content: IO[bytes] | None = None
    size: int = 0
    is_executable: bool = False
    link: str | None = None  # with neither content nor link, it is a folder

    @classmethod
    def of_bytes(cls, name: str, content: bytes, is_executable: bool = False) -> Member:
        return cls(name, io.BytesIO(content), len(content), is_executable)


def pack(members: Iterable[Member], target: Path) -> None:
    """The same files give the same bytes, whoever owns them and whenever they were written."""
    with tarfile.open(target, "w") as archive:
        for member in members:
            info = tarfile.TarInfo(f"{_TOP}/{member.name}")
            info.size, info.mode = member.size, 0o755 if member.is_executable else 0o644
            if member.link is not None:
                info.type, info.linkname = tarfile.SYMTYPE, member.link
            archive.addfile(info, member.content)


def unpack(archive: Path, target: Path, label: str) -> None:
    """Puts what the archive's top folder holds into `target`, which is empty."""
    try:
        has_top = _has_one_top_folder(archive, label)
        links = []
        for member in _members(archive):
            path = target.joinpath(*PurePosixPath(member.name).parts[has_top:])
            if member.link is not None:
                links.append((path, member.link))
            elif member.content is None:
                path.mkdir(parents=True, exist_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(member.content, file)
                path.chmod(0o755 if member.is_executable else 0o644)
        _make_links(links, target, label)  # last, so that no file is written through one
    except _DAMAGED as error:
        raise Unavailable(f"{label} is not a valid archive: {one_line(str(error), 200)}") from None


def _has_one_top_folder(archive: Path, label: str) -> bool:
    """Also refuses, before anything is written, what leaves the folder or is too large."""
    tops = set()
    size = 0
    for count, member in enumerate(_members(archive), 1):
        path = PurePosixPath(member.name)
        if path.is_absolute() or ".." in path.parts:
            raise _escapes(label, member.name)
        size += member.size
        if count > 2 * MAX_FILES or size > MAX_BYTES:  # folders are members too
            raise Unavailable(f"{label} was refused: it unpacks to more than {LIMITS}")
        if member.content is not None or member.link is not None:
            tops.add(path.parts[0] if path.parts[1:] else "")
    return len(tops) == 1 and "" not in tops


def _make_links(links: list[tuple[Path, str]], root: Path, label: str) -> None:
    def check(path: Path) -> None:
        if not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
            raise _escapes(label, str(path.relative_to(root)))

    for path, destination in links:
        check(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(destination)
    for path, _ in links:  # a later link can change where an earlier one leads
        check(path)


def _escapes(label: str, name: str) -> Unavailable:
    return Unavailable(f"{label} was refused: '{one_line(name, 100)}' leads outside its folder")


def _members(archive: Path) -> Iterator[Member]:
    # Not `is_zipfile`, which a tar that ends with a wheel would satisfy.
    with archive.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    return _zip_members(archive) if is_zip else _tar_members(archive)


def _zip_members(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as opened:
        for info in opened.infolist():
            with opened.open(info) as content:
                is_executable = bool(info.external_attr >> 16 & stat.S_IXUSR)
                yield Member(
                    info.filename, None if info.is_dir() else content, info.file_size, is_executable
                )


def _tar_members(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive) as opened:
        for info in opened:
            if info.issym():
                yield Member(info.name, link=info.linkname)
            elif info.isdir():
                yield Member(info.name)
            elif info.isreg() or info.islnk():  # a hard link is looked up in the archive
                size = opened.getmember(info.linkname).size if info.islnk() else info.size
                yield Member(
                    info.name, opened.extractfile(info), size, bool(info.mode & stat.S_IXUSR)
                )
