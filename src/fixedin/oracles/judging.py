"""From how a step ended to a verdict, by the oracle that its trial asks for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fixedin.model import Comparison, Step, Trial
from fixedin.oracles.any_failure import AnyFailure
from fixedin.oracles.bad_output import BadOutput
from fixedin.oracles.cells import failed_cell
from fixedin.oracles.compared_output import ComparedOutput
from fixedin.oracles.failures import searchable
from fixedin.oracles.measures import Memory, Time
from fixedin.oracles.model_run import ModelRun
from fixedin.oracles.output_difference import are_alike, difference
from fixedin.oracles.patterns import matches_past
from fixedin.oracles.protocol import Judgement, Oracle
from fixedin.oracles.secrets import revealed
from fixedin.oracles.signature import Signature, other_failure
from fixedin.oracles.suite import Suite
from fixedin.oracles.tallies import tally_of
from fixedin.outcomes import Outcome, Result, Stop, Verdict
from fixedin.suites import in_common

_COMPARING: dict[str, Oracle] = {"output": ComparedOutput(), "time": Time(), "memory": Memory()}


def oracle_of(trial: Trial) -> Oracle:
    if trial.comparison:
        return _COMPARING[trial.comparison.kind]
    signature = Signature(trial.signature) if trial.signature else None
    if trial.bad_output:
        return BadOutput(trial.bad_output, signature)
    return signature or AnyFailure()


def judge(trial: Trial, step: Step, outcome: Outcome) -> Judgement:
    """The next step runs only after a pass."""
    judgement = _judge(trial, step, outcome)
    if step.variables and (trial.signature or trial.bad_output):
        # The pattern may name a value that is hidden in the output.
        plain = _judge(trial, step, revealed(step, outcome))
        if plain.verdict is Verdict.BUG and judgement.verdict is not Verdict.BUG:
            return Judgement(Verdict.BUG, judgement.reason or "the output matches")
    return judgement


def _judges_itself(trial: Trial, step: Step, outcome: Outcome) -> bool:
    """A model's step says how it ended, unless the user says what the bug is."""
    if not step.runs_a_model:
        return step.model is not None
    if trial.comparison:
        return outcome.exit_code != 0
    return not trial.signature and not trial.bad_output


def _judge(trial: Trial, step: Step, outcome: Outcome) -> Judgement:
    if _judges_itself(trial, step, outcome):
        counts_failures = not trial.comparison and trial.fails_in in (None, step.script)
        return ModelRun(counts_failures).judge(step, outcome)
    if (outcome.tests or trial.watched) and not trial.comparison and not trial.bad_output:
        return Suite(oracle_of(trial), trial.watched).judge(step, outcome)
    if trial.fails_in in (None, step.script):
        judgement = oracle_of(trial).judge(step, outcome)
    elif outcome.exit_code == 0:
        judgement = Judgement(Verdict.PASS)
    else:
        judgement = other_failure(step, outcome)
        judgement = replace(judgement, reason=f"in {step.script}: {judgement.reason}")
    if step.cells and outcome.exit_code != 0 and (cell := failed_cell(step, outcome)):
        judgement = replace(judgement, reason=f"in cell {cell}: {judgement.reason}")
    tally = tally_of(step, outcome)
    shows_bad_output = judgement.verdict is Verdict.BUG and outcome.exit_code == 0
    if tally is None or shows_bad_output:
        return judgement
    if not tally.passed:
        return Judgement(Verdict.OTHER, f"{step.script} ran no test", tally.notes(step))
    return replace(judgement, notes=judgement.notes + tally.notes(step))


def is_cacheable(trial: Trial, outcome: Outcome) -> bool:
    """A time-out or a kill may be a busy machine. It is kept only where a pattern expects it."""
    if outcome.stop not in (Stop.TIMEOUT, Stop.KILLED):
        return True
    text = searchable(outcome.text)
    ending_starts = len(text) - len(outcome.status) - 1
    patterns = filter(None, [trial.signature, trial.bad_output])
    return any(matches_past(pattern, text, ending_starts) for pattern in patterns)


def combine(results: Sequence[Result], comparison: Comparison | None = None) -> Result:
    """Returns one result for repeated runs."""
    for result in results:
        if not result.verdict.observed:
            return result
    counts = Counter(result.verdict.value for result in results)
    failures = {failure.signature: failure for result in results for failure in result.failures}
    notes = [note for result in results for note in result.notes]
    shown = next((result for result in results if result.verdict.failed), results[0])
    suites = [result.tests for result in results if result.tests]
    combined = replace(
        shown,
        cached=all(result.cached for result in results),
        counts=dict(sorted(counts.items())),
        failures=tuple(failures.values()),
        notes=tuple(dict.fromkeys(notes)),
        seconds=min(result.seconds for result in results),
        tests=in_common(suites) if len(suites) == len(results) else None,
        repeats=tuple(results) if len(results) > 1 else (),
    )
    if len(counts) == 1:
        varied = _variation(results, comparison) if comparison else None
        if varied is None:
            return combined
        reason = f"its output differs from run to run: {varied}"
        return replace(combined, verdict=Verdict.FLAKY, reason=reason, output=None)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in combined.counts.items())
    return replace(combined, verdict=Verdict.FLAKY, reason=f"{tally}: {shown.reason}", excuse=None)


def _variation(results: Sequence[Result], comparison: Comparison) -> str | None:
    outputs = [result.output for result in results if result.output is not None]
    for output in outputs[1:]:
        if not are_alike(outputs[0], output, comparison):
            return difference(outputs[0], output, comparison)
    return None
