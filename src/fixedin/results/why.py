"""The answer of a `why`, as data, and its JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from fixedin.outcomes import Verdict
from fixedin.results.boundary import Boundary
from fixedin.results.explanation import explained_json
from fixedin.results.layout import Json, Layout
from fixedin.results.remedy import Remedy
from fixedin.results.shrunk import Shrunk, shrunk_json

Finish = Literal["fixed", "not-fixed", "no-fix-found", "not-reproduced", "interrupted"]


@dataclass(frozen=True)
class Attempt:
    """An environment in which the failure was looked for."""

    place: str
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class OutputOf:
    """What the script printed on one side of a boundary."""

    package: str
    version: str
    output: str


@dataclass(frozen=True)
class Why:
    case: str = ""
    outcome: Finish = "interrupted"
    tried: Sequence[Attempt] = ()
    missing: Sequence[str] = ()  # what kept it from reproducing
    place: str | None = None  # where it fails
    versions: dict[str, str] = field(default_factory=dict)  # there: Python and what is named
    reason: str = ""
    signature: str | None = None
    compare: str | None = None
    tests: Sequence[str] = ()
    is_flaky: bool = False
    breaks: Sequence[Boundary] = ()  # one for each independent cause
    fixes: Sequence[Boundary] = ()
    fixed: Boundary | None = None  # of those, the first break's
    starts: Boundary | None = None  # where nothing passes: the releases between which this
    ends: Boundary | None = None  # failure takes over from another, and gives way to another
    before: str = ""  # what was seen back in time, where nothing broke it
    since: str = ""  # and forward, where nothing fixed it
    remedies: Sequence[Remedy] = ()
    not_tried: Sequence[str] = ()
    notes: Sequence[str] = ()
    script: str = ""
    shrunk: Shrunk | None = None
    is_an_output: bool = False  # and no failure
    outputs: Sequence[OutputOf] = ()
    quote: str = ""  # a report's words that the failing run bears out
    reply: str = ""  # to a report's author: the one thing to ask for

    @property
    def broke(self) -> Boundary | None:
        return self.breaks[0] if self.breaks else None

    @property
    def pins(self) -> list[str]:
        """Those of one remedy, since an upgrade and a pin rule each other out."""
        return list(next((one.requirements for one in self.remedies if one.requirements), ()))


_RELEASES = Layout(Boundary, "package before after")
_CHANGE_OF_FAILURE = Layout(Boundary, "package before after error")
_BREAK = Layout(Boundary, "package before after error tests")
_DETAILS = Layout(Boundary, "date runs evidence warning explained")
_REMEDY = Layout(Remedy, "kind requirements python text")
_OUTPUT = Layout(OutputOf, "package version output")
_ATTEMPT = Layout(Attempt, "place verdict reason")


def why_json(found: Why, markdown: str) -> Json:
    boundaries = {"broke": found.broke, "fixed": found.fixed}
    return {
        "case": found.case,
        "outcome": found.outcome,
        "broke": found.broke and _RELEASES.write(found.broke),
        "fixed": found.fixed and _RELEASES.write(found.fixed),
        "breaks": list(map(break_json, found.breaks)),
        "fixes": list(map(break_json, found.fixes)),
        "starts": found.starts and _CHANGE_OF_FAILURE.write(found.starts),
        "ends": found.ends and _CHANGE_OF_FAILURE.write(found.ends),
        "flaky": found.is_flaky,
        "pins": found.pins,
        "remedies": [_REMEDY.write(one, text=one.in_words) for one in found.remedies],
        "details": {key: _details_json(one) for key, one in boundaries.items() if one},
        "shrunk": found.shrunk and shrunk_json(found.shrunk),
        "versions": found.versions,
        "reason": found.reason,
        "quote": found.quote or None,
        "outputs": [_OUTPUT.write(one) for one in found.outputs],
        "signature": found.signature,
        "compare": found.compare,
        "tests": list(found.tests),
        "tried": [_ATTEMPT.write(one, verdict=one.verdict.value) for one in found.tried],
        "missing": list(found.missing),
        "reply": found.reply or None,
        "not_tried": list(dict.fromkeys(found.not_tried)),
        "markdown": markdown,
        "notes": list(dict.fromkeys(found.notes)),
    }


def break_json(boundary: Boundary) -> Json:
    return _BREAK.write(boundary)


def _details_json(boundary: Boundary) -> Json:
    explained = boundary.explained and explained_json(boundary.explained)
    return _DETAILS.write(boundary, runs=min(boundary.runs), explained=explained)
