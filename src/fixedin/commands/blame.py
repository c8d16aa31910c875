"""`blame`: the smallest set of version differences that makes a good environment fail."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.commands.blame_cause import Causes, find_causes
from fixedin.commands.blame_ends import Ends, read_ends
from fixedin.commands.blame_listed import Installable
from fixedin.commands.blame_pins import tried_pins
from fixedin.commands.blame_release import Culprit, find_release
from fixedin.commands.comparing import Mixes, can_be_locked, confirmed, run_or_fail, side_of
from fixedin.commands.missing import try_adding
from fixedin.commands.request import Request
from fixedin.errors import FixedinError
from fixedin.model import Trial
from fixedin.outcomes import Excuse, Result, Verdict
from fixedin.running.context import Context, Runs
from fixedin.search.confirming import runs_so_far
from fixedin.search.mixes import Difference, unforced
from fixedin.text import listed

_FIRST_RUNS = 2  # of each end: a flaky script would blame a package at random


@dataclass(frozen=True)
class Blame:
    causes: list[list[Culprit]]  # each set makes the good environment fail
    compared: list[Difference]
    is_confirmed: bool  # the bad environment passes with the causes put back
    runs: int  # of the good environment with a cause in it
    signature: str | None
    reason: str
    pins: list[str]
    notes: list[str]

    @property
    def cause(self) -> list[Culprit]:
        return [culprit for cause in self.causes for culprit in cause]


def blame(context: Context, request: Request, good: str | Path, bad: str | Path) -> Blame:
    runs = context.runs
    ends = read_ends(context, request, good, bad)
    trials, results = _reproduce(context, ends)
    first, second = side_of(runs, trials[0]), side_of(runs, trials[1])
    notes = [*results[0].notes, *results[1].notes]
    # Where a listing itself breaks the packages' requirements, every mix would too.
    forced = not all(can_be_locked(runs, unforced(side)) for side in (first, second))
    if forced:
        notes.append(
            "A listed environment breaks its packages' own requirements, so mixes that break "
            "them were run too."
        )
    mixes = Mixes(runs, first, second, Verdict.BUG, 1, forced)
    if not mixes.differences:
        raise FixedinError("The verdicts differ, but no version does: nothing to blame.")
    _confirm(runs, trials[0], Verdict.PASS)
    causes = find_causes(mixes)
    counts = [
        _confirm(runs, mixes.trial(frozenset([*cause, *causes.pulled_in])), Verdict.BUG)
        for cause in causes.sets
    ]
    culprits = [
        [find_release(context, mixes, library, cause) for library in cause] for cause in causes.sets
    ]
    pins, pin_notes = tried_pins(runs, second, culprits)
    notes += [*_cause_notes(causes, mixes, ends.listed), *_release_notes(culprits), *pin_notes]
    return Blame(
        causes=culprits,
        compared=list(mixes.differences.values()),
        is_confirmed=causes.is_confirmed,
        runs=min(counts),
        signature=trials[0].signature,
        reason=results[1].reason,
        pins=pins,
        notes=list(dict.fromkeys(notes)),
    )


def _reproduce(context: Context, ends: Ends) -> tuple[list[Trial], list[Result]]:
    """Runs both ends: with what the script needs, and failing that with all that is listed."""
    for whole in (False, True):
        trials, results = _run_ends(context, ends.trials(whole))
        if [result.verdict for result in results] == [Verdict.PASS, Verdict.BUG]:
            return trials, results
        needed = {names.library(name) for result in results for name in result.versions}
        if whole or all(needed >= set(side.requires) for side in ends.listed):
            break
        context.monitor.note(
            "what the script needs does not show it; installing all that is listed"
        )
    for note in (*results[0].notes, *results[1].notes):
        context.monitor.warn(note)
    if missing := try_adding(context.runs, trials[0], results[0], "The good environment"):
        context.monitor.warn(missing.note)
    raise FixedinError(_not_reproduced(ends, results))


def _run_ends(context: Context, trials: list[Trial]) -> tuple[list[Trial], list[Result]]:
    """With no signature, the bad side's own failure becomes it: a mix may fail in other ways."""
    good, bad = results = run_or_fail(context.runs, trials, _FIRST_RUNS)
    is_the_scripts = bad.excuse in (None, Excuse.IMPORT, Excuse.SYNTAX)
    if len(bad.failures) != 1 or good.verdict is not Verdict.PASS or not is_the_scripts:
        return trials, results
    signature = bad.failures[0].signature
    context.monitor.warn(f"no signature given; looking for: {signature}")
    trials = [replace(trial, signature=signature) for trial in trials]
    return trials, run_or_fail(context.runs, trials, _FIRST_RUNS)


def _confirm(runs: Runs, trial: Trial, verdict: Verdict) -> int:
    """Runs a trial until its verdict can be relied on, and returns how often that was."""
    result = confirmed(runs, trial)
    if result.verdict is not verdict:
        raise FixedinError(f"The script is flaky ({result.reason}), so nothing can be blamed.")
    return runs_so_far(result)


def _cause_notes(causes: Causes, mixes: Mixes, sides: Sequence[Installable]) -> list[str]:
    notes = []
    for library in causes.pulled_in:
        change = mixes.differences[library]
        notes.append(
            f"The cause requires {change.package} {change.second}, which alone is harmless."
        )
    for library in (library for cause in causes.sets for library in cause):
        change = mixes.differences[library]
        is_listed = all(names.pin_of(side.requires.get(library, library)) for side in sides)
        if library != "python" and change.first and change.second and not is_listed:
            notes.append(f"A file gives no exact {change.package}, so its version is assumed.")
    if not causes.is_confirmed:
        notes.append("With the cause put back, the bad environment fails in another way.")
    return notes


def _release_notes(causes: list[list[Culprit]]) -> list[str]:
    notes = []
    for culprit in (culprit for cause in causes for culprit in cause):
        package = culprit.change.package
        if culprit.other_failure:
            release = f"{package} {culprit.first_bad}"
            notes.append(f"{release} fails in another way: {culprit.other_failure}")
        if culprit.untested:
            notes.append(f"{package} {listed(list(culprit.untested))} could not be installed.")
        if culprit.inferred:
            notes.append(
                f"{culprit.inferred} releases of {package} before {culprit.last_good} were taken "
                "to pass, and not run."
            )
    return notes


def _not_reproduced(ends: Ends, results: Sequence[Result]) -> str:
    lines = ["Nothing can be blamed: the good environment must pass and the bad one show the bug."]
    for name, result in zip(ends.names, results, strict=True):
        reason = f": {result.reason}" if result.reason else ""
        lines.append(f"  {name}: {result.verdict}{reason}")
    if [result.verdict for result in results] == [Verdict.BUG, Verdict.PASS]:
        lines.append("Swap --good and --bad.")
    elif ends.listed:
        lines.append("Check the signature, and what was dropped.")
    else:
        lines.append("Check the signature and the dates. Hold what you pin with --with NAME==X.")
    return "\n".join(lines)
