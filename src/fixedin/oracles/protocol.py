"""What every oracle is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from fixedin.model import Step
from fixedin.outcomes import Failure, FailureKind, Outcome, Verdict


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str = ""
    notes: tuple[str, ...] = ()
    excuse: FailureKind | None = None
    failure: Failure | None = None  # with a proposed signature, where none was given
    output: str | None = None
    value: float | None = None


class Oracle(Protocol):
    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        """Says what one run of a step shows. It sees runs that exit 0 too."""
