"""The answer of a `blame`, as data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fixedin.probing.causes import Cause
from fixedin.probing.mixes import Difference
from fixedin.results.boundary import Boundary
from fixedin.results.remedy import Remedy


@dataclass(frozen=True)
class Blame:
    causes: Sequence[Sequence[Difference]] = ()  # each set makes the good environment fail
    releases: Mapping[str, Cause] = field(default_factory=dict)  # by package, where one was found
    breaks: Sequence[Boundary] = ()
    pulled: Sequence[str] = ()  # packages that move because a cause requires it
    compared: Sequence[Difference] = ()
    is_confirmed: bool = False  # the bad environment passes with the causes put back
    runs_of_cause: int = 0  # in the good environment
    signature: str | None = None
    reason: str = ""
    remedy: Remedy | None = None
    notes: Sequence[str] = ()
    tests: Sequence[str] = ()  # of a suite: those that pass on the good side and fail on the bad
    is_own_code: bool = False  # the project's code makes the difference, and no dependency

    @property
    def cause(self) -> list[Difference]:
        return [change for cause in self.causes for change in cause]

    @property
    def pins(self) -> list[str]:
        return list(self.remedy.requirements) if self.remedy else []
