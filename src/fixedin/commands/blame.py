"""`blame`: the smallest set of version differences that makes a good environment fail."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.commands.blame_cause import Causes, find_causes
from fixedin.commands.blame_pins import Installable, installable
from fixedin.commands.comparing import Mixes, can_be_locked, run_or_fail, side_of
from fixedin.commands.request import Request
from fixedin.errors import FixedinError
from fixedin.lab.listings import read_listing
from fixedin.model import Placed, Trial
from fixedin.outcomes import Excuse, Result, Verdict
from fixedin.running.context import Context, Runs
from fixedin.search.confirming import next_run_count, runs_so_far
from fixedin.search.mixes import Difference, unforced
from fixedin.text import shown

_FIRST_RUNS = 2  # of each end: a flaky script would blame a package at random


@dataclass(frozen=True)
class Blame:
    causes: list[list[Difference]]  # each set makes the good environment fail
    compared: list[Difference]
    is_confirmed: bool  # the bad environment passes with the causes put back
    runs: int  # of the good environment with a cause in it
    signature: str | None
    reason: str
    notes: list[str]

    @property
    def cause(self) -> list[Difference]:
        return [difference for cause in self.causes for difference in cause]


def blame(context: Context, request: Request, good: Path, bad: Path) -> Blame:
    runs = context.runs
    base = replace(request, python=None).trial
    named = {names.name_of(text) for placed in base.steps for text in placed.spec.requires}
    python = request.python.strip("=.*") if request.python else None
    listings = [read_listing(good), read_listing(bad)]
    sides = installable(context, listings, named, python, base.steps[-1].spec.python)
    _settle(context, sides, named)
    trials, results = _reproduce(context, base, sides)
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
        raise FixedinError("The verdicts differ, but no listed version does: nothing to blame.")
    _confirm(runs, trials[0], Verdict.PASS)
    causes = find_causes(mixes)
    counts = [
        _confirm(runs, mixes.trial(frozenset([*cause, *causes.pulled_in])), Verdict.BUG)
        for cause in causes.sets
    ]
    return Blame(
        causes=[[mixes.differences[library] for library in cause] for cause in causes.sets],
        compared=list(mixes.differences.values()),
        is_confirmed=causes.is_confirmed,
        runs=min(counts),
        signature=trials[0].signature,
        reason=results[1].reason,
        notes=list(dict.fromkeys([*notes, *_cause_notes(causes, mixes, sides)])),
    )


def _settle(context: Context, sides: Sequence[Installable], named: set[str]) -> None:
    """Says what was understood, and holds still whatever one side cannot say."""
    for side, other in zip(sides, reversed(sides), strict=True):
        listing = side.listing
        unknown = {*map(names.library, listing.unversioned), *side.dropped} - set(side.requires)
        for library in sorted(unknown & set(other.requires)):
            side.requires[library] = other.requires[library]
            listing.notes.append(f"substituted the other file's {other.requires[library]}")
        said = "" if listing.python == side.python else " (not from the file)"
        read = f"read {len(listing.wanted)} packages; Python {side.python}{said}"
        for note in (read, *listing.notes):
            context.monitor.warn(f"{shown(listing.path)}: {note}")
    for side in sides:
        for library in sorted(set(map(names.library, named)) & set(side.dropped)):
            raise FixedinError(
                f"{shown(side.listing.path)}: the script needs {library}, and "
                f"{side.dropped[library]}. "
                "Put a released version in the file, or choose another --python."
            )


def _reproduce(
    context: Context, base: Trial, sides: Sequence[Installable]
) -> tuple[list[Trial], list[Result]]:
    """Runs both ends: with what the script needs, and failing that with all that is listed."""
    for whole in (False, True):
        trials, results = _run_ends(context, [_in(base, sides, end, whole) for end in (0, 1)])
        if [result.verdict for result in results] == [Verdict.PASS, Verdict.BUG]:
            return trials, results
        needed = {names.library(name) for result in results for name in result.versions}
        if whole or all(needed >= set(side.requires) for side in sides):
            break
        context.monitor.note(
            "what the script needs does not show it; installing all that is listed"
        )
    for note in (*results[0].notes, *results[1].notes):
        context.monitor.warn(note)
    raise FixedinError(_not_reproduced(sides, results))


def _in(base: Trial, sides: Sequence[Installable], end: int, whole: bool) -> Trial:
    """Moves the step that fails, and any other whose packages are all listed."""
    side = sides[end]
    listed = {*sides[0].requires, *sides[1].requires}
    failing = base.fails_in or base.steps[-1].step.script

    def moved(placed: Placed) -> Placed:
        own = {names.library_of(text): text for text in placed.spec.requires}
        is_covered = bool(own) and listed >= set(own)
        if placed.step.hold or not (placed.step.script == failing or is_covered):
            return placed
        roots = dict(own)
        for library, text in side.requires.items():
            if whole or library in own:
                roots[library] = text
        spec = replace(
            placed.spec,
            requires=tuple(sorted(roots.values())),
            python=names.python_specifier(side.python, shown(side.listing.path)),
            overrides=tuple(sorted(side.requires.values())),
            constraints=(),
            as_of=None,
            python_from_file=False,
        )
        return replace(placed, spec=spec, moved=True)

    label = f"{base.label} in the {('good', 'bad')[end]} environment"
    return replace(base, label=label, steps=tuple(map(moved, base.steps)))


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
    count: int | None = 1
    while count:
        (result,) = run_or_fail(runs, [trial], count)
        if result.verdict is not verdict:
            raise FixedinError(f"The script is flaky ({result.reason}), so nothing can be blamed.")
        count = next_run_count(result, repeat=1, saw_flaky=False)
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


def _not_reproduced(sides: Sequence[Installable], results: Sequence[Result]) -> str:
    lines = ["Nothing can be blamed: the good environment must pass and the bad one show the bug."]
    for side, result in zip(sides, results, strict=True):
        reason = f": {result.reason}" if result.reason else ""
        lines.append(f"  {shown(side.listing.path)}: {result.verdict}{reason}")
    if [result.verdict for result in results] == [Verdict.BUG, Verdict.PASS]:
        lines.append("Swap --good and --bad.")
    else:
        lines.append("Check the signature, and what was dropped.")
    return "\n".join(lines)
