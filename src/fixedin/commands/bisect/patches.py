"""From a boundary between two minors of Python to the patch release that made it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from fixedin import names
from fixedin.commands.bisect.search import Search
from fixedin.probing.axes.pythons import PythonAxis
from fixedin.results.bisection import Bisection


def down_to_patches(search: Search, found: Bisection) -> Bisection:
    """A minor whose first patch already has the change keeps its plain name."""
    axis = search.span.axis
    if not isinstance(axis, PythonAxis):
        return found
    minors = [boundary.after for boundary in found.boundaries if not names.is_patch(boundary.after)]
    notes = []
    if minors:
        finer = _in_patches(search, axis, found, minors)
        firsts = {f"{minor}.0" for minor in minors}
        afters = {boundary.after for boundary in finer.boundaries}
        inside = {names.minor_of(version) for version in afters - firsts}.intersection(minors)
        plain = (minor for minor in minors if minor not in inside and f"{minor}.0" in afters)
        notes = [f"The change is in Python {minor}.0 already." for minor in plain]
        if inside:
            found = (
                finer if len(inside) == len(minors) else _in_patches(search, axis, found, inside)
            )
    elif not found.boundaries and not all(names.is_patch(probe.version) for probe in found.probes):
        notes = ["Each minor ran at its last patch. To search one's patches: --range '==3.12.*'."]
    return replace(found, remarks=(*found.remarks, *notes))


def _in_patches(
    search: Search, axis: PythonAxis, found: Bisection, minors: Collection[str]
) -> Bisection:
    hints = [probe.version for probe in found.probes]
    chosen = set(search.span.versions)
    for minor in minors:
        patches = [release.version for release in axis.patches(minor)]
        hints += [patches[0], patches[-1]]
        chosen.update(patches)
        axis = axis.opened(minor)
    releases = tuple(release for release in axis.releases if release.version in chosen)
    span = replace(search.span, axis=axis, releases=releases, hints=tuple(hints))
    return replace(search, span=span).answer()
