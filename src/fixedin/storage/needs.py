"""What a set of environments would download and take on disk, less what the cache has."""

from __future__ import annotations

from collections.abc import Collection

from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.storage.base import Bases
from fixedin.storage.environments import Environments
from fixedin.storage.estimates import BASE, CONDA, ENVIRONMENT, PYTHON, Needs, of_wheel
from fixedin.storage.pythons import Pythons


def needs_of(
    wanted: Collection[tuple[Lock, EnvSpec]],
    environments: Environments,
    pythons: Pythons,
    bases: Bases,
) -> Needs:
    total = Needs()
    if wanted and not bases.is_assembled():
        total += BASE + CONDA
    for version in {lock.python for lock, _ in wanted}:
        if not pythons.is_installed(version):
            total += PYTHON
    wheels: set[Locked] = set()
    for lock, spec in wanted:
        if not environments.is_installed(lock):
            wheels.update(environments.wheels.to_download(lock, spec.index))
            total += ENVIRONMENT
    return sum(map(of_wheel, wheels), total)
