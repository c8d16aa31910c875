"""Finding an environment that fails, and what tells that failure from others."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fixedin.commands.comparing import can_be_locked, run_or_fail
from fixedin.commands.missing import add_what_it_lacks
from fixedin.commands.own_code import script_of
from fixedin.commands.suite_runs import failing_in, may_be_a_suite
from fixedin.commands.why_places import Place
from fixedin.commands.why_probes import Probe
from fixedin.lab.imports import guess_imports
from fixedin.lab.placement import with_tests
from fixedin.model import Comparison, Trial
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.failures import missing_module
from fixedin.oracles.lacks import what_is_missing
from fixedin.oracles.patterns import escape_signature
from fixedin.outcomes import Excuse, Verdict
from fixedin.results.why import Attempt, Why
from fixedin.running.context import Context
from fixedin.text import shell_word

_FIRST_RUNS = 2


@dataclass(frozen=True)
class Start:
    words: str
    probe: Probe
    tests: tuple[str, ...] = ()  # of a suite: those that fail
    cure: Probe | None = None  # it passes, with a package that the failure asks for
    is_doubtful: bool = False  # the tests did not start, which is a bug only if they pass elsewhere


def find_start(context: Context, places: Iterable[Place], found: Why) -> Start | None:
    """Notes in `found` each place that was tried, and what was missing there."""
    seen = set()
    printing = None
    for place in places:
        if can_be_locked(context.runs, place.trial):
            locks = tuple(lock.digest for lock in context.runs.locks(place.trial))
            if locks in seen:
                continue
            seen.add(locks)
        start = _run_there(context, place)
        result = start.probe.result
        lacking = _lacking(context, start.probe)
        bug = None if lacking else _as_a_bug(context, start)
        result = bug.probe.result if bug else result
        is_shown = bug is not None and result.verdict is Verdict.BUG
        verdict = (
            Verdict.OTHER if result.verdict is Verdict.BUG and not is_shown else result.verdict
        )
        found.tried.append(Attempt(place.words, verdict, result.reason))
        if is_shown:
            return bug
        found.notes += result.notes
        found.missing += [text for text in lacking if text not in found.missing]
        if lacking:
            return None  # no other release would bring it
        if result.verdict is Verdict.PASS:
            printing = printing or start
    return _by_its_output(context, printing, found) if printing else None


def _run_there(context: Context, place: Place) -> Start:
    trial = with_tests(place.trial, (), False) if _is_a_suite(place.trial) else place.trial
    (result,) = run_or_fail(context.runs, [trial])
    added = add_what_it_lacks(context, trial, result)
    bare, extended = Probe(trial, result), Probe(added.trial, added.result, added.advised)
    if not added.advised or not extended.verdict.observed:
        return Start(place.words, bare)
    if extended.verdict is Verdict.PASS and _forgot_a_dependency(context, bare):
        return Start(place.words, bare, cure=extended)
    context.monitor.warn(f"An error asks for {', '.join(added.advised)}, so that was added.")
    return Start(place.words, extended)


def _is_a_suite(trial: Trial) -> bool:
    return may_be_a_suite(trial) and trial.focus == len(trial.steps) - 1


def _forgot_a_dependency(context: Context, probe: Probe) -> bool:
    """A package imports what it does not declare, and the script never does."""
    trial = probe.trial
    module = missing_module(probe.result.reason)
    if module is None or trial.signature or trial.bad_output or trial.comparison:
        return False
    own = guess_imports(script_of(context, trial)).required
    is_own = any(name.partition(".")[0] == module for name in own)
    return not is_own and not trial.steps[trial.focus].step.project


def _lacking(context: Context, probe: Probe) -> list[str]:
    trial, result = probe.trial, probe.result
    is_known = result.verdict is Verdict.BUG and bool(trial.signature or trial.bad_output)
    if is_known or result.verdict is Verdict.PASS or (result.tests and result.tests.passed):
        return []
    return what_is_missing(result, script_of(context, trial))


def _as_a_bug(context: Context, start: Start) -> Start | None:
    """With what tells the failure, and run again. None if it is no failure to explain."""
    trial, result = start.probe.trial, start.probe.result
    tests: list[str] = []
    if trial.comparison:
        is_steady = result.verdict is Verdict.PASS
        as_bug = replace(start.probe, result=replace(result, verdict=Verdict.BUG))
        return replace(start, probe=as_bug) if is_steady else None
    if _is_a_suite(trial) and (result.tests or trial.steps[-1].step.pytest):
        tests = failing_in(result, trial.signature)
        if not tests or (result.excuse in (Excuse.NETWORK, Excuse.LIMIT) and not tests[1:]):
            return None
        as_bug = replace(start.probe, result=replace(result, verdict=Verdict.BUG))
        is_doubtful = result.verdict is Verdict.OTHER and result.tests is None
        return replace(start, probe=as_bug, tests=tuple(tests), is_doubtful=is_doubtful)
    if not trial.signature and not trial.bad_output:
        if not result.verdict.failed or result.excuse not in (None, Excuse.IMPORT):
            return None
        if len(result.failures) == 1:
            trial = replace(trial, signature=result.failures[0].signature)
    (result,) = run_or_fail(context.runs, [trial], _FIRST_RUNS)
    return replace(start, probe=Probe(trial, result, start.probe.added))


def _by_its_output(context: Context, start: Start, found: Why) -> Start | None:
    """A script that checks nothing passes everywhere, so what it prints is compared."""
    trial = start.probe.trial
    step = trial.steps[trial.focus].step
    checks = re.search(r"(?m)^[^#\n]*\b(?:assert|raise\b)", script_of(context, trial))
    is_told = trial.signature or trial.bad_output or trial.comparison
    if is_told or checks or step.pytest or not comparable(start.probe.result.output or ""):
        return None
    trial = replace(trial, comparison=Comparison("output"))
    (result,) = run_or_fail(context.runs, [trial])
    if result.verdict is not Verdict.PASS:
        found.notes.append(
            f"The script only prints, and {result.reason}. Name the wrong output with "
            "--bad-output, or try --compare time."
        )
        return None
    last_line = (result.output or "").rpartition("\n")[2].strip()[:60]
    context.monitor.warn(
        "The script only prints, so its outputs were compared. Which is right is not known. "
        f"To say so, add e.g. --bad-output {shell_word(escape_signature(last_line))}"
    )
    as_bug = Probe(trial, replace(result, verdict=Verdict.BUG), start.probe.added)
    return Start(start.words, as_bug)
