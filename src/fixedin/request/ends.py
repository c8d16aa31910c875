"""The good and the bad environment of a blame, each from a file or a date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixedin import names
from fixedin.errors import BadInput, FixedinError, Unavailable
from fixedin.lab.dependencies import merged
from fixedin.lab.listings.listing import Listing
from fixedin.lab.questions import day_of
from fixedin.model import EnvSpec, Placed, Trial
from fixedin.outside import host
from fixedin.request.given import Given
from fixedin.request.listed import Installable, installable
from fixedin.request.request import Request
from fixedin.running.context import Context


@dataclass(frozen=True)
class Dated:
    as_of: str
    pythons: tuple[str, ...] = ()  # a specifier for each step


End = Installable | Dated


@dataclass(frozen=True)
class Ends:
    base: Trial
    good: End
    bad: End
    names: list[str]

    @property
    def listed(self) -> list[Installable]:
        return [end for end in (self.good, self.bad) if isinstance(end, Installable)]

    def trials(self, whole: bool) -> list[Trial]:
        """With `whole`, all that a file lists is installed, and not only what the script needs."""
        good, bad = self._trial(self.good, "good", whole), self._trial(self.bad, "bad", whole)
        if good.comparison is None:
            return [good, bad]
        return [replace(good, reference=good), replace(bad, reference=good)]

    def _trial(self, end: End, name: str, whole: bool) -> Trial:
        steps = list(self.base.steps)
        for number, placed in enumerate(steps):
            if not self._moves(placed):
                continue
            if isinstance(end, Dated):
                spec = replace(placed.spec, as_of=end.as_of, python=end.pythons[number])
                steps[number] = replace(
                    placed, spec=replace(spec, python_from_file=False), moved=True
                )
            else:
                steps[number] = _as_listed(placed, end, whole)
        label = f"{self.base.label} in the {name} environment"
        return replace(self.base, label=label, steps=tuple(steps))

    def _moves(self, placed: Placed) -> bool:
        """A file moves the step that fails, and any other whose packages are all listed."""
        if placed.step.hold or not self.listed:
            return not placed.step.hold
        own = set(map(names.library_of, placed.spec.requires))
        listed = {library for end in self.listed for library in end.requires}
        failing = self.base.fails_in or self.base.steps[-1].step.script
        return placed.step.script == failing or (bool(own) and listed >= own)


def read_ends(context: Context, request: Request, given: Sequence[Given]) -> Ends:
    listings = [end.listing for end in given if end.listing]
    if not listings and request.is_dated:
        raise BadInput(
            "--as-of: cannot be used when --good and --bad are both dates. Leave it out."
        )
    base = replace(replace(request, python=None).trial, reference=None)
    listed = _listed(context, request, base, listings) if listings else []
    if listed:
        pythons = [names.python_specifier(listed[0].python, "--python")] * len(base.steps)
    else:
        dates = sorted(end.as_of for end in given if end.as_of)  # "today" is last
        pythons = _pythons_as_of(context, request, base, dates[0])
    files = iter(listed)
    good, bad = (Dated(end.as_of, tuple(pythons)) if end.as_of else next(files) for end in given)
    return Ends(base, good, bad, [end.label for end in given])


def _pythons_as_of(context: Context, request: Request, base: Trial, when: str) -> list[str]:
    """Dates move packages only, so both sides get the Python that the earlier date leads to."""
    if request.python:
        return [request.python] * len(base.steps)
    steps = [
        placed if placed.step.hold else replace(placed, spec=replace(placed.spec, as_of=when))
        for placed in base.steps
    ]
    try:
        locks = context.runs.locks(replace(base, steps=tuple(steps)))
    except Unavailable as reason:
        raise FixedinError(f"Nothing can be installed as of {day_of(when)}: {reason}.") from None
    return [f"=={lock.python}" for lock in locks]


def _listed(
    context: Context, request: Request, base: Trial, listings: list[Listing]
) -> list[Installable]:
    wanted = (names.parse(text) for spec in base.specs for text in spec.requires)
    own = {package.name for spec in base.specs for package in spec.local}
    named = {requirement.name for requirement in wanted if not requirement.marker} - own
    python = names.python_named_by(request.python) if request.python else None
    sides = installable(context, listings, named, python, _pythons_of(base.steps[-1].spec))
    for held in map(names.parse, request.requires):
        for side in sides if held.specifier else ():  # a range in --with holds on both sides
            side.requires[names.library(held.name)] = f"{held.name}{held.specifier}"
            side.dropped.pop(names.library(held.name), None)
    _settle(context, sides, named)
    return sides


def _pythons_of(spec: EnvSpec) -> str | None:
    if names.exact_python(spec.python):
        return spec.python
    return names.all_of(spec.python, *(package.python for package in spec.local))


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
            context.monitor.warn(f"{listing.label}: {note}")
    for side in sides:
        for library in sorted(set(map(names.library, named)) & set(side.dropped)):
            raise FixedinError(
                f"{side.listing.label}: the script needs {library}, and "
                f"{side.dropped[library]}. "
                "Put a released version in the file, or choose another --python."
            )


def _as_listed(placed: Placed, side: Installable, whole: bool) -> Placed:
    python = names.in_full(side.python)
    applying = [
        text.partition(";")[0].strip()
        for text in placed.spec.requires
        if names.applies(names.parse(text), python, host.architecture())
    ]
    roots = {names.library_of(text): text for text in merged(applying)}
    pins = dict(side.requires)
    for library, text in side.requires.items():
        if library in roots and names.name_of(roots[library]) == names.name_of(text):
            # The file gives the version, and the script the extras.
            pins[library] = names.without_range(roots[library]) + str(names.parse(text).specifier)
        if library in roots or (whole and names.name_of(text) not in side.listing.only_constrained):
            roots[library] = pins[library]
    spec = replace(
        placed.spec,
        requires=tuple(sorted(roots.values())),
        python=names.python_specifier(side.python, side.listing.label),
        overrides=tuple(sorted(pins.values())),
        constraints=(),
        as_of=None if placed.spec.as_of == placed.step.uv.as_of else placed.spec.as_of,
        python_from_file=False,
    )
    return replace(placed, spec=spec, moved=True)
