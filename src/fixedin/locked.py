"""What an environment resolved to: one Python, and exact releases."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from fixedin.digests import digest_of, if_set


@dataclass(frozen=True)
class Locked:
    name: str
    version: str
    sha256: tuple[str, ...]
    size: int = 0
    built: bool = False  # it is not an index's wheel, and `sha256` names its source


@dataclass(frozen=True)
class CondaBuild:
    name: str
    version: str
    build: str
    sha256: str
    size: int

    @property
    def spec(self) -> str:
        """It matches this build alone."""
        return f"{self.name} =={self.version} {self.build}[sha256={self.sha256}]"


@dataclass(frozen=True)
class Lock:
    python: str
    platform: str
    day: str | None  # the date as of which dependencies were resolved
    packages: tuple[Locked, ...]
    undated: tuple[str, ...] = ()  # packages whose index gave no upload times
    notes: tuple[str, ...] = field(default=(), compare=False)
    cpu_torch: bool = False  # it has wheels from PyTorch's CPU index
    conda: tuple[CondaBuild, ...] = ()

    @cached_property
    def digest(self) -> str:
        wheels = [(package.name, package.version, package.sha256) for package in self.packages]
        later = if_set(conda=[build.sha256 for build in self.conda])
        return digest_of(self.python, self.platform, wheels, *later)

    @property
    def minor(self) -> str:
        return self.python.rpartition(".")[0]

    @property
    def from_index(self) -> tuple[Locked, ...]:
        return tuple(package for package in self.packages if not package.built)

    @property
    def size(self) -> int:
        return sum(package.size for package in self.packages)

    @cached_property
    def versions(self) -> dict[str, str]:
        return {"python": self.python} | {
            package.name: package.version for package in self.packages
        }
