"""Ways to move a failing environment: to another date, or by a few packages alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from fixedin import names
from fixedin.lab.dependencies import merged
from fixedin.model import EnvSpec, Lock, Locked, Trial
from fixedin.search.mixes import Side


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
    spec = _freed(side, when, python)
    requires = spec_of(side.trial).requires if holds_pins else spec.requires
    return replace(spec, requires=requires, constraints=tuple(ceilings))


def later(side: Side, when: str, python: str | None) -> EnvSpec:
    """With every pin lifted. No package that is named gets older."""
    spec = _freed(side, when, python)
    named = set(map(names.name_of, spec.requires))
    floors = [
        f"{package.name}>={_public(package)}" for package in released(side) if package.name in named
    ]
    return replace(spec, constraints=tuple(floors))


def installing(side: Side, requirements: Sequence[str], when: str, python: str) -> EnvSpec:
    """As after `pip install` of these there: other packages move only if they must."""
    spec = _freed(side, when, python)
    wanted = set(map(names.name_of, requirements))
    requires = merged([*spec.requires, *requirements])
    preferred = [
        (package.name, package.version) for package in released(side) if package.name not in wanted
    ]
    return replace(spec, requires=requires, preferred=tuple(preferred))


def _freed(side: Side, when: str, python: str | None) -> EnvSpec:
    spec = spec_of(side.trial)
    requires = []
    for text in spec.requires:
        marker = names.parse(text).marker
        requires.append(names.without_range(text) + (f"; {marker}" if marker else ""))
    return replace(
        spec,
        requires=tuple(sorted(set(requires))),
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
