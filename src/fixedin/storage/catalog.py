"""The catalog that commands are handed, from the real indexes and the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from fixedin.model import EnvSpec, Image, Lock, Release
from fixedin.outside.index import Index, Published
from fixedin.storage.environments import Environments, site_of
from fixedin.storage.locks import Locks
from fixedin.storage.providers import Providers
from fixedin.storage.pythons import Python, Pythons
from fixedin.storage.releases import Releases


class StoredCatalog:
    def __init__(
        self,
        index: Index,
        pythons: Pythons,
        releases: Releases,
        locks: Locks,
        environments: Environments,
        providers: Providers,
    ) -> None:
        self._index = index
        self._pythons = pythons
        self._releases = releases
        self._locks = locks
        self._environments = environments
        self._providers = providers

    def releases(self, package: str, index: str | None, where: str) -> list[Release]:
        return self._releases.of(package, index, where)

    def release_meant(self, package: str, version: str, index: str | None) -> str:
        return self._releases.meant(package, version, index)

    def project(self, package: str, index: str | None = None) -> dict[str, Published] | None:
        return self._index.project(package, index)

    def provider(self, module: str, taken: Collection[str], index: str | None) -> str | None:
        return self._providers.of(module, taken, index)

    def downloaded(self, package: str) -> set[str]:
        return self._environments.downloaded(package)

    def pythons(self, specifier: str | None = None) -> list[Python]:
        return self._pythons.known(specifier)

    def python_patches(self) -> dict[str, str]:
        return self._pythons.patches()

    def columns(self, image: Image) -> list[Image]:
        return self._releases.columns(image)

    def lock(self, spec: EnvSpec) -> Lock:
        return self._locks.lock(spec)

    def commit(self, specs: Sequence[EnvSpec]) -> None:
        self._releases.commit()
        self._locks.commit(specs)

    def site(self, lock: Lock, spec: EnvSpec) -> Path:
        return site_of(self._environments.folder(lock, spec))

    def changelog(self, lock: Lock, package: str) -> str | None:
        return self._environments.changelog(lock, package)
