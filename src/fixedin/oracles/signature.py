"""The oracle for a signature: a step fails, and its output matches."""

from __future__ import annotations

from dataclasses import dataclass

from fixedin.model import Step
from fixedin.oracles.excuses import labs_doing
from fixedin.oracles.failures import TRACEBACK, failure_line, scrubbed, searchable
from fixedin.oracles.patterns import first_match, matched_line, matches_past
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Outcome, Verdict
from fixedin.text import one_line, shell_word


@dataclass(frozen=True)
class Signature:
    pattern: str

    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        text = searchable(outcome.text)
        match = first_match(self.pattern, text)
        if outcome.exit_code == 0:
            return Judgement(Verdict.PASS, notes=(self._printed_note(step),) if match else ())
        if match is None:
            return other_failure(step, outcome)
        reason = one_line(scrubbed(matched_line(match))).removeprefix(
            "E " if step.is_command else ""
        )
        # A broad signature can match an error that only a container gives. A limit it may name.
        excused = None if outcome.stop else labs_doing(step, outcome)
        notes = excused.notes if excused else ()
        if not self._ends_in_another_way(step, outcome, text):
            return Judgement(Verdict.BUG, reason, notes)
        ending = one_line(failure_line(outcome))
        note = (
            f"The signature matches earlier output of {step.script}, and not the error that "
            f"ended it: {ending}"
        )
        return Judgement(Verdict.BUG, f"{reason} (then: {ending})", (note, *notes))

    def _ends_in_another_way(self, step: Step, outcome: Outcome, text: str) -> bool:
        if step.pytest and not outcome.ending:
            last_error = text.find("= FAILURES =")  # every test's failure is an ending
        else:
            last_error = text.rfind(outcome.ending or TRACEBACK)
        return last_error >= 0 and not matches_past(self.pattern, text, last_error)

    def _printed_note(self, step: Step) -> str:
        return (
            f"{step.script} printed the signature but exited 0, which is a pass. "
            f"To count that as the bug, use --bad-output {shell_word(self.pattern)}."
        )


def other_failure(step: Step, outcome: Outcome) -> Judgement:
    """A failure that is not the bug, with a note where the lab may have caused it."""
    reason = one_line(failure_line(outcome))
    if excused := labs_doing(step, outcome):
        return Judgement(Verdict.OTHER, excused.before(reason), excused.notes, excused.kind)
    return Judgement(Verdict.OTHER, reason)
