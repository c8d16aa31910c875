"""The oracle where no signature is given: a failure is the bug, unless it has an excuse."""

from __future__ import annotations

import re

from fixedin.model import Step
from fixedin.oracles.excuses import labs_doing, never_started
from fixedin.oracles.failures import TRACEBACK, describe, failure_line
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import FailureKind, Outcome, Verdict
from fixedin.text import one_line

# For the other excuses no signature is proposed: it would turn the lab's doing into a verdict.
_MAY_BE_THE_BUG = (FailureKind.IMPORT, FailureKind.SYNTAX, FailureKind.LIMIT)
_UNITTEST_FAILED = re.compile(r"^FAILED \((?:failures|errors)=", re.M)


class AnyFailure:
    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code == 0:
            return Judgement(Verdict.PASS, notes=_swallowed(step, outcome))
        reason = one_line(failure_line(outcome))
        excused = labs_doing(step, outcome) or never_started(step, outcome)
        if excused is None:
            return Judgement(Verdict.BUG, reason, failure=describe(outcome))
        failure = describe(outcome) if excused.kind in _MAY_BE_THE_BUG else None
        return Judgement(
            Verdict.OTHER, excused.before(reason), excused.notes, excused.kind, failure
        )


def _swallowed(step: Step, outcome: Outcome) -> tuple[str, ...]:
    """An exception in a thread, for one, leaves the exit status at 0."""
    if TRACEBACK not in outcome.output and not _UNITTEST_FAILED.search(outcome.output):
        return ()
    return (
        f"{step.script} printed an error but exited 0, which is a pass: "
        f"{one_line(failure_line(outcome), 200)}. To count that as the bug, use --bad-output.",
    )
