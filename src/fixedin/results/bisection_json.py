"""The JSON of a bisect's answer."""

from __future__ import annotations

from dataclasses import replace

from packaging.version import Version

from fixedin.envelope import FORMAT
from fixedin.model import Comparison, Release
from fixedin.results.bisection import Bisection, Group, ReleaseResult
from fixedin.results.boundary import Boundary, cause_in_words
from fixedin.results.layout import Json, Layout
from fixedin.results.notes import bisection_notes
from fixedin.results.run_json import read_result, result_json

_COMPARISON = Layout(Comparison, "kind rtol atol factor")
_BOUNDARY = Layout(
    Boundary,
    "change before after untested? cause? control? differences backport? finding? gap? runs? "
    "difference? tests?",
)
_RELEASE = Layout(Release, "version date? yanked?")
_BISECTION = Layout(
    Bisection,
    "format case package outcome pin boundaries probes releases title? issue? digest? signature? "
    "held? platform? pythons_without_fix? workarounds? changelog? workaround? bad_output? gaps? "
    "today? compare? groups? as_of? helps? notes?",
    boundaries=_BOUNDARY,
    releases=_RELEASE,
    groups=Layout(Group, "first last output"),
)


def bisection_json(found: Bisection) -> Json:
    return _BISECTION.write(
        found,
        format=FORMAT,
        probes=list(map(_probe_json, found.probes)),
        today=list(map(_probe_json, found.today)),
        compare=comparison_json(found.comparison),
        notes=bisection_notes(found),
    )


def read_bisection(document: Json) -> Bisection:
    package = document["package"]
    return _BISECTION.read(
        document,
        boundaries=tuple(_read_boundary(values, package) for values in document["boundaries"]),
        probes=tuple(map(_read_probe, document["probes"])),
        releases=tuple(map(_read_release, document["releases"])),
        gaps=tuple((before, after) for before, after in document.get("gaps", ())),
        today=tuple(map(_read_probe, document.get("today", ()))),
        remarks=tuple(document.get("notes", ())),
        comparison=read_comparison(document.get("compare")),
    )


def comparison_json(comparison: Comparison | None) -> Json | None:
    return None if comparison is None else _COMPARISON.write(comparison)


def read_comparison(values: Json | None) -> Comparison | None:
    return None if values is None else _COMPARISON.read(values)


def boundary_json(boundary: Boundary) -> Json:
    return _BOUNDARY.write(boundary)


def _probe_json(probe: ReleaseResult) -> Json:
    return {"version": probe.version, **result_json(probe.result), "group": probe.result.group}


def _read_boundary(values: Json, package: str) -> Boundary:
    before_runs, after_runs = values.get("runs", (2, 2))  # format 1 ran each side twice
    boundary = _BOUNDARY.read(
        values,
        package=package,
        differences={name: (was, now) for name, (was, now) in values["differences"].items()},
        runs=(before_runs, after_runs),
    )
    return replace(boundary, control=cause_in_words(boundary)) if boundary.finding else boundary


def _read_probe(values: Json) -> ReleaseResult:
    return ReleaseResult(_version(values), replace(read_result(values), group=values.get("group")))


def _read_release(values: Json) -> Release:
    return _RELEASE.read(values, version=_version(values), date=values.get("date"))


def _version(values: Json) -> str:
    Version(values["version"])  # raises ValueError for what is none
    return str(values["version"])
