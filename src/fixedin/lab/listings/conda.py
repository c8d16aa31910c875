"""Files that name conda packages by their addresses: explicit lists, and pixi.lock."""

from __future__ import annotations

import re
from urllib.parse import unquote

from fixedin.lab.listings.listing import Listing

_PLATFORMS = ("linux-64", "linux-aarch64")


class CondaExplicit:
    kind = "conda-explicit"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^@EXPLICIT", text))

    def read(self, text: str, listing: Listing) -> None:
        for line in map(str.strip, text.split("\n")):
            if line.startswith("# pip "):  # conda-lock keeps pip's packages in comments
                _add_from_index(listing, line)
            elif line and not line.startswith(("#", "@")):
                _add_package(listing, line)


class PixiLock:
    kind = "pixi-lock"

    def recognises(self, text: str) -> bool:
        return all(re.search(rf"(?m)^{key}:", text) for key in ("version", "environments"))

    def read(self, text: str, listing: Listing) -> None:
        import yaml

        try:
            environments = yaml.safe_load(text)["environments"]
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from None
        name = "default" if "default" in environments else min(environments)
        platforms = environments[name]["packages"]
        platform = next((known for known in _PLATFORMS if known in platforms), min(platforms))
        if len(environments) > 1 or platform != _PLATFORMS[0]:
            listing.notes.append(f"read the environment '{name}' for {platform}")
        for entry in platforms[platform]:
            if "conda" in entry:
                _add_package(listing, entry["conda"])
            else:
                _add_from_index(listing, entry.get("pypi", ""))


def _file_name(address: str) -> str:
    return unquote(re.split(r"[#?]", address.rpartition("/")[2])[0])


def _add_package(listing: Listing, address: str) -> None:
    parts = re.sub(r"\.(?:conda|tar\.bz2)$", "", _file_name(address)).rsplit("-", 2)
    if len(parts) == 3:
        listing.add_conda(*parts)
    else:
        listing.drop("a conda package that is built from source")


def _add_from_index(listing: Listing, address: str) -> None:
    name = _file_name(address)
    if name.endswith(".whl"):
        listing.add_version(*name.split("-")[:2])
    elif name.endswith((".tar.gz", ".zip")):
        listing.add_version(*re.sub(r"\.(?:tar\.gz|zip)$", "", name).rsplit("-", 1))
    else:
        listing.drop("a package that is installed from a path or a repository")
