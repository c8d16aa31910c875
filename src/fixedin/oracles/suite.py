"""The oracle for a test suite: each test that fails is judged by itself."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fixedin.model import Step
from fixedin.oracles.any_failure import AnyFailure
from fixedin.oracles.failures import TRACEBACK, describe, searchable
from fixedin.oracles.patterns import first_match
from fixedin.oracles.protocol import Judgement, Oracle
from fixedin.oracles.signature import Signature, other_failure
from fixedin.oracles.unmet import needs_of_test
from fixedin.outcomes import FailureKind, Outcome, Verdict
from fixedin.suites import FailedTest, SuiteRun
from fixedin.text import some_of

_MOST_JUDGED = 200  # distinct errors


@dataclass(frozen=True)
class Suite:
    each: Oracle
    watched: tuple[str, ...]  # known to pass somewhere, so no other test counts; none: all count

    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        tests = outcome.tests
        if tests is None:
            return self._of_no_test(step, outcome)
        failures = tests.failures_of(self.watched) if self.watched else list(tests.failed)
        if self.watched and tests.passed.issuperset(self.watched):
            return Judgement(Verdict.PASS)
        if outcome.stop and (failures or not self.watched):
            return self.each.judge(step, outcome)
        if failures:
            return self._of_failures(step, failures)
        if self.watched:
            return self._of_unseen(step, outcome, tests)
        if outcome.exit_code not in (0, 5):  # something after the tests failed
            return self.each.judge(step, outcome)
        if not tests.passed:
            return Judgement(Verdict.OTHER, f"{step.script} ran no test")
        left_out = f"The verdict leaves out {tests.skipped} skipped or xfail tests."
        return Judgement(Verdict.PASS, notes=(left_out,) if tests.skipped else ())

    def _judged(self, step: Step, outcome: Outcome) -> Judgement:
        """Where tests are known to pass somewhere, what keeps them from starting is the bug."""
        judgement = self.each.judge(step, outcome)
        if self.watched and judgement.excuse in (
            FailureKind.IMPORT,
            FailureKind.SYNTAX,
            FailureKind.TEST_SETUP,
        ):
            failure = describe(outcome) if isinstance(self.each, AnyFailure) else None
            if failure:
                return Judgement(Verdict.BUG, failure.line, failure=failure)
        return judgement

    def _of_no_test(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code in (0, 5):
            return Judgement(Verdict.OTHER, f"{step.script} ran no test")
        return self._judged(step, outcome)

    def _of_unseen(self, step: Step, outcome: Outcome, tests: SuiteRun) -> Judgement:
        """A test that a release makes skip has not passed on it. Most of the others must have."""
        if outcome.stop:
            return other_failure(step, outcome)
        unseen = [test for test in self.watched if test not in tests.passed]
        reason = f"{some_of(unseen)} was skipped, or not found"
        if 2 * len(unseen) < len(self.watched) and outcome.exit_code in (0, 1):
            return Judgement(
                Verdict.PASS, notes=(f"The verdict leaves out what did not run: {reason}.",)
            )
        return Judgement(Verdict.OTHER, reason)

    def _of_failures(self, step: Step, failures: list[FailedTest]) -> Judgement:
        distinct = {self._evidence(failure): failure for failure in reversed(failures)}
        as_script = replace(step, is_command=False)
        judgements = []
        for outcome, failure in list(distinct.items())[::-1][:_MOST_JUDGED]:
            judgement = self._judged(as_script, outcome)
            others = f" and {len(failures) - 1} more" if failures[1:] else ""
            judgement = replace(judgement, reason=f"{judgement.reason} (in {failure.test}{others})")
            if judgement.verdict is Verdict.BUG:
                return judgement
            judgements.append(judgement)
        return judgements[0]

    def _evidence(self, failure: FailedTest) -> Outcome:
        """As a script's failure would read. pytest's own output quotes the test's source."""
        text = _with_output(failure) if isinstance(self.each, Signature) else _error(failure)
        return Outcome(text, exit_code=1, unmet=needs_of_test(failure))


def shows(signature: str, failure: FailedTest) -> bool:
    return first_match(signature, searchable(_with_output(failure))) is not None


def _error(failure: FailedTest) -> str:
    return f"{TRACEBACK}\n{failure.error}\n"


def _with_output(failure: FailedTest) -> str:
    """A signature may name the test, or what that printed."""
    return f"{failure.output}\nFAILED {failure.test}\n{_error(failure)}"
