"""What an environment file says, and what every reader of one is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import VERSION_PATTERN

from fixedin import names
from fixedin.text import one_line

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
VERSION = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
_CONDA_NAMES = {
    "matplotlib-base": "matplotlib",
    "opencv": "opencv-python",
    "py-opencv": "opencv-python",
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
    "pysoundfile": "soundfile",
    "dask-core": "dask",
    "py-xgboost": "xgboost",
    "pytables": "tables",
    "python-build": "build",
    "msgpack-python": "msgpack",
    "python-graphviz": "graphviz",
    "python-duckdb": "duckdb",
    "python-kaleido": "kaleido",
    "python-xxhash": "xxhash",
    "python-tzdata": "tzdata",
    "python-flatbuffers": "flatbuffers",
    "python-fastjsonschema": "fastjsonschema",
    "brotli-python": "brotli",
    "seaborn-base": "seaborn",
    "geopandas-base": "geopandas",
    "pyarrow-core": "pyarrow",
    "tensorflow-base": "tensorflow",
    "faiss": "faiss-cpu",
    "pyqt": "pyqt5",
    "redis-py": "redis",
}


@dataclass
class Listing:
    path: Path
    kind: str = ""
    label: str = ""  # for messages
    python: str | None = None  # X.Y or X.Y.Z
    python_range: str | None = None  # where the file allows several
    wanted: dict[str, str] = field(default_factory=dict)  # package: specifier
    unversioned: set[str] = field(default_factory=set)  # installed, but from a path or a URL
    notes: list[str] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # the notes on packages that were left out
    unread: int = 0  # lines and names that were not understood
    not_python: int = 0  # conda's C libraries and tools
    conditional: list[Requirement] = field(default_factory=list)  # lines with markers
    asked: list[Requirement] = field(default_factory=list)  # a requirements file's own lines
    constraints: list[Requirement] = field(default_factory=list)  # of the files that -c names
    included: list[Path] = field(default_factory=list)  # the files that -r and -c name
    located: list[str] = field(default_factory=list)  # its lines that are paths or URLs
    requirements: dict[str, list[str]] = field(default_factory=dict)  # of installed packages
    extras: list[str] = field(default_factory=list)  # of the project, that the file asks for
    groups: list[str] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)  # that its options name
    programs: list[str] = field(default_factory=list)  # conda's specs of what is not Python's
    undecided: dict[str, str] = field(default_factory=dict)  # conda's specs that may be programs
    uv_options: Sequence[str] = ()  # for `uv export`: the extras and groups that are wanted

    @property
    def has_pins(self) -> bool:
        specifiers = [*self.wanted.values(), *(str(line.specifier) for line in self.conditional)]
        return any(specifier.startswith("==") for specifier in specifiers)

    @property
    def only_constrained(self) -> set[str]:
        """Packages whose version is given in case something needs them."""
        asked = {names.canonical(line.name) for line in self.asked}
        return {names.canonical(line.name) for line in self.constraints} - asked

    def on(self, python: str, machine: str) -> Listing:
        """What it says for Linux with this Python, given in full."""
        applied = replace(self, wanted=dict(self.wanted), notes=list(self.notes), conditional=[])
        for wanted in self.conditional:
            if names.applies(wanted, python, machine):
                applied.add(wanted.name, str(wanted.specifier))
        return applied

    def add(self, name: str, specifier: str) -> None:
        package = names.canonical(name)
        if package == "python":
            match = re.search(r"(?<===)3\.\d+\.\d+$|3\.\d+", specifier)
            self.python = match[0] if match else self.python
            return
        if package.endswith("-"):  # packaging reads `name_`, and then refuses its normal form
            self.notes.append(f"{name} is not a package's name, and is left out")
            return
        earlier = self.wanted.get(package, specifier)
        if not specifier or (_is_pin(earlier) and not _is_pin(specifier)):
            return
        if earlier != specifier and _is_pin(earlier) == _is_pin(specifier):
            self.notes.append(f"{package} is listed twice; took the last, {specifier}")
        self.wanted[package] = specifier

    def add_requirement(self, wanted: Requirement) -> None:
        if wanted.marker:
            self.conditional.append(wanted)
        else:
            self.add(wanted.name, str(wanted.specifier))

    def add_version(self, name: str, version: str, marker: str | None = None) -> None:
        if not re.fullmatch(NAME, name) or not name[-1].isalnum():
            self.skip_unread(f"the name '{one_line(name, 60)}'")
        elif not VERSION.fullmatch(version):
            self.drop(f"{name}: '{one_line(version, 60)}' is not a version")
        elif marker and not re.search(r"\b(?:extras?|dependency_groups)\b", marker):
            self.conditional.append(Requirement(f"{name}=={version}; {marker}"))
        else:  # which extras were installed is not known, so a version for one may count
            self.add(name, f"=={version}")

    def add_conda(self, name: str, version: str, build: str) -> None:
        """Only the build string tells a Python package from a C library."""
        if name == "python" or not build or re.search(r"py(?:\d|h|pi|_)", build):
            self.add_version(pypi_name(name), version)
        else:
            self.not_python += 1

    def drop(self, what: str) -> None:
        self.notes.append(f"dropped {what}")
        self.dropped.add(self.notes[-1])

    def skip_unread(self, what: str) -> None:
        self.notes.append(f"did not understand {what}")
        self.unread += 1

    def drop_located(self, name: str) -> None:
        self.unversioned.add(names.canonical(name))
        self.drop(f"{name}: installed from a path or URL, with no version")

    def allow_pythons(self, specifier: str) -> None:
        """A range that admits one minor names the Python."""
        try:
            allowed = SpecifierSet(specifier)
        except InvalidSpecifier:
            self.skip_unread(f"Python '{one_line(specifier, 60)}'")
            return
        versions = (f"3.{minor}.{patch}" for minor in range(40) for patch in (0, 99))
        minors = set(map(names.minor_of, allowed.filter(versions)))
        if exact := names.exact_python(str(allowed)):
            self.python = exact
        elif len(minors) == 1:
            self.python = minors.pop()
        else:
            self.python_range = str(allowed) or None


class EnvironmentReader(Protocol):
    kind: str

    def recognises(self, text: str) -> bool:
        """Tells the format by its content, since a saved copy can have any name."""

    def read(self, text: str, listing: Listing) -> None:
        """Adds what the text says. A damaged file may raise what its parser raises."""


def pypi_name(conda_name: str) -> str:
    return _CONDA_NAMES.get(conda_name, conda_name)


def _is_pin(specifier: str) -> bool:
    return specifier.startswith("==") and not specifier.endswith("*")
