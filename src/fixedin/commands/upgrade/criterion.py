"""What an upgrade must keep: all that passed at the start."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.probing.criteria import MAY_BE_THE_BUG, Criterion
from fixedin.probing.failing_tests import failures_in, lacking_in
from fixedin.probing.symptoms import Sighting, Symptom, symptom_of
from fixedin.suites import WHOLE_RUN, SuiteRun, places_of

Breakage = frozenset[Symptom]  # empty where nothing broke

_NO_LONGER_RUNS = "the test is skipped, or is no longer collected"


@dataclass(frozen=True)
class KeepsPassing(Criterion):
    passed: frozenset[str] = frozenset()  # none, if the command is no test suite
    left_out: frozenset[str] = frozenset()  # tests, and files that could not be collected
    selected: tuple[str, ...] = ()  # only these count; if there are none, all do
    follows_flaky: bool = False
    is_learnt = True

    @property
    def tests(self) -> tuple[str, ...]:
        return self.selected

    def only(self, tests: Collection[str]) -> KeepsPassing:
        return replace(self, selected=() if WHOLE_RUN in tests else tuple(sorted(tests)))

    def without(self, tests: Collection[str]) -> KeepsPassing:
        return replace(self, left_out=self.left_out.union(tests))

    def sighting(self, run: Result) -> Sighting:
        return Sighting.SAME if self._broken_in(run) else Sighting.PASSES

    def breakage(self, result: Result) -> Breakage:
        """Says what broke in any of the runs."""
        if not result.verdict.observed:
            return _as_a_whole(f"it cannot be installed: {result.reason}")
        broken = frozenset(one for run in result.runs for one in self._broken_in(run))
        if not broken and not self.passed and result.verdict is not Verdict.PASS:
            return _as_a_whole(result.reason)  # each run passed, so it is the comparison
        return broken

    def error_in(self, result: Result) -> str:
        broken = sorted(self.breakage(result), key=lambda symptom: (symptom.test, symptom.error))
        if broken and self.passed:
            return broken[0].error
        reasons = [run.reason for run in result.runs if run.verdict.failed]
        return reasons[0] if reasons else result.reason

    def is_the_containers(self, result: Result) -> bool:
        """Whether all that broke did so for something that the container lacks."""
        if not result.verdict.observed:
            return True
        for run in result.runs:
            broken = set(tests_of(frozenset(self._broken_in(run))))
            if broken:
                return broken <= lacking_in(run).keys()
            if self._broken_in(run):
                return run.excuse not in MAY_BE_THE_BUG and run.excuse is not FailureKind.LIMIT
        return False

    def _broken_in(self, run: Result) -> list[Symptom]:
        if not self.passed:
            return [] if run.verdict is Verdict.PASS else [symptom_of(run)]
        if run.tests is None:
            return [symptom_of(run)] if run.verdict.failed else [*_as_a_whole("no test ran")]
        failures = failures_in(run)
        broken = [symptom for test, symptom in failures.items() if self._counts(test)]
        if run.verdict.failed and not failures and not self.selected:
            return [symptom_of(run)]  # something after the tests fails
        return broken or self._no_longer_run(run.tests)

    def _counts(self, test: str) -> bool:
        """A file counts for the tests in it."""
        places = places_of(test)
        if not self.left_out.isdisjoint(places):
            return False
        if not self.selected or not set(self.selected).isdisjoint(places):
            return True
        return any(test in places_of(selected) for selected in self.selected)

    def _no_longer_run(self, now: SuiteRun) -> list[Symptom]:
        """A release may rename a test's parameters, so those are only counted."""
        missing = sorted(filter(self._counts, self.passed - now.passed))
        renamed = Counter(map(_function_of, now.passed - self.passed))
        lost = Counter(map(_function_of, missing)) - renamed
        gone = [test for test in missing if _function_of(test) in lost]
        return [Symptom(_NO_LONGER_RUNS, "skipped", None, test) for test in gone]


def tests_of(breakage: Breakage) -> list[str]:
    return sorted({symptom.test for symptom in breakage} - {WHOLE_RUN})


def _as_a_whole(error: str) -> Breakage:
    return frozenset([Symptom(error, "", error)])


def _function_of(test: str) -> str:
    return test.partition("[")[0]
