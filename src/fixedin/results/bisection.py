"""The answer of a bisect, as data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from fixedin.model import Release
from fixedin.outcomes import Result, Verdict
from fixedin.search.control import Finding


@dataclass(frozen=True)
class Probe:
    version: str
    result: Result


@dataclass(frozen=True)
class Boundary:
    change: Literal["fixed", "regressed"]
    before: str
    after: str
    untested: tuple[str, ...] = ()  # releases between the two that gave neither pass nor bug
    cause: tuple[str, ...] = ()
    control: str = ""  # what the control showed, as a sentence
    differences: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    backport: bool = False  # `after` was uploaded before `before`
    finding: Finding | None = None  # `control` as a key; None where none was run or recorded


def pin_for(package: str, boundaries: Sequence[Boundary]) -> str | None:
    """The newest passing stretch, unless it is another package that decides."""
    if not boundaries or package not in boundaries[-1].cause:
        return None
    last = boundaries[-1]
    if last.change == "fixed":
        return f">={last.after}"
    floor = f">={boundaries[-2].after}," if len(boundaries) > 1 else ""
    if package == "python":  # <=3.9 would shut out 3.9.1
        return f"{floor}<{(*last.untested, last.after)[0]}"
    return floor + (f"<={last.before}" if last.untested else f"<{last.after}")


@dataclass(frozen=True)
class Bisection:
    case: str
    package: str
    outcome: Literal["fixed", "not-fixed", "not-reproduced"]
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

    def release(self, version: str) -> Release:
        return next(each for each in self.releases if each.version == version)

    def versions_with(self, verdict: Verdict) -> list[str]:
        return [each.version for each in self.probes if each.result.verdict is verdict]
