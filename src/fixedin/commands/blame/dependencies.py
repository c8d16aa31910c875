"""The changes of version that make a good environment fail, each with its release, and the pins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from fixedin import names
from fixedin.commands.blame.answer import Blame
from fixedin.commands.blame.cause import GuiltyChanges, guilty_changes, steady
from fixedin.errors import FixedinError
from fixedin.model import Trial
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.bounds import Bounds
from fixedin.probing.failing_tests import left_out_note
from fixedin.probing.learning import Pair, tell_apart
from fixedin.probing.mixes import unforced
from fixedin.probing.mixing import Mixes
from fixedin.probing.mover import Mover
from fixedin.probing.prober import Probe
from fixedin.probing.remedies import Proposal, Refusal, find_remedy, requirements_of
from fixedin.probing.stopping import Keep
from fixedin.probing.symptoms import Sighting
from fixedin.request.ends import Ends
from fixedin.request.listed import Installable


def blame_dependencies(ends: Ends, pair: Pair, keep: Keep[Blame]) -> Blame:
    """Puts one cause after another back, until the bad environment passes."""
    prober, good = pair.prober, pair.good.trial
    # Where a listing itself breaks the packages' requirements, every mix would too.
    sides = (prober.side(probe.trial) for probe in (pair.good, pair.bad))
    forced = not all(prober.can_install(unforced(side)) for side in sides)
    found = _compared(pair, forced)
    keep(found)
    rest = pair
    while rest.differs:
        mixes = Mixes(rest.prober, good, rest.bad.trial, has_bug=True, forced=forced, pulls=True)
        guilty = guilty_changes(mixes, pair)
        if _is_named(guilty, found):
            break
        found = _with_cause(found, guilty, mixes)
        keep(found)
        for boundary in guilty.breaks:
            prober.context.monitor.found(f"broke in {boundary.package} {boundary.after}")
        rest = tell_apart(prober, good, _put_back(rest, guilty, forced), pair.changed)
        if not pair.changed and prober.again(rest.bad).sighting is Sighting.HIDDEN:
            break  # the bad environment got past that line, so this failure is not the user's
    found = _with_the_rest_of_the_tests(found, pair, forced)
    passing = prober.again(rest.bad)
    found = replace(found, is_confirmed=passing.sighting is Sighting.PASSES)
    found = replace(found, notes=[*found.notes, *_notes(found, ends)])
    keep(found)
    listed = ends.bad if isinstance(ends.bad, Installable) else None
    return _with_pins(found, pair, passing, Bounds.of(pair.bad, listed))


def _with_the_rest_of_the_tests(found: Blame, pair: Pair, forced: bool) -> Blame:
    """Putting one cause back may pull another back with it, whose tests then have no cause."""
    explained = {test for boundary in found.breaks for test in boundary.tests}
    tests = [test for test in pair.changed if test not in explained]
    if not explained or not tests:
        return found
    good, bad = pair.good.trial, pair.bad.trial
    rest = tell_apart(pair.prober, good, bad, tests)
    if not rest.differs:
        return found
    mixes = Mixes(rest.prober, good, bad, has_bug=True, forced=forced, pulls=True)
    guilty = guilty_changes(mixes, replace(rest, changed=tests))
    return found if _is_named(guilty, found) else _with_cause(found, guilty, mixes)


def _is_named(guilty: GuiltyChanges, found: Blame) -> bool:
    named = {names.library(change.package) for change in found.cause}
    return named.issuperset(guilty.libraries)


def _compared(pair: Pair, forced: bool) -> Blame:
    mixes = Mixes(pair.prober, pair.good.trial, pair.bad.trial, has_bug=True)
    if not mixes.differences:
        for probe in (pair.good, pair.bad):
            steady(pair.prober, probe)
        raise FixedinError("The verdicts differ, but no version does: nothing to blame.")
    notes = [*pair.good.result.notes, *pair.bad.result.notes]
    notes += left_out_note(pair.left_out, "on both sides")
    if forced:
        notes.append(
            "A listed environment breaks its packages' own requirements, so mixes that break "
            "them were run too."
        )
    return Blame(
        compared=list(mixes.differences.values()),
        signature=pair.bug.signature,
        reason=pair.bug.error,
        notes=notes,
        tests=pair.changed,
    )


def _with_cause(found: Blame, guilty: GuiltyChanges, mixes: Mixes) -> Blame:
    # Putting an earlier cause back may have moved a package from where the bad side has it.
    changes = mixes.differences | {names.library(one.package): one for one in found.compared}
    return replace(
        found,
        causes=[*found.causes, [changes[library] for library in guilty.libraries]],
        releases={**found.releases, **guilty.releases},
        breaks=[*found.breaks, *guilty.breaks],
        reason=found.reason if found.causes else guilty.error,
        runs_of_cause=min(guilty.runs, found.runs_of_cause or guilty.runs),
        pulled=[*found.pulled, *(changes[library].package for library in guilty.pulled)],
    )


def _put_back(rest: Pair, guilty: GuiltyChanges, forced: bool) -> Trial:
    """As little as cures it, since going further back could take another cause along."""
    for package, cause in guilty.releases.items():
        return Mover(rest.prober, rest.bad).trial({package: cause.bracket.passing})
    back = Mixes(
        rest.prober, rest.bad.trial, rest.good.trial, has_bug=False, forced=forced, pulls=True
    )
    return back.trial(frozenset(guilty.libraries))


def _with_pins(found: Blame, pair: Pair, passing: Probe, bounds: Bounds) -> Blame:
    """One member of each cause is enough."""
    wanted = {}
    for cause in found.causes:
        movable = [change for change in cause if change.first and change.package != PYTHON]
        if not movable or not passing.result.verdict.observed:
            return found
        package = movable[0].package
        wanted[package] = f"{package}=={movable[0].first}"
        if package in found.releases:
            wanted |= requirements_of([found.releases[package].bracket])
    tests = pair.prober.criterion.deciding_tests
    remedy = find_remedy(pair.bug, Proposal(wanted, passing, tests), bounds)
    if isinstance(remedy, Refusal):
        return replace(found, notes=[*found.notes, str(remedy)])
    return replace(found, remedy=remedy)


def _notes(found: Blame, ends: Ends) -> Iterator[str]:
    guilty = {change.package for change in found.cause}
    for package in dict.fromkeys(found.pulled):
        if package not in guilty:
            yield f"{package} moves too, and is not the cause."
    for change in found.cause:
        library = names.library(change.package)
        is_listed = all(names.pin_of(side.requires.get(library, library)) for side in ends.listed)
        if library != PYTHON and change.first and change.second and not is_listed:
            yield f"A file gives no exact {change.package}, so its version is assumed."
    for boundary in found.breaks:
        yield from (f"In {boundary.package}: {sentence}" for sentence in boundary.evidence)
    if not found.is_confirmed:
        yield "With that change undone, the bad environment fails in another way."
