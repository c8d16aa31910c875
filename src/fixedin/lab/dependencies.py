"""A package's declared dependencies, as the plain requirements that a script's header has."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement

from fixedin import names
from fixedin.errors import BadInput

_MINORS = range(6, 20)


@dataclass(frozen=True)
class Package:
    name: str
    requires: tuple[str, ...]  # as in a wheel's metadata, where markers name the extras
    extras: tuple[str, ...]

    def requirements(self, extras: Collection[str], machine: str) -> list[Requirement]:
        chosen = {"", *map(names.canonical, extras)}
        found = for_linux(map(Requirement, self.requires), machine, chosen)
        own = [wanted for wanted in found if wanted.name == self.name]
        more = {names.canonical(extra) for wanted in own for extra in wanted.extras}
        if not more <= chosen:  # an extra such as `all` names others
            return self.requirements(chosen | more, machine)
        return [wanted for wanted in found if wanted.name != self.name]


def parsed(text: str, where: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise BadInput(f"{where}: '{text}' is not a requirement. Write e.g. 'numpy>=2'.") from None


def for_extra(wanted: Requirement, extra: str) -> str:
    marked = copy(wanted)
    own = f"({wanted.marker}) and " if wanted.marker else ""
    marked.marker = Marker(f'{own}extra == "{extra}"')
    return str(marked)


def for_linux(
    requirements: Iterable[Requirement], machine: str, extras: Collection[str] = ("",)
) -> list[Requirement]:
    """Those that can apply. A marker stays only where the Python decides."""
    found = []
    for original in requirements:
        minors = [
            minor
            for minor in _MINORS
            if any(names.applies(original, f"3.{minor}.99", machine, extra) for extra in extras)
        ]
        if minors:
            wanted = copy(original)
            wanted.name, wanted.marker = names.canonical(wanted.name), _marker_for(minors)
            found.append(wanted)
    return found


def merged(requires: Iterable[str]) -> tuple[str, ...]:
    """One requirement for each package and marker, with all of its extras and ranges."""
    by_package: dict[tuple[str, str], Requirement] = {}
    for wanted in map(Requirement, requires):
        first = by_package.setdefault((wanted.name, str(wanted.marker)), wanted)
        first.extras |= wanted.extras
        first.specifier &= wanted.specifier
    return tuple(sorted(map(str, by_package.values())))


def _marker_for(minors: list[int]) -> Marker | None:
    first, last = minors[0], minors[-1]
    clauses = [f"!= '3.{minor}'" for minor in range(first, last) if minor not in minors]
    clauses += [f">= '3.{first}'"] if first > _MINORS[0] else []
    clauses += [f"< '3.{last + 1}'"] if last < _MINORS[-1] else []
    return Marker(" and ".join(f"python_version {text}" for text in clauses)) if clauses else None
