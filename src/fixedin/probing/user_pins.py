"""The user's own pins and caps. A date does not move them, so they are not "today's releases"."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin import names
from fixedin.model import EnvSpec
from fixedin.probing.axes.points import newest_in
from fixedin.running.context import Catalog
from fixedin.text import some_of


def pins_below_newest(catalog: Catalog, spec: EnvSpec) -> list[str]:
    """Returns the requirements that keep a package from its newest release."""
    pins = []
    for wanted in map(names.parse, (*spec.requires, *spec.overrides, *spec.constraints)):
        has_ceiling = any(clause.operator not in (">=", ">") for clause in wanted.specifier)
        project = catalog.project(wanted.name, spec.index) if has_ceiling else None
        newest = newest_in([published.release for published in (project or {}).values()])
        if newest and not wanted.specifier.contains(newest):
            pins.append(f"{wanted.name}{wanted.specifier}")
    return list(dict.fromkeys(pins))


def how_to_lift(pins: Sequence[str]) -> str:
    package = names.name_of(pins[0])
    return (
        f"It ran with your pins, which keep newer releases out: {some_of(pins)}. "
        f"To lift a pin, name its package with no version, as in --with {package}."
    )
