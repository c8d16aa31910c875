"""Wheels that are not an index's: what one says of itself, and who makes them."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.errors import Unavailable
from fixedin.outside.index import Wheel, linux_tags
from fixedin.sources import Source
from fixedin.text import MAX_GENERATED_FILE, one_line

GENERATED = "generated"


@dataclass(frozen=True)
class Built:
    path: Path
    name: str
    version: str
    requires: tuple[str, ...]
    extras: tuple[str, ...]
    python: str | None  # a specifier
    files: tuple[str, ...]

    def fits(self, python: str) -> bool:
        """By its tags alone."""
        name = self.path.name
        return Wheel(linux_tags(name), None, None, 0, name, url="", index="").fits(python)

    @property
    def generated(self) -> Path:
        """The folder of the files that an editable build added to its source."""
        return self.path.with_name(GENERATED)

    @property
    def modules(self) -> set[str]:
        tops = (file.partition("/")[0] for file in self.files)
        return {top.partition(".")[0] for top in tops if not top.endswith((".dist-info", ".data"))}


class Builds(Protocol):
    def wheel(self, source: Source, python: str | None) -> Built:
        """Returns a wheel for this Python, or for any. Raises Unavailable if there can be none."""


def read_wheel(path: Path) -> Built:
    try:
        with zipfile.ZipFile(path) as wheel:
            files = tuple(name for name in wheel.namelist() if not name.endswith("/"))
            (own,) = (
                name
                for name in files
                if name.count("/") == 1 and name.endswith(".dist-info/METADATA")
            )
            with wheel.open(own) as file:
                metadata = parse_email(file.read(MAX_GENERATED_FILE))[0]
        return Built(
            path=path,
            name=names.canonical(Requirement(metadata["name"]).name),
            version=str(Version(metadata["version"])),
            requires=tuple(str(Requirement(text)) for text in metadata.get("requires_dist", [])),
            extras=tuple(map(names.canonical, metadata.get("provides_extra", []))),
            python=_python_range(metadata.get("requires_python", "")),
            files=files,
        )
    except (zipfile.BadZipFile, ValueError, KeyError) as error:
        raise Unavailable(
            f"{path.name} is not a valid wheel: {one_line(str(error), 200)}"
        ) from None


def _python_range(text: str) -> str | None:
    """Installers pass over a malformed one, which old releases often have."""
    try:
        return str(SpecifierSet(text)) or None
    except InvalidSpecifier:
        return None
