"""Blame: the smallest set of version differences between two environments that flips a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.commands.blame_pins import Installable, installable
from fixedin.commands.comparing import flipping, run_or_fail, side_of
from fixedin.commands.request import Request
from fixedin.errors import FixedinError
from fixedin.lab.listings import Listing, read_listing
from fixedin.model import Placed, Trial
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.search.minimise import smallest
from fixedin.search.mixes import Difference, differences, mix
from fixedin.text import shown

_RUNS = 2  # of each end and of the answer: a flaky script would blame a package at random


@dataclass(frozen=True)
class Blame:
    cause: list[Difference]
    compared: list[Difference]
    unlisted: list[str]  # of the cause: versions that a file did not give, taken from its day
    signature: str | None
    reason: str
    notes: list[str]


def blame(context: Context, request: Request, good: Path, bad: Path) -> Blame:
    listings = [read_listing(good), read_listing(bad)]
    base = replace(request, python=None).trial
    named = {names.name_of(text) for placed in base.steps for text in placed.spec.requires}
    python = request.python and request.python.strip("=.*")
    sides = installable(context, listings, named, python, base.steps[-1].spec.python)
    notes = _settle(context, listings, sides, named)
    for whole in (False, True):
        trials = [_in(base, sides, number, whole) for number in (0, 1)]
        trials, results = _run_ends(context, trials)
        if [each.verdict for each in results] == [Verdict.PASS, Verdict.BUG]:
            break
        needed = {names.library(name) for each in results for name in each.versions}
        if whole or all(needed >= set(side.requires) for side in sides):
            raise FixedinError(_not_reproduced(listings, results))
        context.monitor.note(
            "what the script needs does not show it; installing all that is listed"
        )
    first, second = (side_of(context, trial) for trial in trials)
    differing = differences(first, second)
    if not differing:
        raise FixedinError("The verdicts differ, but no listed version does: nothing to blame.")
    cause = smallest(list(differing), flipping(context, first, second, Verdict.BUG, 1))
    if len(cause) < len(differing):
        (again,) = run_or_fail(context, [mix(first, second, frozenset(cause))], _RUNS)
        if again.verdict is not Verdict.BUG:
            raise FixedinError(f"The script is flaky ({again.reason}), so nothing can be blamed.")
    return Blame(
        cause=[differing[library] for library in cause],
        compared=list(differing.values()),
        unlisted=[
            differing[library].package
            for library in cause
            if library != "python"
            and None not in (differing[library].first, differing[library].second)
            and not all(names.pin_of(side.requires.get(library, library)) for side in sides)
        ],
        signature=trials[0].signature,
        reason=results[1].reason,
        notes=notes,
    )


def _settle(
    context: Context, listings: Sequence[Listing], sides: Sequence[Installable], named: set[str]
) -> list[str]:
    """Echoes what was understood, and holds still whatever one side cannot say."""
    notes = []
    for listing, side, other in zip(listings, sides, reversed(sides), strict=True):
        unknown = {*map(names.library, listing.unversioned), *side.dropped} - set(side.requires)
        for library in sorted(unknown & set(other.requires)):
            side.requires[library] = other.requires[library]
            listing.notes.append(f"substituted the other file's {other.requires[library]}")
        said = "" if listing.python == side.python else " (not from the file)"
        read = f"read {len(listing.wanted)} packages; Python {side.python}{said}"
        notes += [f"{shown(listing.path)}: {note}" for note in (read, *listing.notes)]
    for note in notes:
        context.monitor.note(note)
    for listing, side in zip(listings, sides, strict=True):
        for library in sorted(set(map(names.library, named)) & set(side.dropped)):
            raise FixedinError(
                f"{shown(listing.path)}: the script needs {library}, and {side.dropped[library]}. "
                "Put a released version in the file, or choose another --python."
            )
    return notes


def _in(base: Trial, sides: Sequence[Installable], number: int, whole: bool) -> Trial:
    """Moves the step that fails, and any other whose packages are all listed."""
    side, listed = sides[number], {library for each in sides for library in each.requires}
    failing = base.fails_in or base.steps[-1].step.script

    def moved(placed: Placed) -> Placed:
        own = {names.library_of(text): text for text in placed.spec.requires}
        if placed.step.script != failing and not (own and listed >= set(own)):
            return placed
        roots = own | {k: v for k, v in side.requires.items() if whole or k in own}
        spec = replace(
            placed.spec,
            requires=tuple(sorted(roots.values())),
            python=f"=={side.python}.*",
            overrides=tuple(sorted(side.requires.values())),
        )
        return replace(placed, spec=spec, moved=True)

    label = f"{base.label} in the {('good', 'bad')[number]} environment"
    return replace(base, label=label, steps=tuple(map(moved, base.steps)))


def _run_ends(context: Context, trials: list[Trial]) -> tuple[list[Trial], list[Result]]:
    """With no signature, the bad side's own failure becomes it: a mix may fail in other ways."""
    results = run_or_fail(context, trials, _RUNS)
    failures = results[1].failures
    if trials[1].signature or len(failures) != 1 or results[0].verdict is not Verdict.PASS:
        return trials, results
    context.monitor.note(f"no signature given; looking for: {failures[0].signature}")
    trials = [replace(trial, signature=failures[0].signature) for trial in trials]
    return trials, run_or_fail(context, trials, _RUNS)


def _not_reproduced(listings: Sequence[Listing], results: Sequence[Result]) -> str:
    lines = [
        f"  {shown(listing.path)}: {result.verdict}{f': {result.reason}' if result.reason else ''}"
        for listing, result in zip(listings, results, strict=True)
    ]
    swapped = [each.verdict for each in results] == [Verdict.BUG, Verdict.PASS]
    advice = "Swap --good and --bad." if swapped else "Check the signature, and what was dropped."
    heading = "Nothing can be blamed: the good environment must pass and the bad one show the bug."
    return "\n".join([heading, *lines, advice])
