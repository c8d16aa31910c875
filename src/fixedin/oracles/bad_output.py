"""The oracle for `--bad-output`: output that matches is the bug, whatever the exit status."""

from __future__ import annotations

from dataclasses import dataclass

from fixedin.model import Step
from fixedin.oracles.failures import scrubbed, searchable
from fixedin.oracles.patterns import first_match, matched_line
from fixedin.oracles.protocol import Judgement
from fixedin.oracles.signature import Signature, other_failure
from fixedin.outcomes import Outcome, Verdict
from fixedin.text import one_line


@dataclass(frozen=True)
class BadOutput:
    pattern: str
    signature: Signature | None = None  # a failure that matches it is the bug too

    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if match := first_match(self.pattern, searchable(outcome.text)):
            return Judgement(Verdict.BUG, one_line(scrubbed(matched_line(match))))
        if self.signature:
            return self.signature.judge(step, outcome)
        if outcome.exit_code == 0:
            return Judgement(Verdict.PASS)
        return other_failure(step, outcome)
