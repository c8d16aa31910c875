"""Going back by the order of versions, for the packages that no date can move."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from fixedin import names
from fixedin.lab.questions import as_of
from fixedin.model import Trial
from fixedin.outside.index import has_dates
from fixedin.probing.mover import Mover
from fixedin.probing.moves import earlier, lock_of, released
from fixedin.text import counted


def undated_packages(mover: Mover) -> list[str]:
    """Those of the failing environment for which the index gives no upload times."""
    packages = [package.name for package in released(mover.side)]
    projects = mover.prober.context.runs.each(mover.project, packages)
    return [
        name
        for name, project in zip(packages, projects, strict=True)
        if project and not has_dates(project)
    ]


def steps_back(mover: Mover) -> Iterator[Trial]:
    """Yields the environment with all undated packages ever further back, on its own Python."""
    lock = lock_of(mover.side)
    older = {name: _older_releases(mover, name) for name in undated_packages(mover)}
    older = {name: versions for name, versions in older.items() if versions}
    spec = earlier(mover.side, as_of(mover.day, ""), f"=={lock.python}")
    furthest = max(map(len, older.values()), default=0)
    distance = 0
    while distance < furthest:
        distance = min(2 * distance or 1, furthest)
        versions = {package.name: package.version for package in released(mover.side)}
        versions |= {name: releases[:distance][-1] for name, releases in older.items()}
        label = f"with each undated package up to {counted(distance, 'version')} back"
        yield mover.dated(replace(spec, preferred=tuple(versions.items())), label)


def _older_releases(mover: Mover, package: str) -> list[str]:
    """The nearest first: the last release of each minor, below the failing one."""
    lock = lock_of(mover.side)
    by_minor = {}
    for version, release in mover.project(package).items():
        is_older = Version(version) < Version(lock.versions[package])
        is_usable = not release.yanked and not Version(version).is_prerelease
        if is_older and is_usable and release.fits(lock.python):
            by_minor[names.minor_of(version)] = version
    return list(reversed(by_minor.values()))
