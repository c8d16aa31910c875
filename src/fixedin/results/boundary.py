"""A boundary: two releases of a package, between which a verdict changes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from fixedin.results.explanation import Explained
from fixedin.search.cause import Finding

Direction = Literal["fixed", "regressed", "changed"]


@dataclass(frozen=True)
class Boundary:
    change: Direction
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
    package: str = field(kw_only=True)
    date: str | None = None  # of `after`
    error: str = ""  # of the failure that starts or ends here
    evidence: tuple[str, ...] = ()  # what else the runs showed, in sentences
    warning: str | None = None  # of this change, which the release before it gives
    explained: Explained | None = None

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
