"""The answer of a `why`, as data that is filled in as it is found, and its JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from fixedin.outcomes import Verdict
from fixedin.results.explanation import Explained, ExplainedJson, explained_json

Outcome = Literal["fixed", "not-fixed", "no-fix-found", "not-reproduced", "interrupted"]


@dataclass(frozen=True)
class Turn:
    """The release at which a case starts to fail, or to pass."""

    package: str
    before: str
    after: str
    date: str | None  # of `after`
    runs: int  # of each side
    evidence: tuple[str, ...] = ()  # sentences
    explained: Explained | None = None


@dataclass(frozen=True)
class Remedy:
    kind: Literal["upgrade", "pin", "python", "add", "workaround"]
    requirements: tuple[str, ...]
    text: str  # what to do, and what ran


@dataclass(frozen=True)
class Attempt:
    """An environment in which the failure was looked for."""

    place: str
    verdict: Verdict
    reason: str


@dataclass
class Why:
    case: str = ""
    outcome: Outcome = "interrupted"
    tried: list[Attempt] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # what kept it from reproducing
    place: str | None = None  # where it fails
    versions: dict[str, str] = field(default_factory=dict)  # there: Python and what is named
    reason: str = ""
    signature: str | None = None
    compare: str | None = None
    tests: list[str] = field(default_factory=list)
    broke: Turn | None = None
    fixed: Turn | None = None
    before: str = ""  # what was seen back in time, where nothing broke it
    since: str = ""  # and forward, where nothing fixed it
    remedies: list[Remedy] = field(default_factory=list)
    not_tried: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    script: str = ""
    runs: int = 0

    @property
    def pins(self) -> list[str]:
        """Those of one remedy, since an upgrade and a pin rule each other out."""
        return list(next((one.requirements for one in self.remedies if one.requirements), ()))


class TurnJson(TypedDict):
    package: str
    before: str
    after: str


class EvidenceJson(TypedDict):
    date: str | None
    runs: int
    evidence: list[str]
    explained: ExplainedJson | None


class RemedyJson(TypedDict):
    kind: str
    requirements: list[str]
    text: str


class AttemptJson(TypedDict):
    place: str
    verdict: str
    reason: str


class WhyJson(TypedDict):
    case: str
    outcome: str
    broke: TurnJson | None
    fixed: TurnJson | None
    pins: list[str]
    remedies: list[RemedyJson]
    details: dict[str, EvidenceJson]
    versions: dict[str, str]
    reason: str
    signature: str | None
    compare: str | None
    tests: list[str]
    tried: list[AttemptJson]
    missing: list[str]
    not_tried: list[str]
    runs: int
    markdown: str
    notes: list[str]


def why_json(found: Why, markdown: str) -> WhyJson:
    turns = {"broke": found.broke, "fixed": found.fixed}
    return {
        "case": found.case,
        "outcome": found.outcome,
        "broke": _turn_json(found.broke),
        "fixed": _turn_json(found.fixed),
        "pins": found.pins,
        "remedies": list(map(_remedy_json, found.remedies)),
        "details": {key: _evidence_json(turn) for key, turn in turns.items() if turn},
        "versions": found.versions,
        "reason": found.reason,
        "signature": found.signature,
        "compare": found.compare,
        "tests": found.tests,
        "tried": list(map(_attempt_json, found.tried)),
        "missing": found.missing,
        "not_tried": found.not_tried,
        "runs": found.runs,
        "markdown": markdown,
        "notes": list(dict.fromkeys(found.notes)),
    }


def _turn_json(turn: Turn | None) -> TurnJson | None:
    if turn is None:
        return None
    return {"package": turn.package, "before": turn.before, "after": turn.after}


def _evidence_json(turn: Turn) -> EvidenceJson:
    return {
        "date": turn.date,
        "runs": turn.runs,
        "evidence": list(turn.evidence),
        "explained": explained_json(turn.explained) if turn.explained else None,
    }


def _remedy_json(remedy: Remedy) -> RemedyJson:
    return {"kind": remedy.kind, "requirements": list(remedy.requirements), "text": remedy.text}


def _attempt_json(attempt: Attempt) -> AttemptJson:
    return {"place": attempt.place, "verdict": attempt.verdict.value, "reason": attempt.reason}
