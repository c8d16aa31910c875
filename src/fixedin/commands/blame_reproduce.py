"""Running a blame's two ends, and settling which failure is to be explained."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fixedin import names
from fixedin.commands.blame_ends import Ends
from fixedin.commands.comparing import run_or_fail
from fixedin.commands.missing import try_adding
from fixedin.commands.suite_runs import (
    changed_tests,
    failing_in,
    failing_in_both,
    may_be_a_suite,
    passing_in,
)
from fixedin.errors import FixedinError
from fixedin.lab.placement import with_tests
from fixedin.model import Trial
from fixedin.oracles.suite import signature_of
from fixedin.outcomes import Excuse, Result, Verdict
from fixedin.running.context import Context
from fixedin.text import some_of

_FIRST_RUNS = 2  # of each end: a flaky script would blame a package at random


class NotReproduced(FixedinError):
    def __init__(self, message: str, notes: Sequence[str]) -> None:
        super().__init__(message)
        self.notes = notes


@dataclass(frozen=True)
class Pair:
    """The good end and the bad one, as they ran."""

    trials: list[Trial]
    results: list[Result]
    changed: list[str] = field(default_factory=list)  # tests
    left_out: list[str] = field(default_factory=list)  # tests that fail on both

    @property
    def differs(self) -> bool:
        return [result.verdict for result in self.results] == [Verdict.PASS, Verdict.BUG]


def reproduce(context: Context, ends: Ends, narrowly: bool) -> Pair:
    """Runs both ends: with what the script needs, and failing that with all that is listed."""
    for whole in (False, True):
        pair = run_pair(context, ends.trials(whole), narrowly)
        if pair.differs:
            return pair
        needed = {names.library(name) for result in pair.results for name in result.versions}
        if whole or all(needed >= set(side.requires) for side in ends.listed):
            break
        context.monitor.note(
            "what the script needs does not show it; installing all that is listed"
        )
    good, bad = pair.results
    notes = [*good.notes, *bad.notes]
    if missing := try_adding(context, pair.trials[0], good, "The good environment"):
        notes.append(missing.note)
    raise NotReproduced(_not_reproduced(ends, pair), notes)


def run_pair(context: Context, trials: list[Trial], narrowly: bool) -> Pair:
    """With no signature, the bad side's own failure becomes it: a mix may fail in other ways."""
    pair = Pair(trials, [])
    if may_be_a_suite(trials[0]):
        pair = _with_changing_tests(context, trials, narrowly)
    good, bad = results = run_or_fail(context.runs, pair.trials, _FIRST_RUNS)
    is_the_scripts = bad.excuse in (None, Excuse.IMPORT, Excuse.SYNTAX)
    if not bad.failures or good.verdict is not Verdict.PASS or not is_the_scripts:
        return replace(pair, results=results)
    signature = bad.failures[0].signature if len(bad.failures) == 1 else None
    if bad.tests and pair.trials[1].watched:
        signature = signature_of(bad.tests.failures_of(pair.trials[1].watched))
    if signature is None:
        return replace(pair, results=results)
    trials = [replace(trial, signature=signature) for trial in pair.trials]
    signed = replace(pair, trials=trials, results=run_or_fail(context.runs, trials, _FIRST_RUNS))
    if pair.trials[1].watched and not signed.differs:  # the errors' text varies from run to run
        return replace(pair, results=results)
    context.monitor.warn(f"no signature given; looking for: {signature}")
    return signed


def _with_changing_tests(context: Context, trials: list[Trial], narrowly: bool) -> Pair:
    """The trials watch the tests that pass on the good side and fail on the bad, each time."""

    def watching(tests: list[str]) -> list[Trial]:
        is_all = (
            good.tests is not None
            and len(tests) == len(good.tests.passed)
            and not good.tests.failed
        )
        return [with_tests(trial, tests, narrowly and not is_all) for trial in trials]

    good, bad = run_or_fail(context.runs, [with_tests(trial, (), False) for trial in trials])
    tests = passing_in(good, failing_in(bad, trials[0].signature))
    if tests:
        again = run_or_fail(context.runs, watching(tests), _FIRST_RUNS)
        steady = set(passing_in(again[0], failing_in(again[1], trials[0].signature)))
        if steady and (flaky := [test for test in tests if test not in steady]):
            context.monitor.warn(f"Left out, for not changing every time: {some_of(flaky)}.")
            tests = sorted(steady.intersection(tests))
    return Pair(watching(tests), [], changed_tests(good, bad), failing_in_both(good, bad))


def _not_reproduced(ends: Ends, pair: Pair) -> str:
    lines = ["Nothing can be blamed: the good environment must pass and the bad one show the bug."]
    for name, result in zip(ends.names, pair.results, strict=True):
        reason = f": {result.reason}" if result.reason else ""
        lines.append(f"  {name}: {result.verdict}{reason}")
    if [result.verdict for result in pair.results] == [Verdict.BUG, Verdict.PASS]:
        lines.append("Swap --good and --bad.")
    elif pair.left_out:
        lines.append(f"No test starts to fail. These fail on both: {some_of(pair.left_out)}.")
    elif ends.listed:
        lines.append("Check the signature, and what was dropped.")
    else:
        lines.append("Check the signature and the dates. Hold what you pin with --with NAME==X.")
    return "\n".join(lines)
