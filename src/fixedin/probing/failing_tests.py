"""The criterion for a test suite, in which each test that fails is a failure of its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from fixedin.model import Trial
from fixedin.oracles.lacks import missing_in_test
from fixedin.oracles.suite import shows
from fixedin.outcomes import Result, Verdict
from fixedin.probing.criteria import Criterion
from fixedin.probing.symptoms import Sighting, Symptom, symptom_of, symptom_of_test
from fixedin.suites import WHOLE_RUN, places_of
from fixedin.text import some_of


def may_be_a_suite(trial: Trial) -> bool:
    is_last = trial.focus == len(trial.steps) - 1
    is_judged = not trial.comparison and not trial.bad_output
    return is_last and is_judged and trial.steps[-1].step.is_command


def failures_in(run: Result, signature: str | None = None) -> dict[str, Symptom]:
    """By test, file or WHOLE_RUN. With a signature, only those that match it."""
    if run.tests is None:
        counts = run.verdict is Verdict.BUG if signature else run.verdict.failed
        return {WHOLE_RUN: symptom_of(run)} if counts else {}
    return {
        failure.test: symptom_of_test(failure)
        for failure in run.tests.failed
        if not signature or shows(signature, failure)
    }


def lacking_in(run: Result) -> dict[str, list[str]]:
    """The tests that fail for what the container lacks, each with what that is."""
    lacks = {
        failure.test: missing_in_test(failure)
        for failure in (run.tests.failed if run.tests else ())
    }
    return {test: texts for test, texts in lacks.items() if texts}


def passing_in(result: Result, failing: Sequence[str]) -> list[str]:
    return result.tests.passing_among(failing) if result.tests else []


def changed_tests(passes: Result, fails: Result) -> list[str]:
    return passing_in(passes, list(failures_in(fails)))


def failing_in_both(one: Result, other: Result) -> list[str]:
    return sorted((failures_in(one).keys() & failures_in(other).keys()) - {WHOLE_RUN})


def left_out_note(tests: Sequence[str], where: str) -> list[str]:
    return [f"Left out, because they fail {where}: {some_of(tests)}."] if tests else []


@dataclass(frozen=True)
class FailingTests(Criterion):
    """Some tests fail as they were seen to."""

    symptoms: Mapping[str, Symptom]  # by test; a file or WHOLE_RUN stands for the tests in it
    selected: tuple[str, ...]
    needs_all: bool  # to pass. If not, one is enough, since the others may fail everywhere
    are_flaky: bool = False
    is_learnt = True
    follows_flaky = True

    @property
    def tests(self) -> tuple[str, ...]:
        return self.selected

    @property
    def deciding_tests(self) -> tuple[str, ...]:
        return tuple(self.symptoms)

    @property
    def steady_tests(self) -> tuple[str, ...]:
        return () if self.are_flaky else self.deciding_tests

    def sighting(self, run: Result) -> Sighting:
        seen = [_sighting_of(test, symptom, run) for test, symptom in self.symptoms.items()]
        passes = seen.count(Sighting.PASSES)
        others = {one for one in seen if one is not Sighting.PASSES}
        if not others or (passes and not self.needs_all):
            return Sighting.PASSES
        if others == {Sighting.NOT_RUN} and 2 * passes > len(seen):
            return Sighting.PASSES  # a release may make a few tests skip
        return min(others, key=lambda one: one.value)

    def error_in(self, result: Result) -> str:
        for run in result.runs:
            failures = run.tests.failures_of(self.symptoms) if run.tests else []
            if failures:
                others = f" and {len(failures) - 1} more" if failures[1:] else ""
                return f"{symptom_of_test(failures[0]).error} (in {failures[0].test}{others})"
        return result.reason

    def seen_again(self, result: Result) -> FailingTests:
        symptoms = dict(self.symptoms)
        for test, symptom in self.symptoms.items():
            if any(_sighting_of(test, symptom, run) is Sighting.REWORDED for run in result.runs):
                symptoms[test] = replace(symptom, words=None)
        return replace(self, symptoms=symptoms)

    def cured_between(self, failing: Result, passing: Result) -> FailingTests:
        cured = passing_in(passing, list(self.symptoms))
        unchanged = () if self.are_flaky else passing_in(failing, list(self.symptoms))
        changed = [test for test in cured if test not in unchanged]
        return replace(self.only(changed), needs_all=True) if changed else self

    def without(self, tests: Collection[str]) -> FailingTests:
        rest = [test for test in self.symptoms if test not in tests]
        return self.only(rest) if rest else self

    def only(self, tests: Sequence[str]) -> FailingTests:
        """Each of these tests keeps its own symptom, or that of its file."""
        symptoms = {}
        for test in tests:
            place = next(place for place in reversed(places_of(test)) if place in self.symptoms)
            symptoms[test] = self.symptoms[place]
        return replace(self, symptoms=symptoms)


def _sighting_of(test: str, symptom: Symptom, run: Result) -> Sighting:
    if run.tests is None:
        if symptom.test != WHOLE_RUN or not run.verdict.failed:
            return Sighting.HIDDEN
        seen = symptom.sighting_in(symptom_of(run))
        return seen if seen.fails_there else Sighting.RETYPED
    if test in run.tests.passed:
        return Sighting.PASSES
    failures = run.tests.failures_of([test])
    if not failures and run.tests.passing_among([test]):
        return Sighting.PASSES
    failures = failures or run.tests.failures_inside(test)
    if not failures:
        return Sighting.NOT_RUN
    other = symptom_of_test(failures[0])
    seen = symptom.sighting_in(other)
    if seen is not Sighting.SAME and missing_in_test(failures[0]):
        return Sighting.NOT_RUN
    if other.test == symptom.test:
        return seen
    is_further = len(other.test) > len(symptom.test)  # a test, where its file had failed
    return Sighting.RETYPED if is_further else Sighting.HIDDEN
