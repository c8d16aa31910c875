"""Changing the version of an exact pin in a file's text, and nothing else in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from fixedin import names
from fixedin.outside import host

_NAME = r"(?<![\w.-])(?P<name>[A-Za-z0-9][\w.-]*)"
_VERSION = r"v?(?P<version>\d[\w.!+]*)(?![\w.!+*-])"
# name==1.0, perhaps with extras or after other clauses; conda writes name=1.0.
_PIN = re.compile(
    rf"{_NAME}[ \t]*(?:\[[\w., \t-]*\])?[ \t(]*(?:[<>!~=]+[ \t]*[\w.*]+[ \t]*,[ \t]*)*"
    rf"(?:===?[ \t]*|=){_VERSION}"
)
# name = "1.0" or name = {version = "==1.0"}, in Poetry's and Pipenv's tables.
_TABLE_PIN = re.compile(
    rf"""^[ \t]*["']?{_NAME}["']?[ \t]*=[ \t]*(?:\{{.*\bversion[ \t]*=[ \t]*)?["']={{0,2}}[ \t]*"""
    rf"""{_VERSION}["']"""
)
_TABLE = re.compile(r"[ \t]*\[+([\w.-]+)\]+\s*(?:#.*)?")
_COMMENT = re.compile(r"(?:^|\s)#")
_LOGICAL_LINE = re.compile(r"(?:[^\r\n]*\\(?:\r\n|\r|\n))*[^\r\n]*(?:\r\n|\r|\n|$)")
_HASHES = re.compile(r"--hash[= ]\S+(?:(?P<gap>(?:\s|\\)+)--hash[= ]\S+)*")


@dataclass
class PinEditor:
    before: Mapping[str, str]  # versions, with Python's
    after: Mapping[str, str]
    hashes_of: Callable[[str], Sequence[str]]  # of all files of a package's new release
    pinned: set[str] = field(default_factory=set)  # the packages whose pins it has come across

    def in_requirements(self, text: str) -> str:
        return _LOGICAL_LINE.sub(lambda line: self._requirement_line(line[0]), text)

    def in_declaration(self, text: str) -> str:
        """For pyproject.toml and the like. What a build needs was not tried, and stays."""
        lines = []
        table = ""
        for line in text.splitlines(keepends=True):
            if heading := _TABLE.fullmatch(line):
                table = heading[1]
            code, comment = _split_comment(line)
            if table != "build-system":
                code = _PIN.sub(self._with_new_version, code)
            if table.endswith(("dependencies", "packages")):
                code = _TABLE_PIN.sub(self._with_new_version, code)
            lines.append(code + comment)
        return "".join(lines)

    def in_header(self, text: str) -> str:
        """For a script, whose pins stand in the comment that starts with `# /// script`."""
        header = re.compile(r"(?ms)^\ufeff?# /// script\s*$.*?^# ///\s*$")
        return header.sub(lambda found: _PIN.sub(self._with_new_version, found[0]), text, count=1)

    def with_lines_for(self, packages: Sequence[str], text: str) -> str:
        """Adds their pins at the end, with hashes if the file has those."""
        ending = "\r\n" if "\r\n" in text else "\n"
        if packages and text.strip("\ufeff") and not text.endswith(("\n", "\r")):
            text += ending
        has_them = has_hashes(text)
        for package in packages:
            words = [f"{package}=={Version(self.after[package]).public}"]
            words += self._hash_options(package) if has_them else []
            text += f" \\{ending}    ".join(words) + ending
            self.pinned.add(package)
        return text

    def _requirement_line(self, line: str) -> str:
        code, comment = _split_comment(line)
        plain = _HASHES.sub("", code).replace("\\", " ").replace("\ufeff", "").strip()
        try:
            wanted = Requirement(plain)
        except InvalidRequirement:
            return line
        pythons = self.before["python"], self.after["python"]
        if not any(names.applies(wanted, python, host.architecture()) for python in pythons):
            return line
        changed = _PIN.sub(self._with_new_version, code, count=1)
        if changed != code and (hashes := _HASHES.search(changed)):
            gap = hashes["gap"] or " "
            options = gap.join(self._hash_options(names.canonical(wanted.name)))
            changed = changed[: hashes.start()] + options + changed[hashes.end() :]
        return changed + comment

    def _hash_options(self, package: str) -> list[str]:
        return [f"--hash=sha256:{sha256}" for sha256 in self.hashes_of(package)]

    def _with_new_version(self, pin: re.Match[str]) -> str:
        """A pin of another version than the start's is for another Python or another purpose."""
        package = names.canonical(pin["name"])
        if package == "python" or not _names(pin["version"], self.before.get(package)):
            return pin[0]
        self.pinned.add(package)
        new = self.after.get(package, self.before[package])
        if new == self.before[package]:
            return pin[0]
        start, end = (place - pin.start() for place in pin.span("version"))
        written = new if "+" in pin["version"] else Version(new).public
        return pin[0][:start] + written + pin[0][end:]


def has_hashes(text: str) -> bool:
    return any("--hash" in _split_comment(line)[0] for line in text.splitlines())


def _split_comment(line: str) -> tuple[str, str]:
    comment = _COMMENT.search(line.replace("\ufeff", " "))
    return (line[: comment.start()], line[comment.start() :]) if comment else (line, "")


def _names(written: str, version: str | None) -> bool:
    try:
        return version is not None and Version(written) in (
            Version(version),
            names.public(version),
        )
    except InvalidVersion:
        return False
