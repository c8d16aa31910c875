"""The answer of an explain, as data, and its JSON."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from packaging.version import Version

from fixedin.envelope import FORMAT
from fixedin.results.layout import Json, Layout
from fixedin.results.shrunk import SHRUNK, Shrunk

Level = Literal["commit", "lines", "binary", "release"]


@dataclass(frozen=True)
class NamedCommit:
    sha: str
    subject: str
    date: str
    pull_request: int | None
    tested: bool


@dataclass(frozen=True)
class Explained:
    """One boundary."""

    before: str
    after: str
    change: str  # fixed, regressed or changed
    level: Level = "release"
    files: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    diff: str = ""  # in the direction from `before` to `after`
    patch: str = ""  # with which `applies_to` was run, and flipped; empty unless it is UTF-8 text
    applies_to: str | None = None
    commits: tuple[NamedCommit, ...] = ()
    runs: int = 0  # distinct mixtures and commits
    evidence: tuple[str, ...] = ()  # what was run, in sentences
    shrunk: tuple[Shrunk, ...] = ()  # the model that shows it, if there is one
    patch_file: bytes = field(default=b"", compare=False, repr=False)  # for --out; not stored


@dataclass(frozen=True)
class Explanation:
    case: str
    package: str
    digest: str
    boundaries: tuple[Explained, ...]
    notes: tuple[str, ...] = ()
    shrunk: tuple[Shrunk, ...] = ()  # the case's model, where `shrink` was asked about it

    def joined(self, newer: Explanation) -> Explanation:
        if newer.digest != self.digest:
            return newer
        by_ends = {
            (found.before, found.after): found for found in (*self.boundaries, *newer.boundaries)
        }
        ordered = sorted(by_ends.values(), key=lambda found: Version(found.after))
        return replace(newer, boundaries=tuple(ordered), shrunk=newer.shrunk or self.shrunk)


_EXPLAINED = Layout(
    Explained,
    "before after change level files definitions diff patch applies_to commits runs evidence"
    " shrunk?",
    shrunk=SHRUNK,
    commits=Layout(NamedCommit, "sha subject date pull_request tested"),
)
_EXPLANATION = Layout(
    Explanation,
    "format case package digest boundaries notes shrunk?",
    boundaries=_EXPLAINED,
    shrunk=SHRUNK,
)


def explanation_json(found: Explanation) -> Json:
    return _EXPLANATION.write(found, format=FORMAT)


def read_explanation(document: Json) -> Explanation:
    found = _EXPLANATION.read(document)
    for boundary in found.boundaries:
        for version in (boundary.before, boundary.after):
            Version(version)  # raises ValueError for what is none
    return found


def explained_json(found: Explained) -> Json:
    return _EXPLAINED.write(found)
