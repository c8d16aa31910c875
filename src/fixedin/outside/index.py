"""What a package index knows: releases, their Linux wheels, and when each was uploaded."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag, compatible_tags, cpython_tags, parse_tag
from packaging.version import InvalidVersion, Version

from fixedin import names
from fixedin.errors import LabError, NotAnIndex
from fixedin.indexes import shared_urls, urls_by_package
from fixedin.model import Release
from fixedin.monitor import Monitor, Once
from fixedin.outside import host
from fixedin.outside.index_files import IndexFile
from fixedin.outside.index_pages import Pages, index_client, not_an_index
from fixedin.outside.uv import IndexSettings
from fixedin.outside.uv_settings import index_strategy, notes_on_pip_variables
from fixedin.outside.web import download
from fixedin.sources import ARCHIVE_SUFFIXES

_TOO_CLOSE = timedelta(minutes=1)  # for most releases of a package to follow one another
_LEAST_TO_DOUBT = 4  # releases
_PAGES_AT_ONCE = 16


@dataclass(frozen=True)
class Wheel:
    tags: frozenset[Tag]
    uploaded: datetime | None
    requires_python: str | None
    size: int  # 0 where the index does not say
    name: str
    url: str
    index: str  # whose credentials it needs
    sha256: str | None = None

    def fits(self, python: str) -> bool:
        return bool(self.tags & _supported(python)) and allows_python(self.requires_python, python)


@dataclass(frozen=True)
class Archive:
    """A release's source archive."""

    name: str
    url: str
    sha256: str | None
    uploaded: datetime | None
    requires_python: str | None
    index: str  # whose credentials it needs


@dataclass(frozen=True)
class Published:
    """One release. `wheels` are those for Linux on this architecture."""

    version: str
    wheels: tuple[Wheel, ...]
    first_upload: datetime | None
    yanked: bool
    archive: Archive | None = None
    hashes: tuple[str, ...] = ()  # SHA-256 of its files for all systems, if the index gives all

    @property
    def requires_python(self) -> str | None:
        files = self.wheels or filter(None, [self.archive])
        return next((file.requires_python for file in files), None)

    @cached_property
    def day(self) -> datetime | None:
        """When the release was whole: its last Linux wheel or else its source, plus a second."""
        files = self.wheels or filter(None, [self.archive])
        times = [file.uploaded for file in files if file.uploaded]
        return max(times).replace(microsecond=0) + timedelta(seconds=1) if times else None

    @property
    def release(self) -> Release:
        date = self.first_upload.date().isoformat() if self.first_upload else None
        return Release(self.version, date, self.yanked)

    @property
    def needs_a_build(self) -> bool:
        return not self.wheels and self.archive is not None

    def fits(self, python: str, by: datetime | None = None) -> bool:
        return any(
            wheel.fits(python) and not _came_later(wheel.uploaded, by) for wheel in self.wheels
        )

    def can_be_built(self, python: str, by: datetime | None = None) -> bool:
        """One that has Linux wheels is not: a Python that they leave out is rarely meant."""
        return not self.wheels and self.has_archive_for(python, by)

    def has_archive_for(self, python: str, by: datetime | None) -> bool:
        if self.archive is None or _came_later(self.archive.uploaded, by):
            return False
        return allows_python(self.archive.requires_python, python)

    def can_be_installed(self, python: str, by: datetime | None = None) -> bool:
        return self.fits(python, by) or self.can_be_built(python, by)


class Index:
    def __init__(
        self, settings: Callable[[], IndexSettings], monitor: Monitor, pages: Path | None = None
    ) -> None:
        """In the folder `pages`, it keeps what it has read."""
        self._read_settings = settings
        self._monitor = monitor
        self._settings: Once[IndexSettings] = Once()
        self._projects: Once[dict[str, Published] | None] = Once()
        self._digests: Once[list[str]] = Once()
        self._pages = Pages(lambda: self.settings, pages)

    @property
    def settings(self) -> IndexSettings:
        return self._settings.get(None, self._checked_settings)

    def _checked_settings(self) -> IndexSettings:
        settings = self._read_settings()
        for note in notes_on_pip_variables(settings.urls):
            self._monitor.warn(note)
        return settings

    def project(self, name: str, index: str | None = None) -> dict[str, Published] | None:
        """Returns a package's releases, oldest first, from the indexes that uv would use."""
        return self._projects.get((name, index), lambda: self._search(name, index))

    def published(self, name: str, version: str, index: str | None = None) -> Published | None:
        project = self.project(name, index) or {}
        found = names.match_version(version, list(project))
        exact = found and Version(version) in (Version(found), Version(Version(found).public))
        return project[found] if found and exact else None

    def page_digests(self, packages: Sequence[str], index: str | None) -> list[list[str]]:
        """Returns what tells whether each package's pages have changed since an earlier command."""

        def digests(name: str) -> list[str]:
            return self._digests.get((name, index), lambda: self._digests_of(name, index))

        pool = ThreadPoolExecutor(_PAGES_AT_ONCE)
        try:
            unknown = [name for name in packages if not self._digests.has((name, index))]
            list(pool.map(digests, unknown))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the network
        return list(map(digests, packages))

    def ask_again(self, name: str, index: str | None) -> None:
        """Raises if an index now fails to give the package's page."""
        self._digests_of(name, index, is_fetched_again=True)

    def _digests_of(
        self, name: str, index: str | None, is_fetched_again: bool = False
    ) -> list[str]:
        digests = []
        for url in self._urls(name, index):
            self._monitor.check()
            digests.append(self._pages.digest(url, name, is_fetched_again))
            if digests[-1] and index_strategy(self.settings.from_files) is None:
                break  # uv asks no later index
        return digests

    def has(self, url: str, name: str) -> bool:
        """Whether this very index has the package. Mirrors of PyTorch's answer 403 if not."""
        return bool(self._pages.files(url, name, absent=(403, 404)))

    def fetch(self, file: Archive | Wheel, target: Path, announce: bool = True) -> None:
        if file.url.startswith("file:"):
            shutil.copyfile(unquote(urlsplit(file.url).path), target)
            return
        connect = partial(index_client, self.settings, file.index, file.url)
        with self._monitor.task(f"fetching {file.name}", announce) as news:
            download(file.url, target, self._monitor, news, connect)
        with target.open("rb") as fetched:
            if fetched.read(100).lstrip().startswith(b"<"):
                raise not_an_index(file.index, file.name, "a web page")

    def _urls(self, name: str, index: str | None) -> list[str]:
        own = urls_by_package(index).get(name)
        return [own] if own else [*shared_urls(index), *self.settings.urls]

    def _search(self, name: str, index: str | None) -> dict[str, Published] | None:
        urls = self._urls(name, index)
        found: dict[str, Published] = {}
        for number, url in enumerate(urls):
            releases = self._releases(url, name, is_last=number == len(urls) - 1)
            if not releases:
                continue
            releases = self._with_dates(releases, name, urls[number + 1 :])
            if index_strategy(self.settings.from_files) is None:
                return releases
            found = releases | found  # the earlier index gives a release that both have
        return {version: found[version] for version in sorted(found, key=Version)} or None

    def _releases(self, url: str, name: str, is_last: bool) -> dict[str, Published]:
        self._monitor.check()
        files = self._pages.files(url, name)
        # Asking uv takes a process, which the usual default index need not pay for.
        may_be_pytorch = not is_last or any("+" in unquote(file.name) for file in files)
        releases = _published(files, url)
        is_pytorch = files and may_be_pytorch and self.settings.is_pytorch_index(url)
        if is_pytorch or _were_copied_at_once(releases):  # then the times are no release days
            return _published([file._replace(uploaded=None) for file in files], url)
        return releases

    def _with_dates(
        self, releases: dict[str, Published], name: str, other_urls: list[str]
    ) -> dict[str, Published]:
        """Where an index gives no upload times, a later one that has the same releases may."""
        for url in other_urls:
            if has_dates(releases):
                break
            try:
                dated = self._releases(url, name, is_last=url == other_urls[-1])
            except NotAnIndex:
                raise
            except LabError:
                continue
            releases = {version: _dated_by(own, dated) for version, own in releases.items()}
        return releases


def has_dates(releases: dict[str, Published]) -> bool:
    return any(published.first_upload for published in releases.values())


def _were_copied_at_once(releases: dict[str, Published]) -> bool:
    """A mirror such as Pulp gives the time at which it copied each file."""
    times = sorted(filter(None, (published.first_upload for published in releases.values())))
    are_close = [later - earlier < _TOO_CLOSE for earlier, later in pairwise(times)]
    return len(times) >= _LEAST_TO_DOUBT and sum(are_close) > 0.75 * len(are_close)


def _dated_by(own: Published, dated: dict[str, Published]) -> Published:
    twin = dated.get(own.version) or dated.get(Version(own.version).public)
    if twin is None:
        return own
    times = [wheel.uploaded for wheel in twin.wheels if wheel.uploaded]
    last = max(times, default=twin.first_upload)
    by_tags = {wheel.tags: wheel.uploaded for wheel in twin.wheels}
    wheels = [replace(wheel, uploaded=by_tags.get(wheel.tags, last)) for wheel in own.wheels]
    archive = own.archive and replace(own.archive, uploaded=twin.first_upload)
    return replace(own, wheels=tuple(wheels), first_upload=twin.first_upload, archive=archive)


def _came_later(uploaded: datetime | None, by: datetime | None) -> bool:
    return bool(uploaded and by and uploaded >= by)


def _published(files: list[IndexFile], index: str) -> dict[str, Published]:
    by_text: dict[str, list[IndexFile]] = {}
    for file in files:
        by_text.setdefault(file.version, []).append(file)
    by_version: dict[Version, list[IndexFile]] = {}
    for text, group in by_text.items():
        with suppress(InvalidVersion):
            by_version.setdefault(Version(text), []).extend(group)
    releases = {}
    for version, group in sorted(by_version.items()):
        linux = [(file, tags) for file in group if (tags := linux_tags(file.name))]
        hashes = {file.sha256 for file in group}
        releases[str(version)] = Published(
            version=str(version),
            wheels=tuple(_wheel(file, tags, index) for file, tags in linux),
            first_upload=min((file.uploaded for file in group if file.uploaded), default=None),
            yanked=all(file.is_yanked for file in [file for file, _ in linux] or group),
            archive=_archive(group, index),
            hashes=() if None in hashes else tuple(sorted(filter(None, hashes))),
        )
    return releases


def _wheel(file: IndexFile, tags: frozenset[Tag], index: str) -> Wheel:
    return Wheel(
        tags=tags,
        uploaded=file.uploaded,
        requires_python=file.requires_python,
        size=file.size,
        name=file.name,
        url=file.url,
        index=index,
        sha256=file.sha256,
    )


def _archive(files: list[IndexFile], index: str) -> Archive | None:
    for file in files:
        if file.is_source and file.name.endswith(ARCHIVE_SUFFIXES):
            return Archive(
                file.name, file.url, file.sha256, file.uploaded, file.requires_python, index
            )
    return None


def linux_tags(filename: str) -> frozenset[Tag]:
    """The wheel's tags that suit this architecture, with every glibc spelt `linux`."""
    parts = filename.removesuffix(".whl").split("-")
    if not filename.endswith(".whl") or len(parts) not in (5, 6):
        return frozenset()
    return _linux_tags("-".join(parts[-3:]), host.architecture())


@cache
def _linux_tags(text: str, architecture: str) -> frozenset[Tag]:
    suitable = re.compile(rf"any|(?:many)?linux\w*_{architecture}")
    try:
        tags = parse_tag(text)
    except ValueError:
        return frozenset()
    return frozenset(
        Tag(tag.interpreter, tag.abi, "any" if tag.platform == "any" else "linux")
        for tag in tags
        if suitable.fullmatch(tag.platform)
    )


@cache
def _supported(python: str) -> frozenset[Tag]:
    version = Version(python).release[:2]
    name = f"cp3{version[1]}"
    abi = name + ("m" if version < (3, 8) else "")
    return frozenset(
        [*cpython_tags(version, [abi], ["linux"]), *compatible_tags(version, name, ["linux"])]
    )


@cache
def allows_python(requires_python: str | None, python: str) -> bool:
    try:
        return SpecifierSet(requires_python or "").contains(python)
    except InvalidSpecifier:
        return True
