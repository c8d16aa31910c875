"""Packages that do not come as wheels from an index, as plain immutable data."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field

ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")


@dataclass(frozen=True)
class Source:
    """A wheel, or an archive to build one from. The cache has it under its hash."""

    name: str = field(compare=False)  # a file's name, which ends in .whl for a wheel
    sha256: str
    version: str | None = None  # what git calls it, for a build that would ask git
    days: tuple[str, ...] = field(default=(), compare=False)  # to date its build requirements by
    from_index: bool = False
    editable: str | None = None  # this folder of a project's copy is installed in place

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")

    @property
    def digest(self) -> str:
        if self.version is None and self.editable is None:
            return self.sha256
        in_place = "" if self.editable is None else f" editable {self.editable}"
        return hashlib.sha256(f"{self.sha256} {self.version}{in_place}".encode()).hexdigest()


@dataclass(frozen=True)
class Local:
    """A package of the user's. It stands in for any release of that name."""

    name: str
    version: str
    source: Source
    python: str | None = None  # a specifier


@dataclass(frozen=True)
class Addition:
    """What one `--with` of a wheel, a folder or a revision adds."""

    name: str
    requires: tuple[str, ...]
    packages: tuple[Local, ...]  # it, and any that it requires by a path or a URL
    modules: frozenset[str]


@dataclass(frozen=True)
class Overlay:
    """Changes to a copy of an environment. Names count from site-packages."""

    files: tuple[tuple[str, str | None], ...]  # each one's hash in the cache; None removes it
