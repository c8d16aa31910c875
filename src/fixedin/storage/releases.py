"""A package's releases, and those that a sweep chose: the lab's list, else the index's."""

from __future__ import annotations

from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of, if_set
from fixedin.errors import BadInput, LabError, NotAnIndex
from fixedin.lab.sweeps import check_size, columns, swept_releases
from fixedin.model import Image, Release, Sweep, Swept
from fixedin.monitor import Monitor
from fixedin.outside.index import Index
from fixedin.storage.cache import write_whole
from fixedin.storage.lock_cache import LockCache, stand_in_note
from fixedin.storage.lockfile import dump_sweep, load_sweep
from fixedin.text import shown


def sweep_name(family: Image, sweep: Sweep) -> str:
    digest = digest_of(sweep.package, sweep.versions, sweep.every, *if_set(along=sweep.along))
    return f"{family.name}-{digest[:10]}.sweep.lock"


class Releases:
    def __init__(
        self, folder: Path, cache: LockCache, index: Index, monitor: Monitor, upgrade: bool
    ) -> None:
        self._folder = folder
        self._cache = cache
        self._index = index
        self._monitor = monitor
        self._upgrade = upgrade
        self._new_sweeps: dict[Path, bytes] = {}

    def of(self, package: str, index: str | None, where: str) -> list[Release]:
        """Oldest first. Offline, the list as it was last seen."""
        path = self._path(package, index)
        try:
            project = self._index.project(package, index)
        except NotAnIndex:
            raise
        except LabError:
            if self._upgrade or not (last := self._cache.last(path)):
                raise
            self._monitor.warn(stand_in_note(f"the list of {package}'s releases", last))
            return [swept.release for swept in load_sweep(last)]
        if project is None:
            advice = names.suggest_package(package) or " Check its spelling."
            raise BadInput(f"{where}: the index has no package '{package}'.{advice}")
        releases = [published.release for published in project.values()]
        every = [Swept(package, release) for release in releases]
        write_whole(path, dump_sweep(Sweep(package, "", "release"), every))
        path.touch()  # its age is that of the last answer
        return releases

    def meant(self, package: str, version: str, index: str | None) -> str:
        """The release that a version, perhaps cut short, names. Known ones need no network."""
        last = self._cache.last(self._path(package, index))
        if last and any(swept.release.version == version for swept in load_sweep(last)):
            return version
        known = [release.version for release in self.of(package, index, package)]
        return names.match_version(version, known) or version

    def columns(self, image: Image) -> list[Image]:
        """The images that an image file gives."""
        if not image.sweeps:
            return [image]
        axes = [self._chosen(image, sweep) for sweep in image.sweeps]
        check_size(axes, f"{shown(image.source)}: sweep.versions")
        return columns(image, axes)

    def commit(self) -> None:
        """Writes to the lab the lists that it lacked."""
        for path, content in self._new_sweeps.items():
            write_whole(path, content)

    def _chosen(self, family: Image, sweep: Sweep) -> list[Swept]:
        path = self._folder / sweep_name(family, sweep)
        if path.is_file() and not self._upgrade:
            return load_sweep(path)
        where = f"{shown(family.source)}: sweep"
        releases = {sweep.package: self.of(sweep.package, family.index, f"{where}.package")}
        for package in sweep.along:
            releases[package] = self.of(package, family.index, f"{where}.with")
        chosen = swept_releases(sweep, releases, f"{where}.versions")
        self._new_sweeps[path] = dump_sweep(sweep, chosen)
        return chosen

    def _path(self, package: str, index: str | None) -> Path:
        return self._cache.path(f"{package}-{digest_of(index)[:10]}.releases")
