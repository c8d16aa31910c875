"""Running other environments, and judging each against the one that fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixedin.commands.comparing import run_or_fail, side_of
from fixedin.commands.missing import add_what_it_lacks
from fixedin.commands.suite_runs import passing_in
from fixedin.errors import Unavailable
from fixedin.lab.placement import with_tests
from fixedin.model import Comparison, EnvSpec, Trial
from fixedin.oracles.measures import change_in_words
from fixedin.oracles.output_difference import are_alike, difference
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.running.references import FailedWhileMeasured, in_turns
from fixedin.search.confirming import next_run_count, runs_so_far
from fixedin.search.mixes import Side
from fixedin.search.moves import lock_of, with_spec
from fixedin.search.turns import Gap
from fixedin.suites import WHOLE_RUN
from fixedin.text import megabytes

_SLOW_SECONDS = 1  # lower than a bisect's, since dates, moves and pins bear a boundary out too
_QUICK_SECONDS = 3  # such a script is measured twice
_LARGER_BY, _LARGER_BYTES = 6, 400_000_000  # than the failing environment's wheels, at most


@dataclass(frozen=True)
class Probe:
    trial: Trial
    result: Result
    added: tuple[str, ...] = ()  # what its errors asked for

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict


@dataclass(frozen=True)
class Confirmed:
    runs: int  # of each side
    difference: str = ""  # in what is compared, from the passing side to the failing one


class Prober:
    """Where something is compared, what is like the failing environment has the bug."""

    def __init__(
        self, context: Context, failing: Probe, tests: Sequence[str], narrowly: bool
    ) -> None:
        """`tests` are those of a suite that fail there."""
        self.context = context
        self.failing = failing
        self.side = side_of(context.runs, failing.trial)
        self.watched: list[str] = []  # of those, the ones that were first seen to pass elsewhere
        self._tests = tests
        self._narrowly = narrowly
        self._values: dict[tuple[str, ...], float | None] = {}  # by locks

    @property
    def width(self) -> int:
        """How many to try at once. Measuring runs one at a time anyway."""
        comparison = self.failing.trial.comparison
        return 1 if comparison and comparison.is_measured else self.context.runs.jobs

    def trial(self, spec: EnvSpec, words: str) -> Trial:
        return with_spec(self.failing.trial, spec, words)

    def side_of(self, probe: Probe) -> Side:
        return side_of(self.context.runs, probe.trial)

    def run(self, trials: Sequence[Trial]) -> list[Probe]:
        trials = list(map(self.as_watched, trials))
        refusals = self.context.runs.each(self._too_large, trials)
        allowed = [trial for trial, refusal in zip(trials, refusals, strict=True) if not refusal]
        results = iter(run_or_fail(self.context.runs, allowed))
        return [
            Probe(trial, refusal) if refusal else self._completed(trial, next(results))
            for trial, refusal in zip(trials, refusals, strict=True)
        ]

    def as_watched(self, trial: Trial) -> Trial:
        if not self._tests:
            return trial
        tests = self.watched or [test for test in self._tests if test != WHOLE_RUN]
        return with_tests(trial, tests, self._narrowly)

    def confirm(self, failing: Probe, passing: Probe) -> Confirmed | None:
        """Runs both until their verdicts can be relied on. None if one changes."""
        comparison = failing.trial.comparison
        if comparison and comparison.is_measured and failing.verdict is Verdict.BUG:
            return self._in_turns(failing, passing, comparison)
        counts = [self.steady_runs(probe) for probe in (failing, passing)]
        if not all(counts):
            return None
        outputs = passing.result.output, failing.result.output
        if comparison and outputs[0] is not None and outputs[1] is not None:
            return Confirmed(min(counts), difference(outputs[0], outputs[1], comparison))
        return Confirmed(min(counts))

    def steady_runs(self, probe: Probe) -> int:
        """How often it has now given its verdict; 0 if it ever gave another."""
        trial = self.as_watched(probe.trial)
        count: int | None = 2
        while count:
            (result,) = run_or_fail(self.context.runs, [trial], count)
            result = self._judged(Probe(trial, result)).result
            if result.verdict is not probe.verdict or result.verdict is Verdict.FLAKY:
                return 0
            # A failure of another kind can be a side too.
            as_decisive = replace(result, verdict=Verdict.BUG)
            count = next_run_count(as_decisive, 1, saw_flaky=False, slow_seconds=_SLOW_SECONDS)
        return runs_so_far(result)

    def _too_large(self, trial: Trial) -> Result | None:
        """An old release may require torch, where the failing one does not."""
        try:
            size = self.context.runs.locks(trial)[trial.focus].size
        except Unavailable:
            return None
        if size <= _LARGER_BY * lock_of(self.side).size + _LARGER_BYTES:
            return None
        return Result(Verdict.UNAVAILABLE, f"it was left out, for its {megabytes(size)} of wheels")

    def _completed(self, trial: Trial, result: Result) -> Probe:
        added = add_what_it_lacks(self.context, trial, result, allows=self._is_small)
        if not added.result.verdict.observed:
            return self._judged(Probe(trial, result))
        return self._judged(Probe(added.trial, added.result, added.advised))

    def _is_small(self, trial: Trial) -> bool:
        return self._too_large(trial) is None

    def _in_turns(self, failing: Probe, passing: Probe, comparison: Comparison) -> Confirmed | None:
        try:
            turns = in_turns(self.context.runs.measure, passing.trial, failing.trial)
        except FailedWhileMeasured:
            return None
        change = change_in_words(turns.first, turns.second, comparison)
        return Confirmed(turns.rounds, change) if turns.gap is Gap.MORE else None

    def _judged(self, probe: Probe) -> Probe:
        comparison = probe.trial.comparison
        if self._tests:
            return self._of_a_suite(probe)
        if comparison is None or probe.verdict is not Verdict.PASS:
            return probe
        if comparison.is_measured:
            return replace(probe, result=self._by_value(probe, comparison))
        outputs = self.failing.result.output or "", probe.result.output or ""
        verdict = Verdict.BUG if are_alike(*outputs, comparison) else Verdict.PASS
        return replace(probe, result=replace(probe.result, verdict=verdict))

    def _of_a_suite(self, probe: Probe) -> Probe:
        """Some tests fail everywhere, so the first that are seen to pass are those that count."""
        self.watched = self.watched or passing_in(probe.result, self._tests)
        trial = self.as_watched(probe.trial)
        if trial == probe.trial:
            return probe
        return Probe(trial, run_or_fail(self.context.runs, [trial])[0], probe.added)

    def _by_value(self, probe: Probe, comparison: Comparison) -> Result:
        """This only says where to look. A boundary is measured in turn."""
        worst, value = self._value(self.failing), self._value(probe)
        if worst is None or value is None:
            reason = "it passed at first, but not when it was measured"
            return replace(probe.result, verdict=Verdict.FLAKY, reason=reason)
        verdict = Verdict.PASS if value * comparison.factor <= worst else Verdict.BUG
        return replace(probe.result, verdict=verdict, value=value)

    def _value(self, probe: Probe) -> float | None:
        key = tuple(probe.result.locks)
        if key not in self._values:
            rounds = 2 if probe.result.seconds < _QUICK_SECONDS else 1
            values = [self.context.runs.measure(probe.trial).value for _ in range(rounds)]
            self._values[key] = None if None in values else min(filter(None, values), default=None)
        return self._values[key]
