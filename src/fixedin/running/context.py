"""What a command is handed. Tests hand it fakes, so that it runs with no engine and no index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from fixedin.lab.folder import Lab
from fixedin.model import EnvSpec, Image, Lock, Release, Trial
from fixedin.monitor import Monitor
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result
from fixedin.outside.git import Commit
from fixedin.outside.index import Published
from fixedin.running.forecast import Forecast
from fixedin.sources import Source
from fixedin.storage.pythons import Python
from fixedin.storage.wheels import Builds

T = TypeVar("T")
R = TypeVar("R")


class Runs(Protocol):
    """Runs trials."""

    jobs: int

    @property
    def runs_made(self) -> int:
        """Counts the containers that have run a step. A stored run is not one."""

    def run_all(self, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
        """Returns each trial's result over at least `repeat` runs."""

    def fetch_ahead(self, trials: Sequence[Trial]) -> None:
        """Starts to install what the trials need, and returns at once."""

    def measure(self, trial: Trial) -> Judgement:
        """Returns the time or memory of one new run, made alone."""

    def forecast(self, trials: Sequence[Trial]) -> Forecast:
        """Returns what the trials would need. It resolves, but installs and runs nothing."""

    def locks(self, trial: Trial) -> list[Lock]:
        """Returns each step's lock, or raises Unavailable."""

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Does `work` on every item, in parallel."""


class Catalog(Protocol):
    """Knows which releases and Pythons exist, and locks sets of them."""

    def releases(self, package: str, index: str | None, where: str) -> list[Release]:
        """Returns the releases, oldest first. `where` starts the error for an unknown name."""

    def release_meant(self, package: str, version: str, index: str | None) -> str:
        """Returns the release that a version, perhaps cut short, names."""

    def project(self, package: str, index: str | None = None) -> dict[str, Published] | None:
        """Returns the releases with their wheels, or None for an unknown name."""

    def provider(self, module: str, taken: Collection[str], index: str | None) -> str | None:
        """Returns the project that has a module with those names, or None."""

    def downloaded(self, package: str) -> set[str]:
        """Returns the releases of which the cache has a wheel."""

    def pythons(self, specifier: str | None = None) -> list[Python]:
        """Returns the last allowed patch of every Python minor, oldest first."""

    def python_patches(self) -> dict[str, str]:
        """Returns every Python that can be installed, with the day on which it was built."""

    def columns(self, image: Image) -> list[Image]:
        """Returns the images that an image file gives."""

    def lock(self, spec: EnvSpec) -> Lock:
        """Returns the lock, or raises Unavailable."""

    def commit(self, specs: Sequence[EnvSpec]) -> None:
        """Writes to the lab the locks that were made for these, and every family's columns."""

    def site(self, lock: Lock, spec: EnvSpec) -> Path:
        """Installs the lock, and returns its site-packages, to read."""

    def changelog(self, lock: Lock, package: str) -> str | None:
        """Returns the address of an installed package's changelog."""


class Packing(Protocol):
    """Keeps the user's folders, commits and files as sources."""

    def of_folder(self, folder: Path) -> Source:
        """Returns what git tracks there, or does not ignore."""

    def of_commit(self, commit: Commit, name: str, folder: str = "") -> Source:
        """Returns the files of a commit."""

    def of_repository(self, url: str, revision: str, folder: str) -> Source:
        """Fetches a revision, and returns that folder of it."""

    def of_file(self, path: Path) -> Source:
        """Returns a wheel or a source archive."""

    def folder(self, source: Source) -> Path:
        """Returns an unpacked copy, to read."""

    def keep(self, content: bytes) -> str:
        """Keeps a file for an overlay, and returns its hash."""

    def repository(self, url: str) -> Path:
        """Returns a clone with the whole history. Raises Unavailable if there can be none."""


@dataclass(frozen=True)
class Context:
    lab: Lab
    runs: Runs
    catalog: Catalog
    monitor: Monitor
    sources: Packing
    builds: Builds
