"""The catalog that commands are handed, from the real indexes and the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.locked import Lock
from fixedin.model import EnvSpec, Image, Release
from fixedin.outside.index import Index, Published
from fixedin.storage.environments import Environments, site_of
from fixedin.storage.locks import Locks
from fixedin.storage.programs import Programs
from fixedin.storage.providers import Providers
from fixedin.storage.pythons import Python, Pythons
from fixedin.storage.releases import Releases


@dataclass(frozen=True)
class Catalog:
    """Knows which releases and Pythons exist, and locks sets of them."""

    _index: Index
    _pythons: Pythons
    _releases: Releases
    _locks: Locks
    _environments: Environments
    _providers: Providers
    _programs: Programs

    def releases(self, package: str, index: str | None, where: str) -> list[Release]:
        """Returns the releases, oldest first. `where` starts the error for an unknown name."""
        return self._releases.of(package, index, where)

    def release_meant(self, package: str, version: str, index: str | None) -> str:
        """Returns the release that a version, perhaps cut short, names."""
        return self._releases.meant(package, version, index)

    def project(self, package: str, index: str | None = None) -> dict[str, Published] | None:
        """Returns the releases with their wheels, or None for an unknown name."""
        return self._index.project(package, index)

    def provider(self, module: str, taken: Collection[str], index: str | None) -> str | None:
        """Returns the project that has a module with those names, or None."""
        return self._providers.of(module, taken, index)

    def python_packages_of_conda(self, names: Sequence[str]) -> set[str]:
        """Returns those that need Python on conda-forge, or that it does not have."""
        return self._programs.python_packages(names)

    def downloaded(self, package: str) -> set[str]:
        """Returns the releases of which the cache has a wheel."""
        return self._environments.wheels.releases_of(package)

    def pythons(self, specifier: str | None = None) -> list[Python]:
        """Returns the last allowed patch of every Python minor, oldest first."""
        return self._pythons.known(specifier)

    def python_patches(self) -> dict[str, str]:
        """Returns every Python that can be installed, with the day on which it was built."""
        return self._pythons.patches()

    def interpreter(self, python: str) -> Path:
        """Installs that Python, and returns its program."""
        return self._pythons.folder(python) / "bin" / "python3"

    def columns(self, image: Image) -> list[Image]:
        """Returns the images that an image file gives."""
        return self._releases.columns(image)

    def lock(self, spec: EnvSpec) -> Lock:
        """Returns the lock, or raises Unavailable."""
        return self._locks.lock(spec)

    def commit(self, specs: Sequence[EnvSpec]) -> None:
        """Writes to the lab the locks that were made for these, and every family's columns."""
        self._releases.commit()
        self._locks.commit(specs)

    def site(self, lock: Lock, spec: EnvSpec) -> Path:
        """Installs the lock, and returns its site-packages, to read."""
        return site_of(self._environments.folder(lock, spec))

    def changelog(self, lock: Lock, package: str) -> str | None:
        """Returns the address of an installed package's changelog."""
        return self._environments.changelog(lock, package)
