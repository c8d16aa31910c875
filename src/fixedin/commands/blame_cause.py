"""The changes that make a good environment fail, confirmed from both sides."""

from __future__ import annotations

from dataclasses import dataclass, field

from fixedin.commands.comparing import Mixes
from fixedin.search.minimise import Among, smallest


@dataclass
class Causes:
    sets: list[list[str]] = field(default_factory=list)  # of libraries; each breaks it alone
    pulled_in: list[str] = field(default_factory=list)  # moved only because a cause requires it
    is_confirmed: bool = False  # whether the bad environment passes without them


def find_causes(mixes: Mixes) -> Causes:
    """Takes out one cause after another, until what is left of the bad side passes."""
    causes = Causes()
    remaining = list(mixes.differences)
    while True:
        found = smallest(Among(remaining, mixes.flips))
        pulled_in = [library for library in found if _is_pulled_in(mixes, library, found)]
        if len(pulled_in) == len(found):
            pulled_in = []
        causes.sets.append([library for library in found if library not in pulled_in])
        causes.pulled_in += pulled_in
        rest = [library for library in remaining if library not in causes.sets[-1]]
        remaining = _allowed_part(mixes, rest)
        # With nothing left it is the good environment, which passes.
        (still_fails,) = mixes.flips([frozenset(remaining)]) if remaining else [False]
        if not still_fails:
            causes.is_confirmed = still_fails is False
            return causes


def _is_pulled_in(mixes: Mixes, library: str, cause: list[str]) -> bool:
    others = frozenset(cause) - {library}
    if not others or mixes.is_allowed(others):
        return False
    return mixes.flips([frozenset([library])]) == [False]


def _allowed_part(mixes: Mixes, libraries: list[str]) -> list[str]:
    """As many of the changes as can be installed. One that needs the cause goes back with it."""
    if not libraries or mixes.is_allowed(frozenset(libraries)):
        return libraries
    taken: list[str] = []
    for library in [*libraries, *libraries]:  # twice, since one may need a later one
        if library not in taken and mixes.is_allowed(frozenset([*taken, library])):
            taken.append(library)
    return taken
