"""The answer of a bisect, as data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from fixedin.model import Comparison, Release
from fixedin.outcomes import Failure, Result, Verdict
from fixedin.search.cause import Finding

Conclusion = Literal["fixed", "not-fixed", "not-reproduced", "changed", "unchanged"]


@dataclass(frozen=True)
class Probe:
    version: str
    result: Result


@dataclass(frozen=True)
class Boundary:
    change: Literal["fixed", "regressed", "changed"]
    before: str
    after: str
    untested: tuple[str, ...] = ()  # releases between the two that gave neither pass nor bug
    cause: tuple[str, ...] = ()  # empty where it was not looked for
    control: str = ""  # the finding as a sentence; the name is that of its JSON key
    differences: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    backport: bool = False  # `after` was uploaded before `before`
    finding: Finding | None = None  # None where it was not looked for, or not recorded
    gap: bool = False  # there may be releases between the two that no result lists
    runs: tuple[int, int] = (1, 1)  # of each side
    difference: str = ""  # in what is compared, in words
    tests: tuple[str, ...] = ()  # of a suite: those that pass on one side and fail on the other

    @property
    def is_exact(self) -> bool:
        return not self.untested and not self.gap


def cause_in_words(boundary: Boundary) -> str:
    earlier, later = boundary.before, boundary.after
    later_passes = boundary.change == "fixed"
    if boundary.backport:
        earlier, later, later_passes = later, earlier, not later_passes

    def also(passes: bool) -> str:
        if boundary.difference or boundary.change == "changed":
            return "does the same"
        return "also passes" if passes else "also fails"

    if boundary.finding == "alone":
        return "Nothing else differs between the two"
    if boundary.finding == "follows":
        return f"Confirmed: {later} {also(later_passes)} with the dependencies of {earlier}"
    if boundary.finding == "needed":
        return f"Confirmed: {earlier} {also(not later_passes)} with the dependencies of {later}"
    moves = [
        "{} ({} -> {})".format(name, *boundary.differences.get(name, ("?", "?")))
        for name in boundary.cause
    ]
    if boundary.finding == "entangled":
        return (
            f"Not confirmed: {' and '.join(moves)} changed together, and cannot be installed apart"
        )
    return f"The cause is {' and '.join(moves)}"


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
    probes: tuple[Probe, ...]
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
    today: tuple[Probe, ...] = ()  # passing releases, run again with today's dependencies
    remarks: tuple[str, ...] = ()  # the search's own notes; each probe has its own too
    adopted: Failure | None = None  # the import failure that stood in for a signature
    comparison: Comparison | None = None
    groups: tuple[Group, ...] = ()
    as_of: str | None = None  # the date, or "today", if one held for every release
    helps: str | None = None  # --with options that gave a verdict where a package was missing

    def release(self, version: str) -> Release:
        return next(release for release in self.releases if release.version == version)

    def versions_with(self, verdict: Verdict) -> list[str]:
        return [probe.version for probe in self.probes if probe.result.verdict is verdict]
