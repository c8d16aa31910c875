"""Learning a criterion from an environment that fails."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from fixedin.model import Trial
from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.probing.criteria import MAY_BE_THE_BUG, SameCost, SameFailure, SameOutput
from fixedin.probing.failing_tests import (
    FailingTests,
    changed_tests,
    failing_in_both,
    failures_in,
    lacking_in,
    may_be_a_suite,
)
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.symptoms import Sighting, Symptom, symptom_of
from fixedin.suites import WHOLE_RUN, SuiteRun

_FIRST_RUNS = 2  # a flaky script would point at a package at random
_FIRST_RUNS_OF_TESTS = 5  # which finds most flaky ones before a search follows them


@dataclass(frozen=True)
class AmongTests:
    """Which of a suite's failing tests may be the bug."""

    passing: frozenset[str] | None = None  # only these, which are known to pass elsewhere
    left_out: Collection[str] = ()
    takes_flaky: bool = True  # if no other test fails
    needs_all: bool = False  # to pass, for the bug to be gone


ALL_TESTS = AmongTests()


@dataclass(frozen=True)
class Bug:
    """An environment that fails, and the prober that knows its failure."""

    prober: Prober
    probe: Probe

    @property
    def error(self) -> str:
        return self.prober.criterion.error_in(self.probe.result)

    @property
    def signature(self) -> str | None:
        """The user's, or else one that every run of the failure matches."""
        if self.probe.trial.signature:
            return self.probe.trial.signature
        proposed = {failure.signature for failure in self.probe.result.failures}
        return proposed.pop() if len(proposed) == 1 else None


@dataclass(frozen=True)
class Pair:
    """A good environment and a bad one, as they ran."""

    good: Probe
    bad: Probe
    prober: Prober
    changed: Sequence[str] = ()  # tests
    left_out: Sequence[str] = ()  # tests that fail in both

    @property
    def differs(self) -> bool:
        return self.good.sighting is Sighting.PASSES and self.bad.sighting is Sighting.SAME

    @property
    def bug(self) -> Bug:
        return Bug(self.prober, self.bad)


def learn(prober: Prober, trial: Trial, among: AmongTests = ALL_TESTS) -> Bug | None:
    """Returns None if nothing fails there that a release could cause."""
    (result,) = prober.whole_results([trial])
    if trial.comparison:
        learnt = _of_a_comparison(prober, trial, result)
    elif is_a_suite(trial, result):
        learnt = _of_a_suite(prober, trial, result, among)
    else:
        learnt = _of_a_script(prober, trial, result)
    if learnt is None:
        return None
    has_tests = bool(learnt.criterion.deciding_tests)
    probe = learnt.probe_one(trial, _FIRST_RUNS_OF_TESTS if has_tests else _FIRST_RUNS)
    if probe.sighting.is_gone and has_tests:  # they are flaky, or fail only among the others
        (probe,) = learnt.confirm([probe])
    learnt = learnt.looking_for(learnt.criterion.seen_again(probe.result))
    probe = learnt.again(probe)
    return Bug(learnt, probe) if probe.sighting is Sighting.SAME else None


def learn_next(cured: Bug, probe: Probe, hopeless: Collection[str] = ()) -> Bug | None:
    """What still fails in an environment where one failure has been cured."""
    is_suite = bool(cured.prober.criterion.deciding_tests)
    if probe.trial.comparison or (probe.sighting is Sighting.PASSES and not is_suite):
        return None
    bug = learn(cured.prober, probe.trial, AmongTests(left_out=hopeless, takes_flaky=False))
    return bug and replace(bug, probe=replace(bug.probe, added=probe.added))


def tell_apart(prober: Prober, good: Trial, bad: Trial, tests: Sequence[str] = ()) -> Pair:
    """Learns how the bad environment fails and the good one does not; in `tests`, if any."""
    passes, fails = prober.whole_results([good, bad])
    among = ALL_TESTS
    if passes.tests:
        passing = passes.tests.passed.intersection(tests or passes.tests.passed)
        among = AmongTests(passing, needs_all=True)
    if bug := learn(prober, bad, among):
        prober = bug.prober
    good_probe, bad_probe = prober.probe([good, bad], _FIRST_RUNS if bug else 1)
    if not passes.tests:
        return Pair(good_probe, bad_probe, prober)
    flaky = prober.lessons.flaky_tests
    changed = [test for test in changed_tests(passes, fails) if test not in flaky]
    left_out = [test for test in failing_in_both(passes, fails) if test not in flaky]
    return Pair(good_probe, bad_probe, prober, changed or prober.criterion.deciding_tests, left_out)


def is_a_suite(trial: Trial, result: Result) -> bool:
    return may_be_a_suite(trial) and bool(result.tests or trial.steps[-1].step.pytest)


def _of_a_comparison(prober: Prober, trial: Trial, result: Result) -> Prober | None:
    assert trial.comparison
    if trial.reference:  # the trial's verdict is the comparison with that
        return prober if result.verdict is Verdict.BUG else None
    if result.verdict is not Verdict.PASS:
        return None
    if trial.comparison.is_measured:
        return prober.looking_for(SameCost(trial, result, trial.comparison, prober.measure))
    return prober.looking_for(SameOutput(result, trial.comparison))


def _of_a_script(prober: Prober, trial: Trial, result: Result) -> Prober | None:
    has_pattern = bool(trial.signature or trial.bad_output)
    for run in result.runs:
        may_be_it = run.verdict.failed and run.excuse in MAY_BE_THE_BUG
        if run.verdict is Verdict.BUG or (may_be_it and not has_pattern):
            return prober.looking_for(SameFailure(symptom_of(run), has_pattern))
    return None


def _of_a_suite(prober: Prober, trial: Trial, result: Result, among: AmongTests) -> Prober | None:
    symptoms: dict[str, Symptom] = {}
    for run in result.runs:
        failures = failures_in(run, trial.signature)
        met_a_limit = run.excuse is FailureKind.LIMIT and len(failures) == 1
        if run.excuse in MAY_BE_THE_BUG or (run.tests and not met_a_limit):
            symptoms = failures | symptoms
    criterion = FailingTests(symptoms, (), among.needs_all)
    tests = [test for test in symptoms if test not in among.left_out]
    if not trial.signature:
        lacking = {test for run in result.runs for test in lacking_in(run)}
        tests = [test for test in tests if test not in lacking]
    if among.passing is not None:
        tests = SuiteRun(among.passing).passing_among(tests)
    if steady := [test for test in tests if test not in prober.lessons.flaky_tests]:
        criterion = criterion.only(steady)
    elif tests and among.takes_flaky:
        criterion = replace(criterion.only(tests), needs_all=True, are_flaky=True)
    else:
        return None
    has_other_tests = any(run.tests and run.tests.passed for run in result.runs)
    if has_other_tests and WHOLE_RUN not in criterion.symptoms:
        criterion = replace(criterion, selected=tuple(criterion.symptoms))
    return prober.looking_for(criterion)
