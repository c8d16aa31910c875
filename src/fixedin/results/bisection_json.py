"""The JSON of a bisect's answer, key by key."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypedDict

from packaging.version import Version

from fixedin.envelope import FORMAT
from fixedin.model import Comparison, Release
from fixedin.results.bisection import Bisection, Boundary, Group, Probe, cause_in_words
from fixedin.results.notes import bisection_notes
from fixedin.results.run_json import ResultJson, read_result, result_json


class BoundaryJson(TypedDict):
    change: str
    before: str
    after: str
    untested: list[str]
    cause: list[str]
    control: str
    differences: dict[str, list[str | None]]
    backport: bool
    finding: str | None
    gap: bool
    runs: list[int]
    difference: str
    tests: list[str]


class ComparisonJson(TypedDict):
    kind: str
    rtol: float
    atol: float
    factor: float


class GroupJson(TypedDict):
    first: str
    last: str
    output: str


class ProbeJson(ResultJson):
    version: str
    group: int | None


class ReleaseJson(TypedDict):
    version: str
    date: str | None
    yanked: bool


class BisectionJson(TypedDict):
    format: int
    case: str
    package: str
    outcome: str
    pin: str | None
    boundaries: list[BoundaryJson]
    probes: list[ProbeJson]
    releases: list[ReleaseJson]
    title: str
    issue: str | None
    digest: str
    signature: str | None
    held: list[str]
    platform: str
    pythons_without_fix: list[str]
    workarounds: dict[str, dict[str, str]]
    changelog: str | None
    workaround: str | None
    bad_output: str | None
    gaps: list[list[str]]
    today: list[ProbeJson]
    compare: ComparisonJson | None
    groups: list[GroupJson]
    as_of: str | None
    helps: str | None
    notes: list[str]


def bisection_json(found: Bisection) -> BisectionJson:
    return {
        "format": FORMAT,
        "case": found.case,
        "package": found.package,
        "outcome": found.outcome,
        "pin": found.pin,
        "boundaries": [boundary_json(boundary) for boundary in found.boundaries],
        "probes": [_probe_json(probe) for probe in found.probes],
        "releases": [_release_json(release) for release in found.releases],
        "title": found.title,
        "issue": found.issue,
        "digest": found.digest,
        "signature": found.signature,
        "held": list(found.held),
        "platform": found.platform,
        "pythons_without_fix": list(found.pythons_without_fix),
        "workarounds": found.workarounds,
        "changelog": found.changelog,
        "workaround": found.workaround,
        "bad_output": found.bad_output,
        "gaps": [list(pair) for pair in found.gaps],
        "today": [_probe_json(probe) for probe in found.today],
        "compare": comparison_json(found.comparison),
        "groups": [_group_json(group) for group in found.groups],
        "as_of": found.as_of,
        "helps": found.helps,
        "notes": bisection_notes(found),
    }


def read_bisection(document: dict[str, Any]) -> Bisection:
    return Bisection(
        case=document["case"],
        package=document["package"],
        outcome=document["outcome"],
        pin=document["pin"],
        boundaries=tuple(_read_boundary(boundary) for boundary in document["boundaries"]),
        probes=tuple(_read_probe(probe) for probe in document["probes"]),
        releases=tuple(_read_release(release) for release in document["releases"]),
        title=document.get("title", ""),
        issue=document.get("issue"),
        digest=document.get("digest", ""),
        signature=document.get("signature"),
        held=tuple(document.get("held", ())),
        platform=document.get("platform", ""),
        pythons_without_fix=tuple(document.get("pythons_without_fix", ())),
        workarounds=document.get("workarounds", {}),
        changelog=document.get("changelog"),
        workaround=document.get("workaround"),
        bad_output=document.get("bad_output"),
        gaps=tuple((before, after) for before, after in document.get("gaps", ())),
        today=tuple(_read_probe(probe) for probe in document.get("today", ())),
        remarks=tuple(document.get("notes", ())),
        comparison=read_comparison(document.get("compare")),
        as_of=document.get("as_of"),
        helps=document.get("helps"),
        groups=tuple(_read_group(group) for group in document.get("groups", ())),
    )


def comparison_json(comparison: Comparison | None) -> ComparisonJson | None:
    if comparison is None:
        return None
    return {
        "kind": comparison.kind,
        "rtol": comparison.rtol,
        "atol": comparison.atol,
        "factor": comparison.factor,
    }


def read_comparison(values: dict[str, Any] | None) -> Comparison | None:
    if values is None:
        return None
    return Comparison(values["kind"], values["rtol"], values["atol"], values["factor"])


def _group_json(group: Group) -> GroupJson:
    return {"first": group.first, "last": group.last, "output": group.output}


def _read_group(values: dict[str, Any]) -> Group:
    return Group(values["first"], values["last"], values["output"])


def boundary_json(boundary: Boundary) -> BoundaryJson:
    return {
        "change": boundary.change,
        "before": boundary.before,
        "after": boundary.after,
        "untested": list(boundary.untested),
        "cause": list(boundary.cause),
        "control": boundary.control,
        "differences": {name: list(pair) for name, pair in boundary.differences.items()},
        "backport": boundary.backport,
        "finding": boundary.finding,
        "gap": boundary.gap,
        "runs": list(boundary.runs),
        "difference": boundary.difference,
        "tests": list(boundary.tests),
    }


def _probe_json(probe: Probe) -> ProbeJson:
    return {"version": probe.version, **result_json(probe.result), "group": probe.result.group}


def _release_json(release: Release) -> ReleaseJson:
    return {"version": release.version, "date": release.date, "yanked": release.yanked}


def _read_boundary(values: dict[str, Any]) -> Boundary:
    before_runs, after_runs = values.get("runs", (2, 2))  # format 1 ran each side twice
    boundary = Boundary(
        change=values["change"],
        before=values["before"],
        after=values["after"],
        untested=tuple(values.get("untested", ())),
        cause=tuple(values.get("cause", ())),
        control=values.get("control", ""),
        differences={name: (was, now) for name, (was, now) in values["differences"].items()},
        backport=values.get("backport", False),
        finding=values.get("finding"),
        gap=values.get("gap", False),
        runs=(before_runs, after_runs),
        difference=values.get("difference", ""),
        tests=tuple(values.get("tests", ())),
    )
    return replace(boundary, control=cause_in_words(boundary)) if boundary.finding else boundary


def _read_probe(values: dict[str, Any]) -> Probe:
    return Probe(_version(values), replace(read_result(values), group=values.get("group")))


def _read_release(values: dict[str, Any]) -> Release:
    return Release(_version(values), values.get("date"), values.get("yanked", False))


def _version(values: dict[str, Any]) -> str:
    Version(values["version"])  # raises ValueError for what is none
    return str(values["version"])
