"""The answer of a bisect, as data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from fixedin.model import Comparison, Release
from fixedin.outcomes import Failure, Result, Verdict
from fixedin.results.boundary import Boundary

Conclusion = Literal["fixed", "not-fixed", "not-reproduced", "changed", "unchanged", "interrupted"]


@dataclass(frozen=True)
class ReleaseResult:
    version: str
    result: Result


@dataclass(frozen=True)
class Group:
    """Neighbouring releases that print the same."""

    first: str
    last: str
    output: str


@dataclass(frozen=True)
class Bisection:
    case: str
    package: str
    outcome: Conclusion
    pin: str | None
    boundaries: tuple[Boundary, ...]
    probes: tuple[ReleaseResult, ...]
    releases: tuple[Release, ...]  # the whole range, oldest first
    title: str = ""
    issue: str | None = None
    digest: str = ""
    signature: str | None = None
    held: tuple[str, ...] = ()
    platform: str = ""
    pythons_without_fix: tuple[str, ...] = ()
    workarounds: dict[str, dict[str, str]] = field(default_factory=dict)  # name, version, verdict
    changelog: str | None = None
    workaround: str | None = None  # the row that was bisected, if not the case's own
    bad_output: str | None = None
    gaps: tuple[tuple[str, str], ...] = ()  # consecutive `releases` that may have others between
    today: tuple[ReleaseResult, ...] = ()  # passing releases, run again with today's dependencies
    remarks: tuple[str, ...] = ()  # the search's own notes; each probe has its own too
    adopted: Failure | None = None  # the import failure that stood in for a signature
    counts_flaky: bool = False  # a release that fails in some runs has the bug
    comparison: Comparison | None = None
    groups: tuple[Group, ...] = ()
    as_of: str | None = None  # the date, or "today", if one held for every release
    helps: str | None = None  # --with options that gave a verdict where a package was missing

    def release(self, version: str) -> Release:
        return next(release for release in self.releases if release.version == version)

    def versions_with(self, verdict: Verdict) -> list[str]:
        return [probe.version for probe in self.probes if probe.result.verdict is verdict]
