"""The lock files of uv, Poetry, PDM and Pipenv, and the standard pylock.toml."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.requirements import Lines
from fixedin.lab.listings.uv_export import exported
from fixedin.lab.poetry_ranges import poetry_range


def _has_line(pattern: str, text: str) -> bool:
    return bool(re.search(rf"(?m)^{pattern}", text))


def _any_of(markers: list[str]) -> str:
    return " or ".join(f"({marker})" for marker in markers)


class UvLock:
    kind = "uv-lock"

    def recognises(self, text: str) -> bool:
        return _has_line(r"\[\[(?:package|distribution)\]\]", text)

    def read(self, text: str, listing: Listing) -> None:
        lock = tomllib.loads(text)
        listing.allow_pythons(lock.get("requires-python", ""))
        packages = lock.get("package") or lock["distribution"]
        counts = Counter(package["name"] for package in packages)
        if lock.get("conflicts") and max(counts.values()) > 1:
            self._add_chosen(text, listing, counts)
        for package in packages:
            name, source = package["name"], package.get("source", "registry")
            if lock.get("conflicts") and counts[name] > 1:
                continue
            if "registry" in source or str(source).startswith("registry"):
                # Only a package that is locked in several versions needs its markers.
                markers = package.get("resolution-markers", []) if counts[name] > 1 else []
                listing.add_version(name, package["version"], _any_of(markers))
            elif "editable" not in source and "virtual" not in source:  # the project's own
                listing.drop_located(name)

    def _add_chosen(self, text: str, listing: Listing, counts: Counter[str]) -> None:
        """Which of a package's versions counts depends on the extras and groups."""
        chosen = Listing(listing.path)
        Lines(chosen).read(exported(text, listing.uv_options), listing.path)
        for wanted in chosen.asked:
            if counts[wanted.name] > 1:
                listing.add_requirement(wanted)


class Pylock:
    kind = "pylock-toml"

    def recognises(self, text: str) -> bool:
        return _has_line(r"lock-version *=", text) and _has_line(r"created-by *=", text)

    def read(self, text: str, listing: Listing) -> None:
        lock = tomllib.loads(text)
        listing.allow_pythons(lock.get("requires-python", ""))
        for package in lock["packages"]:
            if "version" not in package or "vcs" in package or "directory" in package:
                listing.drop_located(package["name"])
            else:
                listing.add_version(package["name"], package["version"], package.get("marker"))


class PoetryLock:
    kind = "poetry-lock"

    def recognises(self, text: str) -> bool:
        return _has_line(r"python-versions *=", text)

    def read(self, text: str, listing: Listing) -> None:
        lock = tomllib.loads(text)
        listing.allow_pythons(poetry_range(lock.get("metadata", {}).get("python-versions", "*")))
        packages = lock.get("package", [])
        counts = Counter(package["name"] for package in packages)
        for package in sorted(packages, key=lambda one: (one["name"], Version(one["version"]))):
            markers = package.get("markers", "")
            if isinstance(markers, dict):  # a group that is left out has no condition
                has_all = markers.keys() >= set(package.get("groups", []))
                markers = _any_of(list(markers.values())) if has_all else ""
            elif not markers and counts[package["name"]] > 1:
                markers = _marker_in_format_1(package, packages)
            if package.get("source", {}).get("type") in ("git", "directory", "file", "url"):
                listing.drop_located(package["name"])
            else:
                listing.add_version(package["name"], package["version"], markers)


def _marker_in_format_1(package: dict[str, Any], packages: list[dict[str, Any]]) -> str:
    """That format has none. Of two versions, the newer counts where it can be installed."""
    pythons = SpecifierSet(poetry_range(package.get("python-versions", "*")))
    markers = [f'python_full_version {one.operator} "{one.version}"' for one in pythons]
    asking = []
    for other in packages:
        for name, listed in other.get("dependencies", {}).items():
            if names.canonical(name) == names.canonical(package["name"]):
                asking += listed if isinstance(listed, list) else [listed]
    conditions = [
        wanted.get("markers", "")
        for wanted in asking
        if isinstance(wanted, dict)
        and package["version"] in SpecifierSet(poetry_range(wanted.get("version", "*")))
    ]
    if conditions and all(conditions) and all(isinstance(wanted, dict) for wanted in asking):
        markers.append(f"({_any_of(conditions)})")
    return " and ".join(markers or ['python_version >= "3"'])


class PdmLock:
    kind = "pdm-lock"

    def recognises(self, text: str) -> bool:
        return _has_line(r"lock_version *=", text)

    def read(self, text: str, listing: Listing) -> None:
        lock = tomllib.loads(text)
        targets = lock["metadata"].get("targets", [])
        if len(targets) == 1:
            listing.allow_pythons(targets[0].get("requires_python", ""))
        for package in lock.get("package", []):
            if package.keys() & {"git", "path", "url"}:
                listing.drop_located(package["name"])
            else:
                listing.add_version(package["name"], package["version"], package.get("marker"))


class PipfileLock:
    kind = "pipfile-lock"

    def recognises(self, text: str) -> bool:
        return text.lstrip().startswith("{") and '"_meta"' in text

    def read(self, text: str, listing: Listing) -> None:
        lock = json.loads(text)
        requires = lock.pop("_meta").get("requires", {})
        listing.add("python", f"=={requires.get('python_full_version')}")
        if listing.python is None:
            listing.add("python", f"=={requires.get('python_version')}")
        # `default` comes last, since it is what a deployment installs.
        for group in sorted(lock, key=lambda name: name == "default"):
            for name, package in lock[group].items():
                if "version" in package:
                    version = package["version"].lstrip("=")
                    listing.add_version(name, version, package.get("markers"))
                else:
                    listing.drop_located(name)
