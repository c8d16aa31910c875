"""The oracles for `--compare time` and `--compare memory`: a run gives a value."""

from __future__ import annotations

from fixedin.model import Comparison, Step
from fixedin.models.guest import lines
from fixedin.oracles.model_run import said
from fixedin.oracles.protocol import Judgement
from fixedin.oracles.signature import other_failure
from fixedin.outcomes import Outcome, Verdict

SHORTEST_SECONDS = 0.01  # below it, a ratio of two times is mostly noise
_SHORTEST_INFERENCE = 0.0001  # it is the median of many; below this, it is mostly Python's time


class Time:
    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code != 0:
            return other_failure(step, outcome)
        if step.model and (timed := said(outcome.output, lines.SECONDS)):
            return Judgement(Verdict.PASS, value=max(float(timed[-1]), _SHORTEST_INFERENCE))
        return Judgement(Verdict.PASS, value=max(outcome.script_seconds, SHORTEST_SECONDS))


class Memory:
    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code != 0:
            return other_failure(step, outcome)
        return Judgement(Verdict.PASS, value=float(outcome.peak_mb))


def amount(value: float, comparison: Comparison) -> str:
    if comparison.kind == "memory":
        return f"{value:.0f} MiB"
    return f"{value:.3g} s"


def change_in_words(before: float, after: float, comparison: Comparison) -> str:
    more, less = ("as long", "as fast") if comparison.kind == "time" else ("as much", "less")
    times = max(before, after) / min(before, after)
    ratio = f"{times:.1f} times {more if after >= before else less}"
    return f"{amount(before, comparison)} -> {amount(after, comparison)}, {ratio}"
