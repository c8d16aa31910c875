"""What a search asks of any axis: which points lie between two, and what is known of one."""

from __future__ import annotations

from collections.abc import Sequence

from packaging.version import Version

from fixedin.model import Release, Trial
from fixedin.probing.axes.protocol import Axis
from fixedin.probing.axes.pythons import PYTHON, PythonAxis
from fixedin.probing.axes.releases import ReleaseAxis
from fixedin.running.context import Catalog


def axis_of(catalog: Catalog, trial: Trial, package: str) -> Axis:
    """Every release of the package, or every patch release of Python that can be installed."""
    if package != PYTHON:
        return ReleaseAxis.of(catalog, trial, package)
    built = catalog.python_patches()
    releases = [Release(version, built[version]) for version in sorted(built, key=Version)]
    return PythonAxis(releases, (), built)


def between(axis: Axis, start: str, end: str | None, goes_up: bool) -> list[str]:
    """The final releases from `start` to `end`, both included; or else to the axis's own end."""
    first = Version(start)
    onwards = {start}
    for release in axis.releases:
        version = Version(release.version)
        is_beyond = end is not None and (version > Version(end)) is goes_up
        is_onwards = version != first and (version > first) is goes_up
        if is_onwards and not is_beyond and not version.is_prerelease:
            onwards.add(release.version)
    return sorted(onwards | ({end} if end else set()), key=Version, reverse=not goes_up)


def release_on(axis: Axis, version: str) -> Release:
    known = (release for release in axis.releases if release.version == version)
    return next(known, Release(version))


def newest_in(releases: Sequence[Release]) -> str | None:
    """The release that an installer would choose, if nothing held it back."""
    finals = [one for one in releases if not Version(one.version).is_prerelease]
    return next((one.version for one in reversed(finals) if not one.yanked), None)
