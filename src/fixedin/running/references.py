"""Trials that have a reference: a difference from it is the bug."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from fixedin.model import Comparison, Trial
from fixedin.oracles.against_reference import by_output, without_reference
from fixedin.oracles.measures import change_in_words
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result, Verdict
from fixedin.search.measuring import Gap, PairedMeasurement, take_turns

Measure = Callable[[Trial], Judgement]


class FailedWhileMeasured(Exception):
    def __init__(self, trial: Trial, judgement: Judgement) -> None:
        self.trial = trial
        self.reason = f"it passed at first, but not when it was measured: {judgement.reason}"


def with_references(trials: Sequence[Trial]) -> list[Trial]:
    """The trials, then each of their references once."""
    return [*trials, *dict.fromkeys(trial.reference for trial in trials if trial.reference)]


def in_turns(
    measure: Measure, first: Trial, second: Trial, least_rounds: int = 1
) -> PairedMeasurement:
    def value(trial: Trial) -> float:
        judgement = measure(trial)
        if judgement.value is None:
            raise FailedWhileMeasured(trial, judgement)
        return judgement.value

    assert second.comparison
    factor = second.comparison.factor
    return take_turns(lambda: value(first), lambda: value(second), factor, least_rounds)


def against_reference(
    trial: Trial, result: Result, reference: Result, measure: Measure, repeat: int
) -> Result:
    assert trial.comparison and trial.reference
    if result.verdict is not Verdict.PASS:
        return result
    if reference.verdict is not Verdict.PASS:
        return without_reference(result, reference)
    if not trial.comparison.is_measured:
        return by_output(result, reference, trial.comparison)
    try:
        turns = in_turns(measure, trial.reference, trial, repeat)
    except FailedWhileMeasured as failure:
        flaky = replace(result, verdict=Verdict.FLAKY, reason=failure.reason, cached=False)
        return flaky if failure.trial is trial else without_reference(result, flaky)
    return _by_value(result, turns, trial.comparison)


def _by_value(result: Result, turns: PairedMeasurement, comparison: Comparison) -> Result:
    verdict = {Gap.MORE: Verdict.BUG, Gap.NOISE: Verdict.FLAKY}.get(turns.gap, Verdict.PASS)
    change = change_in_words(turns.first, turns.second, comparison)
    reasons = {
        Verdict.BUG: f"against the reference: {change}",
        Verdict.FLAKY: f"too noisy to tell in {turns.rounds} rounds: {change}",
    }
    notes = result.notes
    if turns.gap is Gap.LESS:
        notes += (
            f"The reference needs much more {comparison.kind} than this, so a pass says little. "
            "Make a good release the reference.",
        )
    return replace(
        result,
        verdict=verdict,
        reason=reasons.get(verdict, ""),
        cached=False,
        counts={verdict.value: turns.rounds},
        notes=notes,
        value=turns.second,
    )
