"""Versions as programs print them: collect_env, show_versions(), and an installer's log."""

from __future__ import annotations

import re

from fixedin import names
from fixedin.lab.listings.listing import NAME, VERSION, Listing
from fixedin.lab.listings.requirements import Lines

# Labels that have a version, and are not packages.
_NOT_PACKAGES = re.compile(
    r"python-.*|os(?:-.*)?|.*-(?:runtime|driver|library|api)|commit|machine|processor|platform"
    r"|executable|system|version|release|gcc|clang|cmake|libc|cuda|cudnn|nvcc|hip|miopen|rocm"
    r"|nccl|xpu|bazel|docker|ubuntu|macos|windows|xcode|conda|libhdf5|libnetcdf|num-threads"
    r"|byteorder|lang|lc-all|locale|index-type|geos(?:-.*)?|gdal(?:-.*)?|proj(?:-.*)?"
)
_PYTHON = r"(3\.\d+(?:\.\d+)?)"


def _add_labelled(listing: Listing, label: str, version: str) -> None:
    """`dateutil` and `lxml.etree` are labels of modules."""
    version = version.rstrip(",.")
    if label.lower() == "python":
        match = re.match(_PYTHON, version)
        listing.python = match[1] if match else listing.python
        return
    name = names.package_for(label.partition(".")[0] if label != "ruamel.yaml" else label)
    is_package = name == "python-dateutil" or not _NOT_PACKAGES.fullmatch(name)
    if is_package and VERSION.fullmatch(version):
        listing.add_version(name, version)


class CollectEnv:
    kind = "collect-env"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^[ \t]*(?:PyTorch version:|\[pip3?\] )", text))

    def read(self, text: str, listing: Listing) -> None:
        """pip's lines outrank conda's, and a version that was imported outranks both."""
        for tool in ("conda", "pip3?"):
            found = Listing(listing.path)
            for line in re.findall(rf"(?m)^[ \t]*\[{tool}\] (?!Could not|No relevant)(.+)", text):
                Lines(found).line(line.strip()[:1000])
            listing.wanted |= found.wanted
            listing.notes += found.notes
            listing.dropped |= found.dropped
            listing.not_python += found.not_python
        imported = Listing(listing.path)
        labelled = r"(?mi)^[ \t]*(\w[\w.-]{0,50}(?: runtime)?) version *: *(\d\S*)"
        for label, version in re.findall(labelled, text):
            _add_labelled(imported, label, version)
        listing.python = imported.python
        builds = set(map(names.library, listing.wanted))
        for name, pin in imported.wanted.items():
            if name == "torch" or names.library(name) not in builds:
                listing.wanted[name] = pin


class ShowVersions:
    kind = "show-versions"

    def recognises(self, text: str) -> bool:
        headings = r"INSTALLED VERSIONS|Python dependencies:|-+ ?Version info ?-+|SYSTEM INFO"
        return bool(re.search(rf"(?m)^[ \t]*(?:{headings})", text))

    def read(self, text: str, listing: Listing) -> None:
        for label, version in re.findall(rf"(?m)^[ \t]*({NAME})[ \t]*:[ \t]*(\d\S*)", text):
            _add_labelled(listing, label, version)


class InstallLog:
    kind = "successfully-installed"
    _UV_LINE = re.compile(rf"(?m)(?:^| )\+ ({NAME})==(\S+)")

    def recognises(self, text: str) -> bool:
        return "Successfully installed " in text or bool(self._UV_LINE.search(text))

    def read(self, text: str, listing: Listing) -> None:
        """A later install replaces an earlier one, as it did when the log was written."""
        versions: dict[str, str] = {}
        for line in text.split("\n"):
            found = self._UV_LINE.findall(line)
            if "Requirement already satisfied: " in line:
                found = re.findall(
                    rf"satisfied: ({NAME}).* \((\d[^\s()]*)\)$", line[:2000].rstrip()
                )
            elif installed := line.partition("Successfully installed ")[2]:
                found = [word.rsplit("-", 1) for word in installed.split() if "-" in word]
            versions |= {names.canonical(name): version for name, version in found}
        for name, version in versions.items():
            listing.add_version(name, version)
        listing.python = _python_in(text)


def _python_in(log: str) -> str | None:
    """By the best evidence that the log has. Its last mention is nearest to the failure."""
    for pattern in (
        rf"platform \w+ -- Python {_PYTHON}",
        rf"(?:/Python/|set up CPython \(|Using C?Python ){_PYTHON}",
        rf"/python{_PYTHON}/(?:site|dist)-packages",
        rf"\bpython:{_PYTHON}",
    ):
        if found := re.findall(pattern, log):
            return str(found[-1])
    tags = re.findall(r"-cp3(\d+)-cp3\d+m?-", log)
    return f"3.{tags[-1]}" if tags else None
