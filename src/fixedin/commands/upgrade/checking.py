"""Running a candidate against the start, and telling a flaky test from a flaky release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fixedin.commands.upgrade.criterion import Breakage, KeepsPassing, tests_of
from fixedin.commands.upgrade.stack import VersionSet
from fixedin.errors import FixedinError
from fixedin.outcomes import Result, Verdict
from fixedin.probing.failing_tests import failures_in
from fixedin.probing.learning import is_a_suite
from fixedin.probing.lessons import FailureRate, StartAgain
from fixedin.probing.missing import try_adding
from fixedin.probing.prober import Contrast, Probe, Prober
from fixedin.probing.symptoms import Sighting
from fixedin.search.confirming import FEW_RUNS, next_run_count
from fixedin.suites import WHOLE_RUN
from fixedin.text import one_line

_QUICK_SECONDS = 8  # such a command runs more often at the start
_RUNS_FOR_A_RATE = 20
_MOST_RUNS_AT_THE_START = 100


@dataclass(frozen=True)
class CheckedSet:
    candidate: VersionSet
    probe: Probe
    breakage: Breakage


@dataclass
class Checker:
    prober: Prober
    start: VersionSet
    criterion: KeepsPassing
    environments: set[tuple[str, ...]] = field(default_factory=set)  # that ran, by their locks
    _steady_at_the_start: set[str] = field(default_factory=set)  # tests that vary elsewhere
    _pass_alone: dict[tuple[str, ...], bool] = field(default_factory=dict)

    @classmethod
    def at(cls, prober: Prober, start: VersionSet) -> Checker:
        """Learns what passes at the start. Raises if nothing does."""
        (first,) = prober.whole_results([start.trial])
        _refuse_a_failing_start(prober, start, first)
        runs = FEW_RUNS if first.seconds < _QUICK_SECONDS else 2
        (result,) = prober.whole_results([start.trial], runs)
        _refuse_a_failing_start(prober, start, result)
        criterion = KeepsPassing()
        if result.tests and is_a_suite(start.trial, result):
            failing = frozenset(test for run in result.runs for test in failures_in(run))
            criterion = KeepsPassing(result.tests.passed, failing)
        return cls(prober, start, criterion, {tuple(result.locks)})

    def check(self, candidate: VersionSet, tests: Sequence[str] = ()) -> CheckedSet:
        """Runs `tests` first, if they are given: where they fail, the others need not run."""
        if tests:
            selected = self.criterion.only(tests)
            checked = self._run(selected, candidate)
            if checked.breakage and self._pass_alone_at_the_start(selected):
                return checked
        return self._run(self.criterion, candidate)

    def confirm(self, passing: VersionSet) -> Probe:
        """Repeats the whole command. If a run fails, the search starts again."""
        prober = self.prober.looking_for(self.criterion)
        (probe,) = prober.confirm([prober.probe_one(passing.trial)])
        if self._checked(self.criterion, passing, probe).breakage:
            if passing == self.start:
                raise _flaky_start(self.criterion.error_in(probe.result))
            raise StartAgain
        return probe

    def contrast(self, failing: CheckedSet, passing: VersionSet) -> Contrast | None:
        """Confirms that the tests which broke differ between the two, every time."""
        selected = self.criterion.only(tests_of(failing.breakage))
        prober = self.prober.looking_for(selected)
        sides = failing.candidate, passing
        contrast = prober.contrast(*prober.probe([side.trial for side in sides]))
        for side in sides:  # either may have varied
            self._run(selected, side)
        return contrast

    def _pass_alone_at_the_start(self, selected: KeepsPassing) -> bool:
        """A test may need one that runs before it."""
        if selected.tests not in self._pass_alone:
            self._pass_alone[selected.tests] = not self._run(selected, self.start).breakage
        return self._pass_alone[selected.tests]

    def _run(self, criterion: KeepsPassing, candidate: VersionSet) -> CheckedSet:
        probe = self.prober.looking_for(criterion).probe_one(candidate.trial)
        return self._checked(criterion, candidate, probe)

    def _checked(self, criterion: KeepsPassing, candidate: VersionSet, probe: Probe) -> CheckedSet:
        self.environments.add(tuple(probe.result.locks))
        breakage = criterion.breakage(probe.result)
        varying = self.prober.lessons.flaky_tests.intersection(tests_of(breakage))
        if probe.sighting is Sighting.VARIES and not varying and not candidate.trial.comparison:
            varying = set(tests_of(breakage)) or {WHOLE_RUN}
        if unknown := sorted(varying - self._steady_at_the_start):
            self._sort_out(unknown, candidate)
            raise StartAgain
        return CheckedSet(candidate, probe, breakage)

    def _sort_out(self, tests: Sequence[str], candidate: VersionSet) -> None:
        """A test that is flaky only with new releases was broken by them. Others are left out."""
        lessons = self.prober.lessons
        for test in tests:
            rate = self._rate(test, candidate, _RUNS_FOR_A_RATE)
            is_too_rare = test != WHOLE_RUN and (rate.is_too_rare or not rate.failures)
            if not is_too_rare and not self._fails_at_the_start(test, rate):
                self._steady_at_the_start.add(test)
                self.criterion = replace(self.criterion, follows_flaky=True)
            elif test == WHOLE_RUN:
                raise _flaky_start(self._error_at_the_start())
            else:
                lessons.flaky_tests.add(test)
                self.criterion = self.criterion.without([test])
                lessons.rate = None  # it may have been this test's
                lessons.varying.clear()

    def _fails_at_the_start(self, test: str, rate: FailureRate) -> bool:
        enough = min(rate.runs_to_confirm, _MOST_RUNS_AT_THE_START)
        runs: int | None = FEW_RUNS
        while runs:
            if self._rate(test, self.start, runs).failures:
                return True
            runs = next_run_count(runs, enough)
        return False

    def _rate(self, test: str, candidate: VersionSet, runs: int) -> FailureRate:
        selected = self.criterion.only([test])
        trial = self.prober.looking_for(selected).as_run(candidate.trial)
        (result,) = self.prober.results([trial], runs)
        sightings = selected.sightings(trial, result)
        return FailureRate(len(sightings) - sightings.count(Sighting.PASSES), len(sightings))

    def _error_at_the_start(self) -> str:
        (result,) = self.prober.whole_results([self.start.trial])
        return self.criterion.error_in(result)


def _refuse_a_failing_start(prober: Prober, start: VersionSet, result: Result) -> None:
    if result.verdict is Verdict.PASS:
        return
    explained = all(
        run.verdict is Verdict.PASS or (run.tests and run.tests.failed) for run in result.runs
    )
    if explained and is_a_suite(start.trial, result) and result.tests and result.tests.passed:
        return
    if result.verdict is Verdict.FLAKY:
        raise _flaky_start(result.reason)
    missing = try_adding(prober.context, start.trial, result, "It")
    advice = missing.note if missing else "Make it pass there first, or see `fixedin why`"
    raise FixedinError(
        "The command does not pass with the versions that you have now, so no upgrade can be "
        f"checked: {one_line(result.reason)}\n{advice}."
    )


def _flaky_start(reason: str) -> FixedinError:
    return FixedinError(
        "The command is flaky with the versions that you have now, so no upgrade can be checked: "
        f"{one_line(reason)}\nSeed what is random, and run it again."
    )
