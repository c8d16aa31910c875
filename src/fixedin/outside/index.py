"""What a package index knows: releases, their Linux wheels, and when each was uploaded."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag, compatible_tags, cpython_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from fixedin import names
from fixedin.errors import LabError
from fixedin.model import Release
from fixedin.monitor import LATE_IMPORT, Monitor, Once
from fixedin.outside import host
from fixedin.outside.processes import redacted
from fixedin.outside.uv import IndexSettings
from fixedin.outside.web import http_client
from fixedin.text import one_line

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


@dataclass(frozen=True)
class Wheel:
    tags: frozenset[Tag]
    uploaded: datetime | None
    requires_python: str | None
    size: int  # 0 where the index does not say

    def fits(self, python: str) -> bool:
        return bool(self.tags & _supported(python)) and _allows(self.requires_python, python)


@dataclass(frozen=True)
class Published:
    """One release. `wheels` are those for Linux on this architecture."""

    version: str
    wheels: tuple[Wheel, ...]
    first_upload: datetime | None
    yanked: bool

    @cached_property
    def day(self) -> datetime | None:
        """When the release was whole: its last Linux wheel, plus one second."""
        times = [wheel.uploaded for wheel in self.wheels if wheel.uploaded]
        return max(times).replace(microsecond=0) + timedelta(seconds=1) if times else None

    @property
    def release(self) -> Release:
        date = self.first_upload.date().isoformat() if self.first_upload else None
        return Release(self.version, date, self.yanked)

    def fits(self, python: str, by: datetime | None = None) -> bool:
        return any(
            wheel.fits(python) and (by is None or wheel.uploaded is None or wheel.uploaded < by)
            for wheel in self.wheels
        )


class Index:
    def __init__(self, settings: Callable[[], IndexSettings], monitor: Monitor) -> None:
        self._read_settings = settings
        self._monitor = monitor
        self._settings: Once[IndexSettings] = Once()
        self._projects: Once[dict[str, Published] | None] = Once()

    @property
    def settings(self) -> IndexSettings:
        return self._settings.get(None, self._read_settings)

    def project(self, name: str, index: str | None = None) -> dict[str, Published] | None:
        """A package's releases, oldest first, from the first index that has it, as uv picks."""

        def fetch() -> dict[str, Published] | None:
            for url in (*([index] if index else []), *self.settings.urls):
                self._monitor.check()
                if files := _files(url, name):
                    return _published(files)
            return None

        return self._projects.get((name, index), fetch)

    def published(self, name: str, version: str, index: str | None = None) -> Published | None:
        project = self.project(name, index) or {}
        found = names.match_version(version, list(project))
        exact = found and Version(version) in (Version(found), Version(Version(found).public))
        return project[found] if found and exact else None


def _files(url: str, name: str) -> list[DistributionPackage]:
    with LATE_IMPORT:
        import requests
        from pypi_simple import ACCEPT_JSON_PREFERRED, NoSuchProjectError, ProjectPage, PyPISimple

    if not url.startswith(("http://", "https://")):
        page = Path(unquote(urlsplit(url).path), name, "index.html")
        if not page.parent.parent.is_dir():
            raise LabError(f"The package index {url} does not exist.")
        return ProjectPage.from_html(name, page.read_bytes()).packages if page.is_file() else []
    try:
        session = http_client(_credentials(url))
        with PyPISimple(url, session=session, accept=ACCEPT_JSON_PREFERRED) as client:
            return client.get_project_page(name, timeout=(10, 60)).packages
    except NoSuchProjectError:
        return []
    except (requests.RequestException, ValueError) as error:
        cause = re.search(r"\[Errno -?\d+\] ([^'\")]+)", str(error))
        detail = one_line(redacted(cause[1] if cause else str(error)), 200)
        raise LabError(
            f"The package index {redacted(url)} did not answer for {name}: {detail}. "
            "Check the network and your uv index settings."
        ) from None


def _credentials(url: str) -> tuple[str, str] | None:
    """uv's UV_INDEX_<NAME>_USERNAME and _PASSWORD, for the index of that name alone."""
    named = [
        tuple(entry.split("=", 1))
        for variable in ("UV_INDEX", "UV_DEFAULT_INDEX")
        for entry in os.environ.get(variable, "").split()
        if re.match(r"[\w.-]+=", entry)
    ]
    user_folder = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))  # noqa: PTH111
    folders = [Path.cwd(), *Path.cwd().parents, user_folder / "uv", Path("/etc/uv")]
    files = [folder / name for folder in folders for name in ("uv.toml", "pyproject.toml")]
    for file in [Path(os.environ.get("UV_CONFIG_FILE", os.devnull)), *files]:
        try:
            table = tomllib.loads(file.read_text())
            table = table["tool"]["uv"] if file.name == "pyproject.toml" else table
            named += [(each["name"], each["url"]) for each in table["index"] if "name" in each]
        except (OSError, ValueError, KeyError, TypeError):
            continue
    for name, address in named:
        prefix = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
        pair = os.environ.get(f"{prefix}_USERNAME", ""), os.environ.get(f"{prefix}_PASSWORD", "")
        if address.rstrip("/") == url.rstrip("/") and any(pair):
            return pair
    return None


def _published(files: list[DistributionPackage]) -> dict[str, Published]:
    by_version: dict[Version, list[DistributionPackage]] = {}
    for file in files:
        try:
            by_version.setdefault(Version(unquote(file.version or "")), []).append(file)
        except InvalidVersion:
            continue
    releases = {}
    for version, group in sorted(by_version.items()):
        linux = [(file, tags) for file in group if (tags := _linux_tags(file.filename))]
        times = [time for file in group if (time := _uploaded(file))]
        releases[str(version)] = Published(
            version=str(version),
            wheels=tuple(
                Wheel(tags, _uploaded(file), file.requires_python, file.size or 0)
                for file, tags in linux
            ),
            first_upload=min(times, default=None),
            yanked=all(file.is_yanked for file in [file for file, _ in linux] or group),
        )
    return releases


def _uploaded(file: DistributionPackage) -> datetime | None:
    time = file.upload_time
    return time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))


def _linux_tags(filename: str) -> frozenset[Tag]:
    """The wheel's tags that suit this architecture, with every glibc spelt `linux`."""
    if "linux" not in filename and "-any." not in filename:
        return frozenset()
    try:
        tags = parse_wheel_filename(filename)[3]
    except (InvalidWheelFilename, InvalidVersion):
        return frozenset()
    suitable = re.compile(rf"any|(?:many)?linux\w*_{host.architecture()}")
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
def _allows(requires_python: str | None, python: str) -> bool:
    try:
        return SpecifierSet(requires_python or "").contains(python)
    except InvalidSpecifier:
        return True
