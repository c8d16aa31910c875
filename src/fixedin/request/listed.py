"""From what two listings say to what can be installed here, with a note for every change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from fixedin import names
from fixedin.lab.listings.listing import Listing
from fixedin.outside import host
from fixedin.outside.index import Published
from fixedin.running.context import Catalog, Context
from fixedin.storage.pythons import Python


@dataclass
class Installable:
    listing: Listing  # as it reads on this Python
    python: str  # X.Y, or X.Y.Z where the user or the file says so
    requires: dict[str, str] = field(default_factory=dict)  # by library
    releases: dict[str, Published] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)  # library: why


def installable(
    context: Context,
    listings: Sequence[Listing],
    named: set[str],
    python: str | None,
    allowed: str | None,
) -> list[Installable]:
    """`named` are the script's packages, `python` is the user's choice, `allowed` the script's."""
    catalog = context.catalog
    packages = {name for listing in listings for name in listing.wanted}
    packages |= {names.canonical(line.name) for listing in listings for line in listing.conditional}
    context.runs.each(catalog.project, sorted(packages))
    if not names.exact_python(allowed):
        allowed = names.all_of(allowed, *(listing.python_range for listing in listings))
    stated = [listing.python for listing in listings if listing.python]
    shared = python or (stated[0] if stated else _likeliest_python(catalog, listings, allowed))
    sides = []
    for listing in listings:
        chosen = python or listing.python or shared
        if not python and names.is_patch(chosen) and chosen not in catalog.python_patches():
            note = f"Python {chosen} cannot be installed; took its minor's last patch"
            listing = replace(listing, notes=[*listing.notes, note])
            chosen = names.minor_of(chosen)
        found = catalog.pythons(f"=={chosen}.*")
        side = _on_python(catalog, listing, named, chosen, found[0].version if found else chosen)
        for library, published in side.releases.items():
            if found and not published.can_be_installed(found[0].version):
                pin = side.requires.pop(library)
                side.dropped[library] = f"{pin} has no Linux wheel for Python {chosen}"
        side.listing.notes += [f"dropped: {why}" for why in side.dropped.values()]
        sides.append(side)
    return sides


def _on_python(
    catalog: Catalog, listing: Listing, named: set[str], python: str, in_full: str
) -> Installable:
    side = Installable(listing.on(in_full, host.architecture()), python)
    wanted, notes = side.listing.wanted, side.listing.notes
    for name in sorted(wanted, key=lambda name: (name not in named, name)):
        library, text = names.library(name), name + wanted[name]
        project, pin = catalog.project(name), names.pin_of(text)
        if library in side.requires:
            notes.append(f"dropped {name}: {side.requires[library]} is another build of it")
        elif project is None:
            side.dropped[library] = f"{name} is not on the index"
        elif pin is None:
            side.requires[library] = text
            notes.append(f"{text} is a range; taking the release of the listing's day")
        elif version := _nearest(pin, list(project)):
            side.requires[library] = f"{name}=={version}"
            side.releases[library] = project[version]
            if Version(version) != Version(pin):
                notes.append(f"substituted {name} {version} for {pin}")
        else:
            side.dropped[library] = f"{name} {pin} is not on the index"
    for library in side.requires:  # another build stands in for it
        side.dropped.pop(library, None)
    return side


def _nearest(pin: str, known: list[str]) -> str | None:
    """The release itself, else the same one without its local part (+cu117)."""
    return names.match_version(pin, known) or names.match_version(pin.partition("+")[0], known)


def _likeliest_python(catalog: Catalog, listings: Sequence[Listing], allowed: str | None) -> str:
    """The one that lacks the fewest wheels; of those, the newest that was out by the pins' day."""

    def likelihood(python: Python) -> tuple[int, bool, int]:
        releases: list[Published] = []
        for listing in listings:
            side = _on_python(catalog, listing, set(), python.minor, python.version)
            releases += side.releases.values()
        lacking = sum(not published.can_be_installed(python.version) for published in releases)
        days = [published.day.date().isoformat() for published in releases if published.day]
        was_out = not days or python.released <= max(days)
        minor = Version(python.version).minor
        return -lacking, was_out, minor if was_out else -minor

    likeliest = max(catalog.pythons(allowed) or catalog.pythons(), key=likelihood)
    return names.exact_python(allowed) or likeliest.minor
