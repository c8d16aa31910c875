"""Locks that hold more than an index's wheels: the user's own packages, and source archives."""

from __future__ import annotations

import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BuildFailed, NoWheel, Unavailable
from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.outside.index import Index, Published
from fixedin.outside.uv import Query, Resolution, Uv
from fixedin.storage.cache import Cache
from fixedin.storage.resolver import Resolver
from fixedin.storage.sources import Sources
from fixedin.storage.wheels import Builds

_MOST_FAILED_BUILDS = 2  # each on another Python
_NAMES_TENSORRT = re.compile(r"(?<![\w-])tensorrt")
_TENSORRT_ADVICE = (
    "TensorRT's wheels are on NVIDIA's own index; the default index mostly has stubs that "
    "download them, and a build has no network. Set UV_INDEX, or an image's `index`, to the "
    "--extra-index-url in TensorRT's installation guide."
)


@dataclass(frozen=True)
class SourceResolver:
    _resolver: Resolver
    _index: Index
    _uv: Uv
    _sources: Sources
    _builds: Builds
    _cache: Cache

    def lock(self, spec: EnvSpec) -> Lock:
        lock = self._from_the_index(_without_local(spec))
        local = [
            Locked(package.name, package.version, (package.source.digest,), built=True)
            for package in spec.local
        ]
        packages = sorted([*lock.packages, *local], key=lambda package: package.name)
        return replace(lock, packages=tuple(packages))

    def pinned_size(self, spec: EnvSpec) -> int:
        return self._resolver.pinned_size(_without_local(spec))

    def _from_the_index(self, spec: EnvSpec) -> Lock:
        """Nothing is built for what wheels alone can give."""
        try:
            return self._resolver.lock(spec)
        except NoWheel as refusal:
            if spec.wheels_only:
                raise
            without_building = refusal
        with self._cache.temporary() as folder:
            shelf = _Shelf(self._index, self._uv, self._sources, self._builds, folder)
            try:
                return self._resolver.with_archives(shelf.resolve).lock(spec)
            except Unavailable as refusal:
                if not shelf.failures and not shelf.has_built:
                    raise without_building from None
                first = next(iter(shelf.failures.values()), refusal)
                raise _with_tensorrt_advice(first) from None


def _with_tensorrt_advice(refusal: Unavailable) -> Unavailable:
    """Most TensorRT releases are source archives that only download a wheel."""
    if not _NAMES_TENSORRT.search(str(refusal)):
        return refusal
    message = f"{_TENSORRT_ADVICE} Here, {refusal}"
    if isinstance(refusal, BuildFailed):
        return BuildFailed(message, refusal.log, refusal.is_lasting)
    return type(refusal)(message)


def _without_local(spec: EnvSpec) -> EnvSpec:
    own = {package.name for package in spec.local}

    def others(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in texts if names.name_of(text) not in own)

    pinned = set(map(names.name_of, filter(names.pin_of, (*spec.requires, *spec.overrides))))
    lasting = [text for text in spec.lasting_overrides if names.name_of(text) not in pinned]
    return replace(
        spec,
        requires=others(spec.requires),
        overrides=others((*spec.overrides, *lasting)),
        constraints=others(spec.constraints),
        python=names.all_of(spec.python, *(package.python for package in spec.local)),
    )


class _Shelf:
    """Lets uv choose among source archives, which it would otherwise build on the host.

    It is shown an empty wheel for each. The one that it takes is built, and it chooses again.
    """

    def __init__(
        self, index: Index, uv: Uv, sources: Sources, builds: Builds, folder: Path
    ) -> None:
        self.failures: dict[str, Unavailable] = {}  # by Python
        self.has_built = False
        self._index = index
        self._uv = uv
        self._sources = sources
        self._builds = builds
        self._folder = folder
        self._count = 0

    def resolve(self, query: Query) -> Resolution:
        if query.python in self.failures or len(self.failures) >= _MOST_FAILED_BUILDS:
            raise Unavailable("a build failed")
        offered: dict[str, dict[str, Published]] = {}
        built: dict[tuple[str, str], tuple[Path, str]] = {}  # its wheel, and its source's hash
        while True:
            try:
                found = self._uv.resolve(self._showing(query, offered, built))
            except NoWheel as refusal:
                more = {name: self._archives(name, query) for name in refusal.packages}
                if not any(releases and name not in offered for name, releases in more.items()):
                    raise
                offered |= more
                continue
            chosen = [
                (package.name, package.version)
                for package in found.packages
                if package.version in offered.get(package.name, ())
            ]
            waiting = [release for release in chosen if release not in built]
            if not waiting:
                return _with_sources(found, {release: built[release][1] for release in chosen})
            name, version = waiting[0]
            built[name, version] = self._build(name, offered[name][version], query.python)

    def _archives(self, name: str, query: Query) -> dict[str, Published]:
        """The releases that an installer would consider, and find no wheel of."""
        texts = (*query.requires, *query.overrides, *query.constraints)
        pins = filter(None, (names.pin_of(text) for text in texts if names.name_of(text) == name))
        project = self._index.project(name, query.index) or {}
        pinned = {names.match_version(pin, list(project)) for pin in pins}
        releases = {}
        for version, release in project.items():
            day = None if version in pinned else query.day
            lacks_wheel = not release.fits(query.python, day)
            is_withdrawn = release.yanked and version not in pinned
            if lacks_wheel and not is_withdrawn and release.has_archive_for(query.python, day):
                releases[version] = release
        return releases

    def _build(self, name: str, release: Published, python: str) -> tuple[Path, str]:
        if not release.archive or not release.can_be_built(python):
            raise Unavailable(f"{name} {release.version} has no Linux wheel for this Python")
        try:
            source = self._sources.of_release(release.archive)
            wheel = self._builds.wheel(source, python)
            if (wheel.name, wheel.version) != (name, release.version):
                raise BuildFailed(f"{source.name} builds as {wheel.name} {wheel.version}", "")
        except Unavailable as failure:
            self.failures[python] = failure
            raise
        self.has_built = True
        return wheel.path, source.digest

    def _showing(
        self,
        query: Query,
        offered: dict[str, dict[str, Published]],
        built: dict[tuple[str, str], tuple[Path, str]],
    ) -> Query:
        if not offered:
            return query
        self._count += 1  # a new folder each time, so that uv's cache cannot be out of date
        folder = self._folder / str(self._count)
        folder.mkdir()
        for name, releases in offered.items():
            for version in releases:
                if (name, version) in built:
                    wheel = built[name, version][0]
                    (folder / wheel.name).hardlink_to(wheel)
                else:
                    _write_empty_wheel(folder, name, version)
        return replace(query, links=(*query.links, folder.as_uri()))


def _with_sources(found: Resolution, hashes: dict[tuple[str, str], str]) -> Resolution:
    packages = []
    for package in found.packages:
        if sha256 := hashes.get((package.name, package.version)):
            package = Locked(package.name, package.version, (sha256,), built=True)
        packages.append(package)
    return replace(found, packages=tuple(packages))


def _write_empty_wheel(folder: Path, name: str, version: str) -> None:
    stem = f"{name.replace('-', '_')}-{version}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
