"""Two environments with different verdicts: how they differ, and mixes of the two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixedin import names
from fixedin.model import Lock, Placed, Trial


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


def _versions(lock: Lock) -> dict[str, tuple[str, str]]:
    packages = {names.library(each.name): (each.name, each.version) for each in lock.packages}
    return {"python": ("python", lock.minor)} | packages


def _asked(placed: Placed) -> set[str]:
    return set(map(names.library_of, placed.spec.requires))


def _bracketed(extras: set[str]) -> str:
    return f"[{','.join(sorted(extras))}]" if extras else ""
