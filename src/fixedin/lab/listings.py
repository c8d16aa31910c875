"""Environments as people have them: pip freeze, pip list, conda list, collect_env, requirements."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import VERSION_PATTERN

from fixedin import names
from fixedin.errors import BadInput
from fixedin.text import one_line, read_text, shown, without_ansi

_NAME = r"[A-Za-z0-9][\w.-]*"
_VERSION = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
_CONDA_NAMES = {
    "matplotlib-base": "matplotlib",
    "opencv": "opencv-python",
    "py-opencv": "opencv-python",
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
}
_HEADINGS = re.compile(
    r"(?:package|name)\s+version\b.*|[-=─ ]+|```\w*|\[notice\].*|warning:.*|using python.*"
    r"|(?:\(.*\) )?(?:\$|PS .*>) .*|channels:|dependencies:|pip:|(?:name|prefix): .*",
    re.IGNORECASE,
)


@dataclass
class Listing:
    """What one file says."""

    path: Path
    python: str | None = None  # X.Y or X.Y.Z
    wanted: dict[str, str] = field(default_factory=dict)  # package: specifier
    unversioned: set[str] = field(default_factory=set)  # installed, but from a path or a URL
    notes: list[str] = field(default_factory=list)
    not_python: int = 0  # conda's C libraries and tools
    conditional: list[Requirement] = field(default_factory=list)  # lines with markers

    def on(self, python: str, machine: str) -> Listing:
        """What it says for Linux with this Python, given in full."""
        environment = {
            "python_version": names.minor_of(python),
            "python_full_version": python,
            "implementation_version": python,
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_machine": machine,
            "sys_platform": "linux",
            "platform_system": "Linux",
            "os_name": "posix",
        }
        applied = replace(self, wanted=dict(self.wanted), notes=list(self.notes), conditional=[])
        for wanted in self.conditional:
            if wanted.marker and wanted.marker.evaluate(environment):
                _add(applied, wanted.name, str(wanted.specifier))
        return applied


def read_listing(path: Path) -> Listing:
    listing = Listing(path)
    _read_into(listing, path, {path.resolve()})
    if not listing.wanted and not listing.conditional:
        raise BadInput(
            f"{shown(path)}: found no package with a version. Give the output of pip freeze, "
            "pip list, conda list or torch's collect_env, or a requirements file."
        )
    if listing.not_python:
        listing.notes.append(f"dropped {listing.not_python} conda packages that are not Python's")
    return listing


def _read_into(listing: Listing, path: Path, seen: set[Path]) -> None:
    text = without_ansi(read_text(path))
    if re.search(r"(?m)^\s*(?:PyTorch version:|\[pip3?\] )", text):
        _collect_env(listing, text)
        return
    for raw in _json_rows(text) or re.sub(r"\\\n", " ", text).split("\n"):
        line = re.sub(r"(?:^|\s)#.*|\s--hash[= ]\S+", "", raw).strip().removeprefix("- ").strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[= ]\s*(.+)", line):
            if (other := (path.parent / included[1]).resolve()) not in seen:
                _read_into(listing, other, seen | {other})
        elif line and not _HEADINGS.fullmatch(line):
            _line(listing, line)


def _json_rows(text: str) -> list[str]:
    try:
        rows = json.loads(text)
        return [f"{row['name']} {row['version']} {row.get('build_string', '')}" for row in rows]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []


def _collect_env(listing: Listing, text: str) -> None:
    """pip's lines come last, since they say what Python imports."""
    if python := re.search(r"(?m)^\s*Python version: (3\.\d+(?:\.\d+)?)", text):
        listing.python = python[1]
    for tool in ("conda", "pip3?"):
        found = Listing(listing.path)
        for line in re.findall(rf"(?m)^\s*\[{tool}\] (?!Could not|No relevant)(.+)", text):
            _line(found, line.strip())
        listing.wanted |= found.wanted
        listing.notes += found.notes
        listing.not_python += found.not_python
    if torch := re.search(r"(?m)^\s*PyTorch version: (\d\S+)", text):
        listing.wanted["torch"] = f"=={torch[1]}"


def _line(listing: Listing, line: str) -> None:
    columns = re.fullmatch(
        rf"(_?{_NAME})(?:\s+|=)(\d[\w.!+-]*)(?:(?:\s+|=)(\S+)(?:\s+\S.*)?)?", line
    )
    if line.startswith(("-e", "--editable")) or re.match(rf"{_NAME}(?:\[.*\])?\s*@", line):
        _located(listing, line)
    elif line.startswith("-"):
        listing.notes.append(f"passed over the option {re.split('[= ]', line)[0]}")
    elif columns:
        _columns(listing, *columns.groups(""))
    else:
        try:
            wanted = Requirement(line)
        except InvalidRequirement:
            listing.notes.append(f"did not understand '{one_line(line, 60)}'")
            return
        if wanted.marker:
            listing.conditional.append(wanted)
        else:
            _add(listing, wanted.name, str(wanted.specifier))


def _columns(listing: Listing, name: str, version: str, third: str) -> None:
    """`name version`, then conda's build string or pip's location."""
    is_conda = bool(re.fullmatch(r"[\w.]+", third))
    if name == "python" or not is_conda or re.search(r"py(?:\d|h|pi|_)", third):
        if not _VERSION.fullmatch(version):
            listing.notes.append(f"dropped {name}: '{version}' is not a version")
        else:
            _add(listing, _CONDA_NAMES.get(name, name), f"=={version}")
    else:
        listing.not_python += 1


def _located(listing: Listing, line: str) -> None:
    """A package installed from a path or a URL. A wheel's file name still gives its version."""
    named = re.match(rf"({_NAME})(?:\[.*\])?\s*@", line) or re.search(rf"#egg=({_NAME})", line)
    wheel = re.search(r"/([\w.]+)-(\d[\w.!+]*)-[^/]+\.whl", unquote(line))
    if wheel and _VERSION.fullmatch(wheel[2]):
        _add(listing, wheel[1], f"=={wheel[2]}")
    elif named:
        listing.unversioned.add(names.canonical(named[1]))
        listing.notes.append(f"dropped {named[1]}: installed from a path or URL, with no version")
    else:
        listing.notes.append("dropped an editable install with no name")


def _add(listing: Listing, name: str, specifier: str) -> None:
    package = names.canonical(name)
    if package == "python":
        match = re.search(r"(?<===)3\.\d+\.\d+$|3\.\d+", specifier)
        listing.python = match[0] if match else listing.python
    elif specifier:
        if listing.wanted.get(package, specifier) != specifier:
            listing.notes.append(f"{package} is listed twice; took the last, {specifier}")
        listing.wanted[package] = specifier
