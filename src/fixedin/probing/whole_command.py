"""Whether a change cures the user's whole command, and not only the tests that a search watched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fixedin.model import Trial
from fixedin.outcomes import Result
from fixedin.probing.failing_tests import changed_tests, failures_in
from fixedin.probing.learning import Bug, is_a_suite
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.search.confirming import FEW_RUNS
from fixedin.text import counted, one_line, some_of

_RUNS_OF_A_CURE = 3  # the passing side of its boundary has run more often


@dataclass(frozen=True)
class WholeRun:
    result: Result
    objection: str | None = None  # why the change is no cure
    broken: Sequence[str] = ()  # tests that pass without the change
    still_failing: Sequence[str] = ()  # tests that fail without the change too


def try_cure(bug: Bug, changed: Trial, tests: Sequence[str] = ()) -> WholeRun:
    """Runs the whole command with a change. Of a suite, `tests` must pass, and no other break."""
    prober = bug.prober
    is_flaky = prober.lessons.rate is not None
    is_suite = is_a_suite(bug.probe.trial, bug.probe.result)
    if is_flaky or not is_suite:
        probe = prober.probe_one(changed)
        if probe.sighting is Sighting.PASSES:
            (probe,) = prober.confirm([probe], None if is_flaky else _RUNS_OF_A_CURE)
        if probe.sighting is not Sighting.PASSES:
            return WholeRun(probe.result, _fails(probe.result))
        if not is_suite:
            return WholeRun(probe.result)
    return against(prober, bug.probe.trial, changed, tests)


def against(prober: Prober, failing: Trial, changed: Trial, tests: Sequence[str]) -> WholeRun:
    """What looks broken after one run may be a flaky test, so it is run again."""
    for runs in (1, FEW_RUNS):
        was, now = prober.whole_results([failing, changed], runs)
        found = _compared(was, now, tests, prober.lessons.flaky_tests)
        if found.objection is None or now.tests is None:
            break
    return found


def _compared(was: Result, now: Result, tests: Sequence[str], flaky: set[str]) -> WholeRun:
    if now.tests is None:
        return WholeRun(now, _fails(now))
    if broken := [test for test in changed_tests(was, now) if test not in flaky]:
        objection = f"it breaks {counted(len(broken), 'other test')}: {some_of(broken)}"
        return WholeRun(now, objection, broken)
    if uncured := [test for test in tests if test not in now.tests.passed]:
        return WholeRun(now, f"it does not fix {some_of(uncured)}")
    failing = [test for run in now.runs for test in failures_in(run)]
    if now.verdict.failed and not failing:  # something after the tests fails
        return WholeRun(now, _fails(now))
    return WholeRun(now, still_failing=list(dict.fromkeys(failing)))


def _fails(result: Result) -> str:
    ending = "it fails" if result.verdict.observed else "it cannot be installed"
    return f"{ending}: {one_line(result.reason, 200)}" if result.reason else "it does not help"
