"""The answer of an explain, as data, and its JSON, key by key."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from packaging.version import Version

from fixedin.envelope import FORMAT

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
    patch: str = ""  # with which `applies_to` was run, and flipped
    applies_to: str | None = None
    commits: tuple[NamedCommit, ...] = ()
    runs: int = 0  # distinct mixtures and commits
    evidence: tuple[str, ...] = ()  # what was run, in sentences


@dataclass(frozen=True)
class Explanation:
    case: str
    package: str
    digest: str
    boundaries: tuple[Explained, ...]
    notes: tuple[str, ...] = ()

    def joined(self, newer: Explanation) -> Explanation:
        if newer.digest != self.digest:
            return newer
        by_ends = {
            (found.before, found.after): found for found in (*self.boundaries, *newer.boundaries)
        }
        ordered = sorted(by_ends.values(), key=lambda found: Version(found.after))
        return replace(newer, boundaries=tuple(ordered))


class CommitJson(TypedDict):
    sha: str
    subject: str
    date: str
    pull_request: int | None
    tested: bool


class ExplainedJson(TypedDict):
    before: str
    after: str
    change: str
    level: str
    files: list[str]
    definitions: list[str]
    diff: str
    patch: str
    applies_to: str | None
    commits: list[CommitJson]
    runs: int
    evidence: list[str]


class ExplanationJson(TypedDict):
    format: int
    case: str
    package: str
    digest: str
    boundaries: list[ExplainedJson]
    notes: list[str]


def explanation_json(found: Explanation) -> ExplanationJson:
    return {
        "format": FORMAT,
        "case": found.case,
        "package": found.package,
        "digest": found.digest,
        "boundaries": list(map(explained_json, found.boundaries)),
        "notes": list(found.notes),
    }


def read_explanation(document: dict[str, Any]) -> Explanation:
    return Explanation(
        case=document["case"],
        package=document["package"],
        digest=document["digest"],
        boundaries=tuple(map(_read_explained, document["boundaries"])),
        notes=tuple(document["notes"]),
    )


def explained_json(found: Explained) -> ExplainedJson:
    return {
        "before": found.before,
        "after": found.after,
        "change": found.change,
        "level": found.level,
        "files": list(found.files),
        "definitions": list(found.definitions),
        "diff": found.diff,
        "patch": found.patch,
        "applies_to": found.applies_to,
        "commits": list(map(_commit_json, found.commits)),
        "runs": found.runs,
        "evidence": list(found.evidence),
    }


def _commit_json(commit: NamedCommit) -> CommitJson:
    return {
        "sha": commit.sha,
        "subject": commit.subject,
        "date": commit.date,
        "pull_request": commit.pull_request,
        "tested": commit.tested,
    }


def _read_explained(values: dict[str, Any]) -> Explained:
    for version in (values["before"], values["after"]):
        Version(version)  # raises ValueError for what is none
    return Explained(
        before=values["before"],
        after=values["after"],
        change=values["change"],
        level=values["level"],
        files=tuple(values["files"]),
        definitions=tuple(values["definitions"]),
        diff=values["diff"],
        patch=values["patch"],
        applies_to=values["applies_to"],
        commits=tuple(map(_read_commit, values["commits"])),
        runs=values["runs"],
        evidence=tuple(values["evidence"]),
    )


def _read_commit(values: dict[str, Any]) -> NamedCommit:
    return NamedCommit(
        values["sha"], values["subject"], values["date"], values["pull_request"], values["tested"]
    )
