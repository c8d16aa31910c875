"""From what two listings say to what can be installed here, with a note for every change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.lab.listings import Listing
from fixedin.outside.index import Published
from fixedin.running.context import Context


@dataclass(frozen=True)
class Installable:
    python: str  # X.Y
    requires: dict[str, str]  # by library
    dropped: dict[str, str]  # library: why


def installable(
    context: Context,
    listings: Sequence[Listing],
    named: set[str],
    python: str | None,
    allowed: str | None,
) -> list[Installable]:
    """`named` are the script's packages, and `allowed` its Pythons. Notes go to each listing."""
    context.runs.each(
        context.catalog.project, sorted({name for each in listings for name in each.wanted})
    )
    found = [_releases(context, listing, named) for listing in listings]
    shared = python or next((each.python for each in listings if each.python), None)
    shared = shared or _likeliest_python(
        context, allowed, [p for each in found for p in each[1].values()]
    )
    full = {each.minor: each.version for each in context.catalog.pythons()}
    sides = []
    for listing, (requires, releases, dropped) in zip(listings, found, strict=True):
        minor = python or listing.python or shared
        for library, published in releases.items():
            if minor in full and not published.fits(full[minor]):
                dropped[library] = f"{requires.pop(library)} has no Linux wheel for Python {minor}"
        listing.notes += [f"dropped: {why}" for why in dropped.values()]
        sides.append(Installable(minor, requires, dropped))
    return sides


def _releases(
    context: Context, listing: Listing, named: set[str]
) -> tuple[dict[str, str], dict[str, Published], dict[str, str]]:
    requires: dict[str, str] = {}
    releases, dropped = {}, {}
    for name in sorted(listing.wanted, key=lambda name: (name not in named, name)):
        library, text = names.library(name), name + listing.wanted[name]
        project, pin = context.catalog.project(name), names.pin_of(text)
        if library in requires:
            listing.notes.append(f"dropped {name}: {requires[library]} is another build of it")
        elif project is None:
            dropped[library] = f"{name} is not on the index"
        elif pin is None:
            requires[library] = text
            listing.notes.append(f"{text} is a range; taking the release of the listing's day")
        elif version := _nearest(pin, list(project)):
            requires[library], releases[library] = f"{name}=={version}", project[version]
            if Version(version) != Version(pin):
                listing.notes.append(f"substituted {name} {version} for {pin}")
        else:
            dropped[library] = f"{name} {pin} is not on the index"
    return requires, releases, {k: why for k, why in dropped.items() if k not in requires}


def _nearest(pin: str, known: list[str]) -> str | None:
    """The release itself, else the same one without its local part (+cu117)."""
    return names.match_version(pin, known) or names.match_version(pin.partition("+")[0], known)


def _likeliest_python(context: Context, allowed: str | None, releases: list[Published]) -> str:
    """The one with wheels for the most pins; of those, the newest that was out by their day."""
    days: list[datetime] = [each.day for each in releases if each.day]
    day = max(days).date().isoformat() if days else "9"

    def likelihood(version: str, released: str) -> tuple[int, bool, int]:
        out = released <= day
        minor = Version(version).minor
        return sum(each.fits(version) for each in releases), out, minor if out else -minor

    known = context.catalog.pythons()
    known = [each for each in known if each.version in SpecifierSet(allowed or "")] or known
    return max(known, key=lambda each: likelihood(each.version, each.released)).minor
