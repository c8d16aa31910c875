"""What counts as the bug. A criterion only reads runs, so no trial's digest depends on it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from fixedin.model import Comparison, Trial
from fixedin.oracles.output_difference import are_alike, difference
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.probing.printed_versions import outputs_less_versions
from fixedin.probing.symptoms import Sighting, Symptom, symptom_of

_QUICK_SECONDS = 3  # such a script is measured twice
# The other kinds are the container's doing.
MAY_BE_THE_BUG = (None, FailureKind.IMPORT, FailureKind.SYNTAX, FailureKind.TEST_SETUP)
_BY_VERDICT = {
    Verdict.PASS: Sighting.PASSES,
    Verdict.BUG: Sighting.SAME,
    Verdict.FLAKY: Sighting.VARIES,
}


class Criterion:
    """By itself, it takes the verdicts that the trial's own oracle gives."""

    is_learnt = False  # from a failure, so that each run like that one bears it out
    follows_flaky = False  # one run that has the bug counts, however many pass

    @property
    def tests(self) -> tuple[str, ...]:
        """The tests that a search may run without the others. With none, it runs all."""
        return ()

    def sightings(self, trial: Trial, result: Result) -> list[Sighting]:
        """Says what each run shows."""
        if trial.comparison:  # that verdict comes from all of the runs together
            return [_BY_VERDICT.get(result.verdict, Sighting.ELSEWHERE)]
        return list(map(self.sighting, result.runs))

    def sighting(self, run: Result) -> Sighting:
        return _BY_VERDICT.get(run.verdict, Sighting.ELSEWHERE)

    def error_in(self, result: Result) -> str:
        return result.reason

    def seen_again(self, result: Result) -> Criterion:
        """Returns the criterion less any message that differs between runs of one environment."""
        return self

    def cured_between(self, failing: Result, passing: Result) -> Criterion:
        """Returns the criterion for only that part of the bug which differs between the two."""
        return self

    def without(self, tests: Collection[str]) -> Criterion:
        """Returns the criterion less those tests, unless it would have none left."""
        return self

    def difference(self, passing: Result, failing: Result) -> str:
        """Says how the two differ in what is compared."""
        return ""

    @property
    def steady_tests(self) -> tuple[str, ...]:
        """The tests that it takes to end alike in every run of one environment."""
        return ()

    @property
    def deciding_tests(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class WatchedTests(Criterion):
    """The trial's own verdicts, on some tests of a suite."""

    watched: tuple[str, ...]

    @property
    def tests(self) -> tuple[str, ...]:
        return self.watched

    @property
    def steady_tests(self) -> tuple[str, ...]:
        return self.watched


class AnyRunFails(Criterion):
    """The trial's own verdicts, where the bug shows in only some of the runs."""

    follows_flaky = True


@dataclass(frozen=True)
class SameFailure(Criterion):
    """A script fails as it was seen to."""

    symptom: Symptom
    has_pattern: bool = False  # the user's signature or bad output says what the bug is
    is_learnt = True
    follows_flaky = True

    def sighting(self, run: Result) -> Sighting:
        if run.verdict is Verdict.PASS:
            return Sighting.PASSES
        if self.has_pattern and run.verdict is Verdict.BUG:
            return Sighting.SAME
        if run.excuse is FailureKind.LIMIT:
            return Sighting.ELSEWHERE
        if run.excuse not in MAY_BE_THE_BUG:
            return Sighting.NOT_RUN
        seen = self.symptom.sighting_in(symptom_of(run))
        if self.has_pattern and (seen.is_this_failure or seen is Sighting.GETS_PAST):
            return Sighting.RETYPED  # the pattern rules it out, and it does not pass either
        return seen

    def seen_again(self, result: Result) -> SameFailure:
        if Sighting.REWORDED in map(self.sighting, result.runs):
            return replace(self, symptom=replace(self.symptom, words=None))
        return self

    def error_in(self, result: Result) -> str:
        failed = [run for run in result.runs if run.verdict.failed]
        if not failed:
            return ""
        # A test runner's last failure is the reason, and its first is the one that is followed.
        first = symptom_of(failed[0])
        is_the_reason = self.has_pattern or first.error in failed[0].reason
        return failed[0].reason if is_the_reason else first.error


@dataclass(frozen=True)
class SameOutput(Criterion):
    """A script prints what it printed in the user's environment."""

    seen: Result
    comparison: Comparison
    is_learnt = True

    def sightings(self, trial: Trial, result: Result) -> list[Sighting]:
        if result.verdict is not Verdict.PASS:
            return super().sightings(trial, result)
        is_same = are_alike(*outputs_less_versions(self.seen, result), self.comparison)
        return [Sighting.SAME if is_same else Sighting.PASSES]

    def difference(self, passing: Result, failing: Result) -> str:
        if failing.output is None:
            return ""
        return difference(*outputs_less_versions(passing, failing), self.comparison)


@dataclass(frozen=True)
class SameCost(Criterion):
    """A script takes about as much time or memory as in the user's environment, or more.

    This only says where to look. The two sides of a boundary are then measured in turn.
    """

    trial: Trial
    seen: Result
    comparison: Comparison
    measure: Callable[[Trial], Judgement]
    values: dict[tuple[str, ...], float | None] = field(default_factory=dict)  # by locks
    is_learnt = True

    def sightings(self, trial: Trial, result: Result) -> list[Sighting]:
        if result.verdict is not Verdict.PASS:
            return super().sightings(trial, result)
        worst = self._value(self.trial, self.seen)
        value = self._value(trial, result)
        if worst is None or value is None:
            return [Sighting.VARIES]
        return [Sighting.PASSES if value * self.comparison.factor <= worst else Sighting.SAME]

    def _value(self, trial: Trial, result: Result) -> float | None:
        key = tuple(result.locks)
        if key not in self.values:
            rounds = 2 if result.seconds < _QUICK_SECONDS else 1
            values = [self.measure(trial).value for _ in range(rounds)]
            self.values[key] = None if None in values else min(filter(None, values), default=None)
        return self.values[key]


@dataclass(frozen=True)
class Tolerating(Criterion):
    """Takes other ways of failing for the bug's absence, to find where this way starts or ends."""

    strict: Criterion
    tolerated: frozenset[Sighting]
    is_learnt = True
    follows_flaky = True

    @property
    def tests(self) -> tuple[str, ...]:
        return self.strict.tests

    @property
    def steady_tests(self) -> tuple[str, ...]:
        return self.strict.steady_tests

    def sighting(self, run: Result) -> Sighting:
        seen = self.strict.sighting(run)
        return Sighting.GETS_PAST if seen in self.tolerated else seen

    def error_in(self, result: Result) -> str:
        return self.strict.error_in(result)
