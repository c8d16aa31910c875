"""`blame`: the smallest set of version differences that makes a good environment fail."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.commands.blame_cause import Causes, find_causes
from fixedin.commands.blame_ends import Ends, read_ends
from fixedin.commands.blame_given import Given, read_given
from fixedin.commands.blame_listed import Installable
from fixedin.commands.blame_pins import tried_pins
from fixedin.commands.blame_release import Culprit, find_release
from fixedin.commands.blame_reproduce import NotReproduced, Pair, reproduce, run_pair
from fixedin.commands.comparing import Mixes, can_be_locked, confirmed, run_or_fail, side_of
from fixedin.commands.request import Request, read_request
from fixedin.commands.suite_runs import left_out_note, narrowly_if_sound
from fixedin.errors import FixedinError
from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.running.context import Context, Runs
from fixedin.search.confirming import runs_so_far
from fixedin.search.mixes import Difference, differences, mix, unforced
from fixedin.text import listed, some_of

# Of a cause whose last good and first bad release are each confirmed, which shows no less.
_RUNS_BESIDE_A_BOUNDARY = 3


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
    tests: list[str]  # of a suite: those that pass on the good side and fail on the bad
    is_own_code: bool = False  # the project's code makes the difference, and no dependency

    @property
    def cause(self) -> list[Culprit]:
        return [culprit for cause in self.causes for culprit in cause]


def blame(context: Context, request: Request, good: str | Path, bad: str | Path) -> Blame:
    given = [
        read_given(context, request, good, "--good"),
        read_given(context, request, bad, "--bad"),
    ]
    try:
        return narrowly_if_sound(context, partial(_blame, request=request, given=given))
    except NotReproduced as problem:
        for note in problem.notes:
            context.monitor.warn(note)
        raise


def _blame(context: Context, narrowly: bool, request: Request, given: list[Given]) -> Blame:
    """Both sides run the bad side's code. Only where that explains nothing is the other tried."""
    good, bad = given
    ends = read_ends(context, _at(context, request, bad), given)
    has_other_code = request.home is not None and good.commit not in (None, bad.commit)
    try:
        pair = reproduce(context, ends, narrowly)
    except NotReproduced:
        if has_other_code:
            older = read_ends(context, _at(context, request, good), given)
            if found := _by_older_code(context, older, ends, narrowly):
                return found
        raise
    found = _dependencies(context, ends, pair)
    if has_other_code and pair.left_out:
        older = read_ends(context, _at(context, request, good), given)
        old, new = older.trials(False)[0], ends.trials(False)[0]
        code = run_pair(context, [old, _with_dependencies_of(context.runs, old, new)], narrowly)
        if code.changed:
            found.notes.append(f"The project's own code breaks {some_of(code.changed)}.")
    return found


def _at(context: Context, request: Request, side: Given) -> Request:
    if request.home is None or side.commit is None:
        return request
    return read_request(context, *request.asked, commit=side.commit)


def _by_older_code(context: Context, older: Ends, newer: Ends, narrowly: bool) -> Blame | None:
    good, bad = newer.names
    with suppress(NotReproduced):
        found = _dependencies(context, older, reproduce(context, older, narrowly))
        found.notes.append(
            f"This was found with the code of {good}. The project's own code differs too: "
            f"that of {bad} does not pass with the dependencies of {good}."
        )
        return found
    for side in (1, 0):
        old, new = older.trials(False)[side], newer.trials(False)[side]
        held = _with_dependencies_of(context.runs, old, new)
        # The project's own files may pin a package that no lock file lists.
        if held != new and (pair := run_pair(context, [held, new], narrowly)).differs:
            return _dependencies(context, newer, pair)
        if (pair := run_pair(context, [old, held], narrowly)).differs:
            return _own_code(context.runs, pair, good, bad)
    return None


def _with_dependencies_of(runs: Runs, old: Trial, new: Trial) -> Trial:
    if not can_be_locked(runs, old) or not can_be_locked(runs, new):
        return new
    sides = side_of(runs, new), side_of(runs, old)
    own = {package.name for spec in new.specs for package in spec.local}
    changes = differences(*sides).items()
    moved = {library for library, change in changes if change.first and change.second} - own
    return mix(*sides, frozenset(moved)) if moved else new


def _own_code(runs: Runs, pair: Pair, good: str, bad: str) -> Blame:
    _confirm(runs, pair.trials[0], Verdict.PASS)
    note = (
        "The project's own code, and no dependency, makes the difference: with the same "
        f"dependencies, the code of {good} passes and that of {bad} fails. "
        "`git bisect` can find the commit."
    )
    return Blame(
        causes=[],
        compared=[],
        is_confirmed=True,
        runs=_confirm(runs, pair.trials[1], Verdict.BUG),
        signature=pair.trials[0].signature,
        reason=pair.results[1].reason,
        pins=[],
        notes=[note, *left_out_note(pair.left_out, "on both sides")],
        tests=pair.changed,
        is_own_code=True,
    )


def _dependencies(context: Context, ends: Ends, pair: Pair) -> Blame:
    runs, trials, results = context.runs, pair.trials, pair.results
    first, second = side_of(runs, trials[0]), side_of(runs, trials[1])
    notes = [*results[0].notes, *results[1].notes, *left_out_note(pair.left_out, "on both sides")]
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
    culprits = []
    counts = []
    for cause in causes.sets:
        trial = mixes.trial(frozenset([*cause, *causes.pulled_in]))
        count = _confirm(runs, trial, Verdict.BUG, _RUNS_BESIDE_A_BOUNDARY)
        culprits.append([find_release(context, mixes, library, cause) for library in cause])
        if not all(culprit.is_confirmed for culprit in culprits[-1]):
            count = _confirm(runs, trial, Verdict.BUG)
        counts.append(count)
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
        tests=pair.changed,
    )


def _confirm(runs: Runs, trial: Trial, verdict: Verdict, repeat: int | None = None) -> int:
    """Runs a trial until its verdict can be relied on, or `repeat` times. Returns how often."""
    result = run_or_fail(runs, [trial], repeat)[0] if repeat else confirmed(runs, trial)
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
