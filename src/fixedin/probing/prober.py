"""The one way in which a search runs anything, and the one place where a claim is confirmed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from fixedin.errors import Unavailable
from fixedin.lab.placement import with_tests
from fixedin.model import Trial
from fixedin.oracles.measures import change_in_words
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result
from fixedin.probing.criteria import Criterion, SameCost
from fixedin.probing.failing_tests import may_be_a_suite
from fixedin.probing.lessons import FailureRate, Lessons, OutOfTime, StartAgain
from fixedin.probing.missing import add_what_it_lacks
from fixedin.probing.mixes import Side
from fixedin.probing.symptoms import Sighting
from fixedin.running.context import Context
from fixedin.running.references import FailedWhileMeasured, in_turns
from fixedin.running.runner import check_lab
from fixedin.search.confirming import (
    FEW_RUNS,
    LEAST_RUNS,
    MANY_RUNS,
    REPEATS_OF_A_FAILURE,
    REPEATS_OF_A_LEARNT_FAILURE,
    next_run_count,
    runs_so_far,
)
from fixedin.search.measuring import Gap

T = TypeVar("T")
RunAll = Callable[[Sequence[Trial], int], list[Result]]

_RUNS_FOR_A_RATE = (20, 60)  # the second only where the first leaves it very uncertain
_MOST_SECONDS_TO_LOOK_AGAIN = 30
_SLOW_SECONDS = 8
_SLOW_SECONDS_IF_LEARNT = 1  # dates, moves and pins bear such a boundary out too


@dataclass(frozen=True)
class Probe:
    trial: Trial  # with the whole command, whichever tests were run
    result: Result
    sighting: Sighting
    added: tuple[str, ...] = ()  # what its errors asked for

    @property
    def runs(self) -> int:
        return runs_so_far(self.result)

    @property
    def versions(self) -> dict[str, str]:
        return self.result.versions


@dataclass(frozen=True)
class Contrast:
    """The claim that one environment fails and another does not, with the runs behind it."""

    failing: Probe
    passing: Probe
    runs: tuple[int, int]  # of the failing one, and of the passing one
    difference: str = ""  # in what is compared, from the passing one to the failing one


@dataclass(frozen=True)
class Prober:
    context: Context
    repeat: int = 1
    criterion: Criterion = field(default_factory=Criterion)
    lessons: Lessons = field(default_factory=Lessons)  # shared with those that `looking_for` gives
    run_all: RunAll | None = None  # in place of a fresh container for each run
    deadline: float = math.inf  # on the monotonic clock; after it, asking for a run raises

    @property
    def width(self) -> int:
        """How many to try at once. Measuring runs one at a time anyway."""
        return 1 if isinstance(self.criterion, SameCost) else self.context.runs.jobs

    def looking_for(self, criterion: Criterion) -> Prober:
        return replace(self, criterion=criterion)

    def until_settled(self, search: Callable[[], T]) -> T:
        """Starts the search again after each lesson. Its runs are stored, so that costs little."""
        with self.context.monitor.task("searching", announce=False):
            while True:
                try:
                    return search()
                except StartAgain:
                    continue

    def side(self, trial: Trial) -> Side:
        return Side(trial, self.context.runs.locks(trial))

    def can_install(self, trial: Trial) -> bool:
        try:
            self.context.runs.locks(trial)
        except Unavailable:
            return False
        return True

    def measure(self, trial: Trial) -> Judgement:
        return self.context.runs.measure(trial)

    def fetch_ahead(self, trials: Sequence[Trial]) -> None:
        self.context.runs.fetch_ahead(list(map(self.as_run, trials)))

    def as_run(self, trial: Trial, is_whole: bool = False) -> Trial:
        """A suite goes on past its first failure, and may run only the criterion's tests."""
        if not may_be_a_suite(trial):
            return trial
        tests = self.criterion.tests
        selected = with_tests(trial, tests, self.lessons.may_select and not is_whole)
        has_files = any("::" not in test for test in tests)
        return replace(selected, watched=()) if has_files else selected

    def results(self, trials: Sequence[Trial], runs: int = 1) -> list[Result]:
        """Each has at least as many runs as it was ever asked for, since they all are evidence."""
        self.context.monitor.check()
        if time.monotonic() > self.deadline:
            raise OutOfTime
        counts = self.lessons.run_counts
        wanted = [max(runs, self.repeat, counts.get(trial, 1)) for trial in trials]
        counts.update(zip(trials, wanted, strict=True))
        results: dict[int, Result] = {}
        run_all = self.run_all or self.context.runs.run_all
        for count in sorted(set(wanted)):
            numbers = [number for number, own in enumerate(wanted) if own == count]
            batch = run_all([trials[number] for number in numbers], count)
            results |= zip(numbers, batch, strict=True)
        for number, result in results.items():
            check_lab(trials[number], result)
            self.lessons.note_flaky_tests(result)
        if not self.lessons.flaky_tests.isdisjoint(self.criterion.steady_tests):
            raise StartAgain
        return [results[number] for number in range(len(trials))]

    def whole_results(self, trials: Sequence[Trial], runs: int = 1) -> list[Result]:
        """The oracle's verdicts on the whole command, in which every test counts."""
        plain = self.looking_for(Criterion())
        return self.results(list(map(plain.as_run, trials)), runs)

    def probe(self, trials: Sequence[Trial], runs: int = 1) -> list[Probe]:
        results = self.results(list(map(self.as_run, trials)), runs)
        probes = [self._judged(*pair) for pair in zip(trials, results, strict=True)]
        rate = self.lessons.rate
        if rate is None or rate.is_too_rare:
            return probes
        return self._repeated(probes, lambda probe: rate.runs_to_search * probe.sighting.is_gone)

    def probe_one(self, trial: Trial, runs: int = 1) -> Probe:
        return self.probe([trial], runs)[0]

    def again(self, probe: Probe) -> Probe:
        """The same environment by this prober's criterion."""
        if not probe.result.verdict.observed:
            return probe
        return replace(self.probe_one(probe.trial), added=probe.added)

    def completed(self, probe: Probe, allows: Callable[[Trial], bool] | None = None) -> Probe:
        """Runs it again with the packages that its error asks for, if there are any."""
        added = add_what_it_lacks(self.context, self.as_run(probe.trial), probe.result, (), allows)
        if not added.advised or not added.result.verdict.observed:
            return probe
        steps = [
            replace(placed, spec=extended.spec)
            for placed, extended in zip(probe.trial.steps, added.trial.steps, strict=True)
        ]
        trial = replace(probe.trial, steps=tuple(steps))
        return replace(self.probe_one(trial), added=added.advised)

    def confirm(self, probes: Sequence[Probe], most: int | None = None) -> list[Probe]:
        """Runs each until what it shows can be relied on, or turns out to vary."""
        confirmed = self._repeated(probes, lambda probe: most or self._runs_to_confirm(probe))
        for was, now in zip(probes, confirmed, strict=True):
            if self.lessons.rate and was.sighting.is_gone and now.sighting.fails_there:
                raise StartAgain  # it had passed by luck
        self._check_with_all_tests(confirmed)
        return confirmed

    def look_again(self, passing: Probe) -> Probe:
        """Before it is said that nothing fails there. If a run does, the search starts again."""
        if passing.result.seconds > _MOST_SECONDS_TO_LOOK_AGAIN:
            return passing
        (probe,) = self.confirm([passing])
        if probe.result.verdict is not passing.result.verdict:
            raise StartAgain
        return probe

    def contrast(self, failing: Probe, passing: Probe) -> Contrast | None:
        """Confirms that the two differ. Returns None if they do not, every time."""
        comparison = failing.trial.comparison
        if comparison and comparison.is_measured and failing.sighting is Sighting.SAME:
            try:
                measured = in_turns(self.measure, passing.trial, failing.trial)
            except FailedWhileMeasured:
                return None
            change = change_in_words(measured.first, measured.second, comparison)
            rounds = measured.rounds, measured.rounds
            return Contrast(failing, passing, rounds, change) if measured.gap is Gap.MORE else None
        if self.lessons.rate and self.lessons.rate.is_too_rare:
            return None
        failing, passing = self.confirm([failing, passing])
        is_failing = not failing.sighting.is_gone and failing.sighting is not Sighting.VARIES
        if not is_failing or not passing.sighting.is_gone:
            return None
        change = self.criterion.difference(passing.result, failing.result)
        return Contrast(failing, passing, (failing.runs, passing.runs), change)

    def _repeated(self, probes: Sequence[Probe], enough: Callable[[Probe], int]) -> list[Probe]:
        probes = list(probes)
        while True:
            counts = {}
            for number, probe in enumerate(probes):
                if _may_be_repeated(probe) and (count := next_run_count(probe.runs, enough(probe))):
                    counts[number] = count
            if not counts:
                return probes
            count = min(counts.values())
            chosen = [number for number in counts if counts[number] == count]
            trials = [probes[number].trial for number in chosen]
            results = self.results(list(map(self.as_run, trials)), count)
            for number, trial, result in zip(chosen, trials, results, strict=True):
                probes[number] = replace(self._judged(trial, result), added=probes[number].added)

    def _runs_to_confirm(self, probe: Probe) -> int:
        rate = self.lessons.rate
        if rate and not rate.is_too_rare:
            return rate.runs_to_confirm if probe.sighting.is_gone else 1
        is_learnt = self.criterion.is_learnt
        slow_seconds = _SLOW_SECONDS_IF_LEARNT if is_learnt else _SLOW_SECONDS
        is_slow = probe.result.seconds > slow_seconds and not self.lessons.saw_flaky
        # The user's own environment has shown this failure every time, too.
        is_borne_out = is_learnt and probe.sighting.is_this_failure
        runs = FEW_RUNS if is_slow or is_borne_out else MANY_RUNS
        if failure := self._steady_failure(probe):
            # Its repeats only show that it is not flaky, and those of other environments do too.
            wanted = REPEATS_OF_A_LEARNT_FAILURE if is_learnt else REPEATS_OF_A_FAILURE
            lacking = wanted - self.lessons.repeats_elsewhere(failure, probe.trial)
            runs = min(runs, LEAST_RUNS if self.lessons.is_a_guess else 1 + lacking)
        return max(self.repeat + 1, LEAST_RUNS, runs)

    def _steady_failure(self, probe: Probe) -> Hashable | None:
        """Names the probe's failure, if it is the one that is sought and nothing has varied."""
        has_varied = self.lessons.saw_flaky or self.lessons.flaky_tests
        if probe.sighting is not Sighting.SAME or has_varied or probe.trial.comparison:
            return None
        return self.criterion.error_in(probe.result), self.criterion.deciding_tests

    def _judged(self, trial: Trial, result: Result) -> Probe:
        if not result.verdict.observed:
            return Probe(trial, result, Sighting.NOT_RUN)
        sightings = self.criterion.sightings(trial, result)
        seen = set(sightings)
        likest = min(seen, key=lambda one: one.value)
        is_steady = all(one.is_gone for one in seen) or all(one.fails_there for one in seen)
        if is_steady or seen == {likest} != {Sighting.VARIES}:
            probe = Probe(trial, result, likest)
            if failure := self._steady_failure(probe):
                # The first run is no evidence, since the search chose the trial for its result.
                self.lessons.came_back.setdefault(failure, {})[trial] = probe.runs - 1
            return probe
        self.lessons.saw_flaky = True
        if likest.fails_there:
            self.lessons.varying[trial] = _rate_of(sightings)
        if not self.criterion.follows_flaky or not likest.fails_there:
            return Probe(trial, result, Sighting.VARIES)
        if self.lessons.rate is None:
            self.lessons.rate = self._rate_in(trial)
            raise StartAgain
        return Probe(trial, result, likest)

    def _rate_in(self, trial: Trial) -> FailureRate:
        for runs in _RUNS_FOR_A_RATE:
            (result,) = self.results([self.as_run(trial)], runs)
            own = self.lessons.varying[trial] = _rate_of(self.criterion.sightings(trial, result))
            rate = self.lessons.cautious_rate(own)
            if rate.runs_to_confirm <= _RUNS_FOR_A_RATE[-1]:
                break
        return rate

    def _check_with_all_tests(self, probes: Sequence[Probe]) -> None:
        """An answer is about the whole command, so that must agree with the selected tests."""
        if not self.criterion.tests or not self.lessons.may_select:
            return
        doubted = list(filter(_may_be_repeated, probes))
        if self.lessons.rate:  # one pass would not rule a flaky failure out
            doubted = [probe for probe in doubted if probe.sighting.is_gone]
        for runs in (1, FEW_RUNS):  # a test that disagrees once may only be flaky
            wholes = [self.as_run(probe.trial, is_whole=True) for probe in doubted]
            doubted = [
                probe
                for probe, result in zip(doubted, self.results(wholes, runs), strict=True)
                if self._judged(probe.trial, result).sighting.is_gone != probe.sighting.is_gone
            ]
        if doubted:
            self.lessons.stop_selecting(self.context.monitor)


def _rate_of(sightings: Sequence[Sighting]) -> FailureRate:
    return FailureRate(sum(one.fails_there for one in sightings), len(sightings))


def _may_be_repeated(probe: Probe) -> bool:
    comparison = probe.trial.comparison
    if comparison and comparison.is_measured:
        return False  # measuring has its own rounds
    return probe.sighting not in (Sighting.NOT_RUN, Sighting.VARIES)
