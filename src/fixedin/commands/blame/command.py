"""`blame`: the smallest set of version differences that makes a good environment fail."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fixedin.commands.blame.answer import Blame
from fixedin.commands.blame.cause import steady
from fixedin.commands.blame.dependencies import blame_dependencies
from fixedin.commands.blame.reproduce import NotReproduced, reproduce
from fixedin.model import Trial
from fixedin.probing.failing_tests import left_out_note
from fixedin.probing.learning import Pair, tell_apart
from fixedin.probing.mixes import differences, mix
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep
from fixedin.request.ends import Ends, read_ends
from fixedin.request.given import Given, read_given
from fixedin.request.request import Request, check_repeat, read_request
from fixedin.running.context import Context
from fixedin.text import some_of


@dataclass(frozen=True)
class BlameOptions:
    good: str | Path
    bad: str | Path
    repeat: int = 1


def blame(context: Context, request: Request, wanted: BlameOptions, keep: Keep[Blame]) -> Blame:
    prober = Prober(context, check_repeat(wanted.repeat))
    given = [
        read_given(context, request, wanted.good, "--good"),
        read_given(context, request, wanted.bad, "--bad"),
    ]
    try:
        found = prober.until_settled(partial(_blame, prober, request, given, keep))
    except NotReproduced as problem:
        for note in (*problem.notes, *prober.lessons.notes):
            context.monitor.warn(note)
        raise
    return replace(found, notes=[*found.notes, *prober.lessons.notes])


def _blame(prober: Prober, request: Request, given: list[Given], keep: Keep[Blame]) -> Blame:
    """Both sides run the bad side's code. Only where that explains nothing is the other tried."""
    good, bad = given
    ends = _ends_at(prober.context, request, bad, given)
    has_other_code = request.home is not None and good.commit not in (None, bad.commit)
    try:
        pair = reproduce(prober, ends)
    except NotReproduced:
        if has_other_code:
            older = _ends_at(prober.context, request, good, given)
            if found := _by_older_code(prober, older, ends, keep):
                return found
        raise
    found = blame_dependencies(ends, pair, keep)
    if has_other_code and pair.left_out:
        old, _ = _ends_at(prober.context, request, good, given).trials(whole=False)
        new, _ = ends.trials(whole=False)
        if changed := tell_apart(prober, old, _with_dependencies_of(prober, old, new)).changed:
            return _noting(found, f"The project's own code breaks {some_of(changed)}.")
    return found


def _ends_at(context: Context, request: Request, code: Given, given: list[Given]) -> Ends:
    """The two environments, both with the project's code as it is on one side."""
    if request.home and code.commit:
        request = read_request(context, *request.asked, commit=code.commit)
    return read_ends(context, request, given)


def _noting(found: Blame, note: str) -> Blame:
    return replace(found, notes=[*found.notes, note])


def _by_older_code(prober: Prober, older: Ends, newer: Ends, keep: Keep[Blame]) -> Blame | None:
    good, bad = newer.names
    with suppress(NotReproduced):
        return _noting(
            blame_dependencies(older, reproduce(prober, older), keep),
            f"This was found with the code of {good}. The project's own code differs too: "
            f"that of {bad} does not pass with the dependencies of {good}.",
        )
    sides = zip(older.trials(whole=False), newer.trials(whole=False), strict=True)
    for old, new in reversed(list(sides)):
        held = _with_dependencies_of(prober, old, new)
        # The project's own files may pin a package that no lock file lists.
        if held != new and (pair := tell_apart(prober, held, new)).differs:
            return blame_dependencies(newer, pair, keep)
        if (pair := tell_apart(prober, old, held)).differs:
            return _own_code(pair, good, bad)
    return None


def _with_dependencies_of(prober: Prober, old: Trial, new: Trial) -> Trial:
    if not prober.can_install(old) or not prober.can_install(new):
        return new
    sides = prober.side(new), prober.side(old)
    own = {package.name for spec in new.specs for package in spec.local}
    changes = differences(*sides).items()
    moved = {library for library, change in changes if change.first and change.second} - own
    return mix(*sides, frozenset(moved)) if moved else new


def _own_code(pair: Pair, good: str, bad: str) -> Blame:
    steady(pair.prober, pair.good)
    note = (
        "The project's own code, and no dependency, makes the difference: with the same "
        f"dependencies, the code of {good} passes and that of {bad} fails. "
        "`git bisect` can find the commit."
    )
    return Blame(
        is_confirmed=True,
        runs_of_cause=steady(pair.prober, pair.bad).runs,
        signature=pair.bug.signature,
        reason=pair.bug.error,
        notes=[note, *left_out_note(pair.left_out, "on both sides")],
        tests=pair.changed,
        is_own_code=True,
    )
