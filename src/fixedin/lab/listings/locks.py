"""The lock files of uv, Poetry, PDM and Pipenv, and the standard pylock.toml."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter

from fixedin.lab.listings.listing import Listing
from fixedin.lab.poetry import poetry_range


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
        for package in packages:
            name, source = package["name"], package.get("source", "registry")
            if "registry" in source or str(source).startswith("registry"):
                # Only a package that is locked in several versions needs its markers.
                markers = package.get("resolution-markers", []) if counts[name] > 1 else []
                listing.add_version(name, package["version"], _any_of(markers))
            elif "editable" not in source and "virtual" not in source:  # the project's own
                listing.drop_located(name)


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
        for package in lock.get("package", []):
            markers = package.get("markers", "")
            if isinstance(markers, dict):  # one for each group
                markers = _any_of(list(markers.values()))
            if package.get("source", {}).get("type") in ("git", "directory", "file", "url"):
                listing.drop_located(package["name"])
            else:
                listing.add_version(package["name"], package["version"], markers)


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
