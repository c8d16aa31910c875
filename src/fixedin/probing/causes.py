"""From proposed brackets to boundaries that are confirmed, with what the runs showed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from fixedin import names
from fixedin.probing.axes.points import release_on
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.brackets import (
    Attribution,
    Bracket,
    each_alone,
    fewest_together,
    moves_towards,
    own_bracket,
)
from fixedin.probing.mixes import mix
from fixedin.probing.mover import Mover
from fixedin.probing.prober import Contrast, Probe
from fixedin.probing.symptoms import ANOTHER_FAILURE, Sighting
from fixedin.results.boundary import Boundary
from fixedin.text import listed, one_line, some_of


@dataclass(frozen=True)
class Cause:
    """A boundary, and the runs behind it."""

    boundary: Boundary
    bracket: Bracket


def find_causes(mover: Mover, passing: Probe, goes_up: bool) -> list[Cause]:
    """The releases between the failing environment and a passing one that make the difference."""
    target = moves_towards(mover, passing, goes_up)
    # Of several that each cure it: the first fix to come out, or the last break.
    alone = each_alone(mover, target)
    alone.sort(key=lambda bracket: _date_of(mover, bracket) or "", reverse=not goes_up)
    for bracket in alone:
        if cause := confirmed(mover, bracket, [other for other in alone if other is not bracket]):
            return _with_the_one_in_front(mover, cause)
    together = [] if alone else fewest_together(mover, target)
    causes = list(filter(None, (confirmed(mover, bracket) for bracket in together)))
    return _with_the_one_in_front(mover, causes[0]) if len(causes) == 1 else causes


def _with_the_one_in_front(mover: Mover, cause: Cause) -> list[Cause]:
    """Where a boundary fails in another way than the user saw, there may be two causes.

    On the way to it, the package may have pulled back another, which caused the user's failure.
    """
    bracket, prober = cause.bracket, mover.prober
    failing, passing = bracket.sides
    if failing.sighting not in ANOTHER_FAILURE:
        return [cause]
    alone = mix(mover.side, prober.side(passing.trial), frozenset([names.library(bracket.package)]))
    if prober.probe_one(alone).sighting is not Sighting.SAME:
        return [cause]  # the package alone ends the user's failure, so it only changed its words
    error = prober.criterion.cured_between(failing.result, passing.result).error_in(failing.result)
    behind = replace(cause, boundary=replace(cause.boundary, error=error))
    tolerant = mover.tolerating()
    target = moves_towards(tolerant, failing, bracket.goes_up)
    target.pop(bracket.package, None)
    for other in each_alone(tolerant, target):
        if other.package != bracket.package and (in_front := confirmed(tolerant, other)):
            boundary = replace(in_front.boundary, tests=cause.boundary.tests)
            return [replace(in_front, boundary=boundary), behind]
    return [behind]


def confirmed(mover: Mover, bracket: Bracket, others: Sequence[Bracket] = ()) -> Cause | None:
    """`others` are of packages that cure the failure too."""
    failing, passing = bracket.sides
    cured = mover.prober.criterion.cured_between(failing.result, passing.result)
    mover = mover.looking_for(cured.without(bracket.tests_of_the_moved))
    prober = mover.prober
    probes = {version: prober.again(probe) for version, probe in bracket.probes.items()}
    before, after = _in_order(bracket)
    contrast = prober.contrast(probes[bracket.failing], probes[bracket.passing])
    if contrast is None:
        prober.context.monitor.warn(
            f"{bracket.package} {before} and {after} did not differ every time, so that is no "
            "answer. Seed what is random, or try a quieter machine."
        )
        return None
    probes |= {bracket.failing: contrast.failing, bracket.passing: contrast.passing}
    bracket = replace(bracket, probes=probes)
    evidence = _evidence(mover, bracket, contrast)
    evidence += [f"{other.package} {other.passing} passed too, by itself." for other in others]
    start = next((one for one in probes.values() if one.sighting.fails_there), contrast.failing)
    boundary = Boundary(
        change="fixed" if bracket.goes_up else "regressed",
        package=bracket.package,
        before=before,
        after=after,
        untested=tuple(sorted(bracket.untested, key=Version)),
        runs=contrast.runs if bracket.goes_up else contrast.runs[::-1],
        difference=contrast.difference,
        tests=prober.criterion.deciding_tests,
        date=_date_of(mover, bracket),
        error=prober.criterion.error_in(start.result),
        evidence=tuple(evidence),
    )
    return Cause(boundary, bracket)


def where_it_starts(mover: Mover, cause: Cause) -> Cause:
    """The first releases to fail may do so at an earlier line, for a reason that has gone since."""
    bracket = cause.bracket
    hiding = [
        version for version, probe in bracket.probes.items() if probe.sighting is Sighting.HIDDEN
    ]
    is_hidden = bracket.failing in hiding and not bracket.shows_it_alone
    start = next((probe for probe in bracket.probes.values() if probe.sighting.fails_there), None)
    if not is_hidden or start is None or bracket.goes_up or cause.boundary.tests:
        return cause
    tolerant = mover.tolerating(frozenset([Sighting.HIDDEN]))
    nearer = own_bracket(tolerant, bracket.package, hiding[0], bracket.together, start)
    found = confirmed(tolerant, nearer) if nearer else None
    if found is None:
        return cause
    sentence = (
        f"The last release that gets past this line is {bracket.passing}. "
        "Those between fail earlier, and may hide this failure."
    )
    boundary = replace(found.boundary, evidence=(*found.boundary.evidence, sentence))
    return replace(found, boundary=boundary)


def _in_order(bracket: Bracket) -> tuple[str, str]:
    before, after = sorted([bracket.failing, bracket.passing], key=Version)
    if bracket.package == PYTHON and names.minor_of(before) != names.minor_of(after):
        return names.minor_of(before), names.minor_of(after)
    return before, after


def _date_of(mover: Mover, bracket: Bracket) -> str | None:
    after = _in_order(bracket)[1]
    if bracket.package == PYTHON and not names.is_patch(after):
        return mover.prober.context.catalog.pythons(f"=={after}.*")[0].released
    return release_on(mover.axis(bracket.package), after).date


def _evidence(mover: Mover, bracket: Bracket, contrast: Contrast) -> list[str]:
    sentences = []
    failing, passing = bracket.sides
    if contrast.difference:
        sentences.append(f"From {bracket.passing} to {bracket.failing}, {contrast.difference}.")
    alike = [
        version for version, probe in bracket.probes.items() if probe.sighting is Sighting.SAME
    ]
    if alike and failing.sighting is not Sighting.SAME:
        error = one_line(mover.prober.criterion.error_in(failing.result), 120)
        sentences.append(
            f"{bracket.failing} fails in another way ({error}); "
            f"the nearest release with this failure is {alike[-1]}."
        )
    if passing.sighting is not Sighting.PASSES:
        error = one_line(mover.prober.criterion.error_in(passing.result), 120)
        sentences.append(f"{bracket.passing} does not pass, but has another failure ({error}).")
    untested = sorted(bracket.untested, key=Version)
    tried = [version for version in untested if version in bracket.probes]
    ran = [version for version in tried if bracket.probes[version].result.verdict.observed]
    if ran:
        sentences.append(f"{listed(ran)} ran, but could not show whether this failure is there.")
    if not_run := [version for version in tried if version not in ran]:
        sentences.append(f"{listed(not_run)} could not be installed or run.")
    if unbuilt := [version for version in untested if version not in bracket.probes]:
        sentences.append(
            f"So fixedin did not build {listed(unbuilt)}, for which there is no wheel."
        )
    if bracket.together:
        others = some_of([f"{name} {version}" for name, version in bracket.together.items()])
        sentences.append(f"Both sides have {others}, without which it does not pass.")
    if passing.added:
        added = ", ".join(passing.added)
        sentences.append(f"{bracket.passing} needs {added}, and does not declare that.")
    if bracket.moved:
        sentences.append(_what_else_moves(bracket))
    axis = mover.axis(bracket.package)
    for version in _in_order(bracket):
        if release_on(axis, version).yanked:
            sentences.append(f"{version} is yanked, so only an exact pin installs it.")
    return sentences


def _what_else_moves(bracket: Bracket) -> str:
    changes = []
    for change in bracket.moved:
        was, now = change.first, change.second
        if not bracket.goes_up:
            was, now = now, was
        changes.append(f"{change.package} {was} -> {now}")
    moves = some_of(changes)
    if bracket.attribution is Attribution.INSEPARABLE:
        return f"It moves {moves} too, and they could not be run apart."
    if bracket.attribution is Attribution.ITS_REQUIREMENTS:
        return f"It does so through its requirements: {moves}."
    if bracket.tests_of_the_moved:
        tests = some_of(bracket.tests_of_the_moved)
        return f"{moves} moves with it, and changes the result of other tests: {tests}."
    return f"That release also moves {moves}, which is not the cause."
