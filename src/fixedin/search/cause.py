"""Whether a boundary follows the bisected package, or something that moved with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from fixedin.search.minimise import Among, Flips, smallest

Finding = Literal["alone", "follows", "needed", "companions", "entangled"]


def find_cause(package: str, differing: Sequence[str], flips: Flips) -> tuple[Finding, list[str]]:
    """Whether a boundary follows the package, and the libraries that it does follow."""
    rest = [name for name in differing if name != package]
    if not rest:
        return "alone", [package]
    (follows,) = flips([frozenset([package])])
    if follows:
        return "follows", [package]
    if follows is None:
        # The other way round: the earlier release in the later environment.
        (without_it,) = flips([frozenset(rest)])
        if without_it is False:
            return "needed", [package]
        if without_it:
            return "companions", smallest(Among(rest, flips))
    cause = smallest(Among(differing, flips))
    return ("entangled" if follows is None and package in cause else "companions"), cause
