"""Answering a query without uv, where it names every version and they all fit together.

A search mixes environments that it has already installed, so most of its queries are of that kind.
Whatever is in any doubt is left to uv.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.metadata import parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from fixedin import names
from fixedin.locked import Locked
from fixedin.outside.index import Index, allows_python
from fixedin.outside.uv import Query, Resolution
from fixedin.storage.unpacked import UnpackedWheels


class _NeedsUv(Exception):
    pass


@dataclass(frozen=True)
class _KnownWheel:
    locked: Locked
    requires: tuple[Requirement, ...]


def whole_set(query: Query, index: Index, wheels: UnpackedWheels) -> Resolution | None:
    """Returns what uv would answer, or None if that takes a choice or a wheel that is not here."""
    if query.links or query.undated or index.settings.has_other_sources:
        return None
    try:
        return Resolution(_Walk(query, index, wheels).packages(), frozenset())
    except (_NeedsUv, InvalidRequirement, OSError):
        return None


class _Walk:
    def __init__(self, query: Query, index: Index, wheels: UnpackedWheels) -> None:
        self._query = query
        self._index = index
        self._wheels = wheels
        self._roots = self._applying(query.requires)
        self._overridden = set(map(names.name_of, query.overrides))
        self._bounds: dict[str, list[Requirement]] = defaultdict(list)
        for bound in (*self._roots, *self._applying((*query.constraints, *query.overrides))):
            self._bounds[names.canonical(bound.name)].append(bound)

    def packages(self) -> tuple[Locked, ...]:
        if any(names.parse(text).marker for text in self._query.overrides):
            raise _NeedsUv
        for root in self._roots:
            self._version(names.canonical(root.name))  # before any page is fetched
        found: dict[str, _KnownWheel] = {}
        followed = set()
        pending = list(self._roots)
        while pending:
            wanted = pending.pop()
            name = names.canonical(wanted.name)
            if name in self._query.excludes:
                continue
            if name not in found:
                found[name] = self._installed(name)
            self._check(wanted, found[name].locked)
            for extra in ("", *map(names.canonical, wanted.extras)):
                if (name, extra) not in followed:
                    followed.add((name, extra))
                    pending += [one for one in found[name].requires if self._applies(one, extra)]
        if not self._overridden <= found.keys():
            raise _NeedsUv  # an override also lifts the marker that kept its package out
        return tuple(found[name].locked for name in sorted(found))

    def _applying(self, texts: tuple[str, ...]) -> list[Requirement]:
        return [wanted for wanted in map(names.parse, texts) if self._applies(wanted, "")]

    def _applies(self, wanted: Requirement, extra: str) -> bool:
        if wanted.marker is None:
            return True
        marker = str(wanted.marker)
        if "platform_release" in marker or "platform_version" in marker or " in " in marker:
            raise _NeedsUv  # it reads these in its own way
        machine = self._query.platform.partition("-")[0]
        return names.applies(wanted, self._query.python, machine, extra)

    def _check(self, wanted: Requirement, package: Locked) -> None:
        for one in (wanted, *self._bounds[package.name]):
            if one.url or not one.specifier.contains(package.version, prereleases=True):
                raise _NeedsUv
        if package.name in self._overridden:  # an override brings its own extras, and no others
            overrides = [
                text for text in self._query.overrides if names.name_of(text) == package.name
            ]
            if any(names.parse(text).extras != wanted.extras for text in overrides):
                raise _NeedsUv

    def _pin(self, name: str) -> str | None:
        return next(filter(None, (names.pin_of(str(one)) for one in self._bounds[name])), None)

    def _version(self, name: str) -> str:
        version = self._pin(name) or self._query.preferences.get(name)
        if version is None or not self._wheels.releases_of(name):
            raise _NeedsUv
        return version

    def _installed(self, name: str) -> _KnownWheel:
        query = self._query
        release = self._index.published(name, self._version(name), query.index)
        if release is None or release.day is None:
            raise _NeedsUv
        is_unusual = release.yanked or Version(release.version).is_prerelease
        is_too_new = query.day and release.day > query.day and name not in query.exempt
        versions = self._index.project(name, query.index) or {}
        has_local_builds = any("+" in version for version in versions)
        if is_too_new or has_local_builds or (is_unusual and not self._pin(name)):
            raise _NeedsUv
        files = [wheel for wheel in release.wheels if wheel.fits(query.python)]
        hashes = sorted({wheel.sha256 or "" for wheel in files})
        size = max((wheel.size for wheel in files), default=0)
        locked = Locked(name, release.version, tuple(hashes), size)
        # The entry is there only if uv once chose these very files, for this platform.
        entry = self._wheels.path(locked, query.python, query.platform, query.index)
        if not entry.is_dir():
            raise _NeedsUv
        requires_python, requires = _metadata(entry)
        if not allows_python(requires_python, query.python):
            raise _NeedsUv
        return _KnownWheel(locked, requires)


@cache
def _metadata(entry: Path) -> tuple[str | None, tuple[Requirement, ...]]:
    paths = list(entry.glob("*.dist-info/METADATA"))
    if len(paths) != 1:
        raise _NeedsUv
    fields, unread = parse_email(paths[0].read_bytes())
    if "requires-dist" in unread or "requires-python" in unread:
        raise _NeedsUv
    return fields.get("requires_python"), tuple(map(Requirement, fields.get("requires_dist", [])))
