"""Two environments with different verdicts: how they differ, and mixes of the two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from fixedin import names
from fixedin.locked import Lock
from fixedin.model import TODAY, Placed, Trial


@dataclass(frozen=True)
class Side:
    trial: Trial
    locks: Sequence[Lock]


@dataclass(frozen=True)
class Difference:
    package: str
    first: str | None
    second: str | None


@dataclass(frozen=True)
class _Installed:
    name: str
    version: str


def differences(first: Side, second: Side) -> dict[str, Difference]:
    """By library. A dependency that only one side pulls in is not listed: it follows its parent."""
    found = {}
    for number, (one, other) in enumerate(zip(first.locks, second.locks, strict=True)):
        ours, theirs = _installed(one), _installed(other)
        named_by_one = _named(first.trial.steps[number]) ^ _named(second.trial.steps[number])
        for library in sorted({*ours, *theirs}):
            was, now = ours.get(library), theirs.get(library)
            if was == now or not ((was and now) or library in named_by_one):
                continue
            if library == "python" and one.minor != other.minor:
                found[library] = Difference(library, one.minor, other.minor)
                continue
            found[library] = Difference(
                package=(ours | theirs)[library].name,
                first=was.version if was else None,
                second=now.version if now else None,
            )
    return found


def mix(first: Side, second: Side, taken: frozenset[str], forced: bool = True) -> Trial:
    """The first side's trial with the `taken` libraries at the second side's versions.

    Unless `forced`, a mix that some package's metadata forbids cannot be locked.
    """
    steps = []
    for number, placed in enumerate(first.trial.steps):
        ours, theirs = _installed(first.locks[number]), _installed(second.locks[number])
        changed = {library for library in taken if ours.get(library) != theirs.get(library)}
        if not changed:
            steps.append(placed)
            continue
        versions = theirs | ours
        for library in changed & theirs.keys():
            versions[library] = theirs[library]
        other = second.trial.steps[number]
        roots = (_named(placed) - changed) | (_named(other) & changed)
        roots |= _named(placed) & _named(other)
        python_of = other if "python" in changed else placed
        steps.append(_pinned(placed, roots, versions, python_of.spec.python, forced))
    label = f"{first.trial.label} with the other {', '.join(sorted(taken))}"
    return replace(first.trial, label=label, steps=tuple(steps))


def unforced(side: Side) -> Trial:
    """The side's own versions, which can be locked only if the metadata allows them together."""
    steps = []
    for placed, lock in zip(side.trial.steps, side.locks, strict=True):
        if placed.spec.overrides:
            placed = _pinned(placed, _named(placed), _installed(lock), placed.spec.python, False)
        steps.append(placed)
    return replace(side.trial, steps=tuple(steps))


def loosened(trial: Trial, free: Mapping[str, Difference]) -> Trial:
    """A mix whose `free` libraries stay if they can, and else move towards the other side."""
    ranges = {}
    for library, change in free.items():
        if library != "python" and change.first and change.second:
            low, high = sorted(
                Version(Version(one).public) for one in (change.first, change.second)
            )
            ranges[library] = f"{change.package}>={low},<={high}"

    def freed(text: str) -> str:
        return names.unpinned(text) if names.library_of(text) in ranges else text

    steps = []
    for placed in trial.steps:
        spec = placed.spec
        if placed.moved:
            pins = [text for text in spec.constraints if names.library_of(text) in ranges]
            spec = replace(
                spec,
                requires=tuple(map(freed, spec.requires)),
                constraints=tuple(
                    ranges.get(names.library_of(text), text) for text in spec.constraints
                ),
                preferred=tuple((names.name_of(text), names.pin_of(text) or "") for text in pins),
                as_of=TODAY,
            )
        steps.append(replace(placed, spec=spec))
    return replace(trial, steps=tuple(steps))


def _pinned(
    placed: Placed,
    roots: set[str],
    versions: dict[str, _Installed],
    asked_python: str | None,
    forced: bool,
) -> Placed:
    extras = {names.library_of(text): names.parse(text).extras for text in placed.spec.requires}
    pins = {}
    for library, installed in versions.items():
        if library != "python":
            wanted = ",".join(sorted(extras.get(library, ())))
            name = f"{installed.name}[{wanted}]" if wanted else installed.name
            pins[library] = f"{name}=={installed.version}"
    # A root whose marker is false on this Python stays out, whoever else may have it.
    markers = {names.library_of(text): names.parse(text).marker for text in placed.spec.requires}
    libraries = [names.library_of(text) for text in placed.spec.requires]
    marked = {
        library: f"{pins[library]}; {marker}"
        for library, marker in markers.items()
        if marker and library in pins and libraries.count(library) == 1
    }
    every_pin = tuple(sorted(pins.values()))
    is_exact = names.exact_python(asked_python) is not None
    spec = replace(
        placed.spec,
        requires=tuple(sorted((pins | marked)[library] for library in roots if library in pins)),
        python=asked_python if is_exact else f"=={names.minor_of(versions['python'].version)}.*",
        overrides=every_pin if forced else (),
        constraints=() if forced else every_pin,
        as_of=None,
        origins=(),
    )
    return replace(placed, spec=spec, moved=True)


def _installed(lock: Lock) -> dict[str, _Installed]:
    found = {"python": _Installed("python", lock.python)}
    for package in lock.packages:
        found[names.library(package.name)] = _Installed(package.name, package.version)
    return found


def _named(placed: Placed) -> set[str]:
    return set(map(names.library_of, placed.spec.requires))
