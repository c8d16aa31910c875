"""Ways to move a failing environment: to another date, or by a few packages alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from fixedin import names
from fixedin.lab.dependencies import merged
from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec, Trial
from fixedin.probing.mixes import Side


def only_moving(trial: Trial, number: int) -> Trial:
    """That step becomes the trial's focus, and the others are held."""
    steps = []
    for position, placed in enumerate(trial.steps):
        moves = position == number
        steps.append(replace(placed, moved=moves, step=replace(placed.step, hold=not moves)))
    return replace(trial, steps=tuple(steps), notes=())


def spec_of(trial: Trial) -> EnvSpec:
    return trial.steps[trial.focus].spec


def lock_of(side: Side) -> Lock:
    return side.locks[side.trial.focus]


def with_spec(trial: Trial, spec: EnvSpec, label: str) -> Trial:
    steps = list(trial.steps)
    steps[trial.focus] = replace(steps[trial.focus], spec=spec)
    return replace(trial, steps=tuple(steps), label=label)


def earlier(side: Side, when: str, python: str, holds_pins: bool = False) -> EnvSpec:
    """As an installer would have made it then. No package gets newer."""
    ceilings = [f"{package.name}<={_public(package)}" for package in released(side)]
    spec = _freed(spec_of(side.trial), when, python)
    requires = spec_of(side.trial).requires if holds_pins else spec.requires
    return replace(spec, requires=requires, constraints=tuple(ceilings))


def later(side: Side, when: str, python: str | None) -> EnvSpec:
    """With every pin lifted. No package that is named gets older."""
    spec = _freed(spec_of(side.trial), when, python)
    named = set(map(names.name_of, spec.requires))
    floors = [
        f"{package.name}>={_public(package)}" for package in released(side) if package.name in named
    ]
    return replace(spec, constraints=tuple(floors))


def installing(
    side: Side, requirements: Sequence[str], when: str, python: str, label: str
) -> Trial:
    """As after `pip install` of these, in each step that moves: others move only if they must."""
    steps = list(side.trial.steps)
    for number, (placed, lock) in enumerate(zip(side.trial.steps, side.locks, strict=True)):
        is_focus = number == side.trial.focus
        if not is_focus and not placed.moved:
            continue
        own = [text for text in requirements if is_focus or names.name_of(text) in lock.versions]
        unmoved = {package.name for package in placed.spec.local}.union(map(names.name_of, own))
        preferred = [(one.name, one.version) for one in lock.packages if one.name not in unmoved]
        keeps_python = python == lock_of(side).python
        spec = _freed(placed.spec, when, f"=={lock.python if keeps_python else python}")
        spec = replace(spec, requires=merged([*spec.requires, *own]), preferred=tuple(preferred))
        steps[number] = replace(placed, spec=spec)
    return replace(side.trial, steps=tuple(steps), label=label)


def _freed(spec: EnvSpec, when: str, python: str | None) -> EnvSpec:
    return replace(
        spec,
        requires=tuple(sorted(set(map(names.unpinned, spec.requires)))),
        python=python,
        python_from_file=False,
        as_of=when,
        overrides=(),
        constraints=(),
        preferred=(),
        origins=(),
    )


def released(side: Side) -> list[Locked]:
    """Its packages, less those from the user's own source."""
    own = {package.name for package in spec_of(side.trial).local}
    return [package for package in lock_of(side).packages if package.name not in own]


def _public(package: Locked) -> str:
    """Ranges cannot name a local version."""
    return Version(package.version).public
