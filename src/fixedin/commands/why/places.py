"""The environments in which a failure is looked for, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from fixedin import names
from fixedin.errors import Unavailable
from fixedin.lab.listings.active import active_environment
from fixedin.lab.listings.reading import read_any_listing
from fixedin.lab.projects.project import LOCK_FILES
from fixedin.lab.questions import as_of, day_of
from fixedin.model import TODAY, Trial
from fixedin.probing.moves import only_moving, spec_of, with_spec
from fixedin.probing.user_pins import how_to_lift, pins_below_newest
from fixedin.request.ends import read_ends
from fixedin.request.given import Given
from fixedin.request.listed import Installable
from fixedin.request.request import Request
from fixedin.running.context import Context

TODAYS_RELEASES = "with today's releases"
_YEARS_BACK = (1, 2, 3, 4, 6)


@dataclass(frozen=True)
class Place:
    words: str
    trial: Trial
    listed: Installable | None = None  # all that the user has there
    note: str | None = None  # for when it does not fail there

    def with_added(self, added: Sequence[str]) -> Place:
        return replace(self, words=f"{self.words}, and {', '.join(added)} added") if added else self


def places(context: Context, request: Request, bad: Given | None) -> Iterator[Place]:
    if bad and bad.listing:
        yield from _as_listed(context, request, bad)
        return
    trial = movable(request.trial)
    spec = spec_of(trial)
    if when := (bad and bad.as_of) or spec.as_of:
        yield from _as_of(context, trial, when)
        return
    pinned = [*request.requires, *(() if request.home else (*spec.requires, *spec.overrides))]
    if any(map(names.is_pinned, pinned)) or request.asked[1].requirements:
        yield Place("with your pins", _labelled(trial, "with your pins"))
        yield from _as_of(context, trial, TODAY)
        return
    for given in _of_the_user(request, trial):
        yield from _as_listed(context, request, given)
    yield from _as_of(context, trial, TODAY)
    # Only a known failure is looked for in the past: an old release fails in many ways.
    if trial.signature or trial.bad_output:
        for when in past_years(_YEARS_BACK):
            yield from _as_of(context, trial, when)


def past_years(years: Sequence[int]) -> list[str]:
    today = datetime.now(UTC).date()
    days = [today - timedelta(days=365 * count) for count in years]
    return [as_of(day.replace(day=1), "") for day in days]


def movable(trial: Trial) -> Trial:
    free = [number for number, placed in enumerate(trial.steps) if not placed.step.hold]
    failing = [number for number in free if trial.steps[number].step.script == trial.fails_in]
    return only_moving(replace(trial, reference=None), (failing or free)[-1])


def _labelled(trial: Trial, words: str) -> Trial:
    return replace(trial, label=words)


def _as_of(context: Context, trial: Trial, when: str) -> Iterator[Place]:
    """An old pin was mostly met on a Python of its own day, so that comes before the date's."""
    words = TODAYS_RELEASES if when == TODAY else f"as of {day_of(when)}"
    spec = replace(spec_of(trial), as_of=when)
    note = None
    if when == TODAY and (pins := pins_below_newest(context.catalog, spec)):
        words, note = "with your pins, and today's releases of the rest", how_to_lift(pins)
    if spec.python is None and (python := _python_of_the_pins(context, trial)):
        on_it = f"{words}, on Python {python}"
        yield Place(
            on_it, with_spec(trial, replace(spec, python=f"=={python}.*"), on_it), note=note
        )
    yield Place(words, with_spec(trial, spec, words), note=note)


def _python_of_the_pins(context: Context, trial: Trial) -> str | None:
    spec = spec_of(trial)
    if not any(map(names.is_pinned, spec.requires)):
        return None
    try:
        return context.catalog.lock(replace(spec, as_of=None)).minor
    except Unavailable:
        return None


def _of_the_user(request: Request, trial: Trial) -> Iterator[Given]:
    """The active environment, if it has what the script needs; then the project's lock file."""
    spec = spec_of(trial)
    own = {package.name for package in spec.local}
    needed = [names.parse(text) for text in spec.requires if names.name_of(text) not in own]
    active = active_environment()
    if active and all(
        wanted.marker or names.library(wanted.name) in map(names.library, active.wanted)
        for wanted in needed
    ):
        yield Given(active.label, active)
    paths = [request.home.root / name for name in LOCK_FILES] if request.home else []
    for path in [path for path in paths if path.is_file()][:1]:
        listing = read_any_listing(path)
        if listing.has_pins:
            yield Given(listing.label, listing)


def _as_listed(context: Context, request: Request, given: Given) -> Iterator[Place]:
    ends = read_ends(context, request, [given, given])
    for whole, words in ((False, f"as in {given.label}"), (True, f"with all of {given.label}")):
        _, trial = ends.trials(whole)
        yield Place(words, _labelled(movable(trial), words), ends.listed[-1])
