"""What a verdict really follows: the smallest set of differences that flips it.

Between two environments with different verdicts, a *mix* is the first with some of the second's
versions. `Flips` runs mixes: True if the verdict became the second's, False if it stayed, and
None if the mix would not install or failed in another way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Literal

from fixedin.core import names
from fixedin.model import Lock, Placed, Trial

Flips = Callable[[Sequence[frozenset[str]]], Sequence[bool | None]]
Finding = Literal["alone", "follows", "needed", "companions", "entangled"]

_MAX_EXHAUSTIVE = 200  # mixes spent on proving that no smaller set flips the verdict


@dataclass(frozen=True)
class Side:
    trial: Trial
    locks: Sequence[Lock]


@dataclass(frozen=True)
class Difference:
    package: str
    first: str | None
    second: str | None


def differences(first: Side, second: Side) -> dict[str, Difference]:
    """By library. A dependency that only one side pulls in is not listed: it follows its parent."""
    found = {}
    for number, (one, other) in enumerate(zip(first.locks, second.locks, strict=True)):
        ours, theirs = _versions(one), _versions(other)
        asked = _asked(first.trial.steps[number]) ^ _asked(second.trial.steps[number])
        for library in sorted({*ours, *theirs}):
            a, b = ours.get(library), theirs.get(library)
            if a != b and ((a and b) or library in asked):
                name = (b or a or (library,))[0]
                found[library] = Difference(name, a[1] if a else None, b[1] if b else None)
    return found


def mix(first: Side, second: Side, taken: frozenset[str]) -> Trial:
    """The first side's trial with the `taken` libraries at the second side's versions."""
    steps = []
    for number, placed in enumerate(first.trial.steps):
        ours, theirs = _versions(first.locks[number]), _versions(second.locks[number])
        changed = {each for each in taken if ours.get(each) != theirs.get(each)}
        if not changed:
            steps.append(placed)
            continue
        versions = theirs | ours | {each: theirs[each] for each in changed if each in theirs}
        other = second.trial.steps[number]
        roots = (
            (_asked(placed) - changed) | (_asked(other) & changed) | _asked(placed) & _asked(other)
        )
        extras = {names.library_of(text): names.parse(text).extras for text in placed.spec.requires}
        python = versions.pop("python")[1]
        pins = {
            library: f"{name}{_bracketed(extras.get(library, set()))}=={version}"
            for library, (name, version) in versions.items()
        }
        # As overrides, the versions hold even where a package's metadata would forbid the mix.
        spec = replace(
            placed.spec,
            requires=tuple(sorted(pins[each] for each in roots if each in pins)),
            python=f"=={python}.*",
            overrides=tuple(sorted(pins.values())),
            origins=(),
        )
        steps.append(replace(placed, spec=spec, moved=True))
    label = f"{first.trial.label} with the other {', '.join(sorted(taken))}"
    return replace(first.trial, label=label, steps=tuple(steps))


def control(package: str, differing: Sequence[str], flips: Flips) -> tuple[Finding, list[str]]:
    """Whether a boundary follows the package, and the libraries that it does follow."""
    rest = [each for each in differing if each != package]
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
            return "companions", smallest(rest, flips)
    cause = smallest(differing, flips)
    return ("entangled" if follows is None and package in cause else "companions"), cause


def smallest(differing: Sequence[str], flips: Flips) -> list[str]:
    """A set that flips the verdict, from which nothing can be left out. All of them is known to."""
    found = _minimised(list(differing), flips)
    spent = 0
    for size in range(1, len(found)):
        spent += comb(len(differing), size)
        if spent > _MAX_EXHAUSTIVE:
            break
        if smaller := _first_flipping([list(c) for c in combinations(differing, size)], flips):
            return smaller
    return found


def _minimised(current: list[str], flips: Flips) -> list[str]:
    """Delta debugging: try each part, then all but each part, then smaller parts."""
    pieces = 2
    while len(current) > 1:
        size = len(current)
        parts = [current[n * size // pieces : (n + 1) * size // pieces] for n in range(pieces)]
        others = [[each for each in current if each not in part] for part in parts]
        if found := _first_flipping(parts, flips):
            current, pieces = found, 2
        elif pieces > 2 and (found := _first_flipping(others, flips)):
            current, pieces = found, pieces - 1
        elif pieces < size:
            pieces = min(size, pieces * 2)
        else:
            break
    return current


def _first_flipping(candidates: list[list[str]], flips: Flips) -> list[str] | None:
    answers = flips([frozenset(each) for each in candidates])
    return next((each for each, yes in zip(candidates, answers, strict=True) if yes), None)


def _versions(lock: Lock) -> dict[str, tuple[str, str]]:
    packages = {names.library(each.name): (each.name, each.version) for each in lock.packages}
    return {"python": ("python", lock.minor)} | packages


def _asked(placed: Placed) -> set[str]:
    return set(map(names.library_of, placed.spec.requires))


def _bracketed(extras: set[str]) -> str:
    return f"[{','.join(sorted(extras))}]" if extras else ""
