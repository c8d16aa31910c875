"""From a family's sweeps to its columns."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.errors import BadInput
from fixedin.model import Image, Release, Sweep, Swept

MAX_COLUMNS = 500
_UPLOAD_LAG = timedelta(days=1)  # packages of one launch are uploaded hours apart


def swept_releases(
    sweep: Sweep, releases: Mapping[str, Sequence[Release]], where: str
) -> list[Swept]:
    """Chooses the sweep's releases. `releases` has each of its packages', oldest first."""
    known = releases[sweep.package]
    finals = [release for release in known if not Version(release.version).is_prerelease]
    chosen = [release for release in finals if is_in(release, sweep.versions)]
    if sweep.every == "minor":
        finals, chosen = _last_of_each_minor(finals), _last_of_each_minor(chosen)
    if not chosen:
        span = f" They run from {known[0].version} to {known[-1].version}." if known else ""
        raise BadInput(f"{where}: no release of {sweep.package} is in '{sweep.versions}'.{span}")
    labels = [_label(sweep, release) for release in finals]
    places = [labels.index(_label(sweep, release)) for release in chosen]
    swept = []
    for number, release in enumerate(chosen):
        along = tuple(_pin_of_the_day(name, releases[name], release, where) for name in sweep.along)
        after_gap = number > 0 and places[number] != places[number - 1] + 1
        swept.append(Swept(sweep.package, release, along, after_gap))
    return swept


def is_in(release: Release, ranges: str) -> bool:
    return any(release.version in SpecifierSet(text) for text in ranges.split(" or "))


def check_size(axes: Sequence[Sequence[Swept]], where: str) -> None:
    count = math.prod(map(len, axes))
    if count <= MAX_COLUMNS:
        return
    if len(axes) == 1:
        raise BadInput(
            f"{where}: {count} columns, and the limit is {MAX_COLUMNS}. "
            "Narrow the range, or use `fixedin bisect`."
        )
    sizes = " by ".join(f"{len(axis)} of {axis[0].package}" for axis in axes)
    last_ten = (axis[-10:][0] for axis in axes)
    ranges = " and ".join(f"'{first.package}>={first.release.version}'" for first in last_ten)
    raise BadInput(
        f"{where}: {sizes} make {count} pairs, and the limit is {MAX_COLUMNS}. "
        f"Narrow the ranges, such as to {ranges}."
    )


def columns(family: Image, axes: Sequence[Sequence[Swept]]) -> list[Image]:
    """One image for each release, or for each pair of them."""
    return [_column(family, point) for point in itertools.product(*axes)]


def with_pins_of(image: Image, releases: Sequence[Swept]) -> Image:
    """They replace the image's own requirements on those packages."""
    pins = [pin for swept in releases for pin in swept.pins]
    moving = set(map(names.library_of, pins))
    rest = [text for text in image.requires if names.library_of(text) not in moving]
    return replace(image, requires=tuple(sorted([*rest, *pins])))


def _column(family: Image, point: tuple[Swept, ...]) -> Image:
    point = tuple(
        replace(swept, step=sweep.step) for sweep, swept in zip(family.sweeps, point, strict=True)
    )
    for_all_steps = [swept for swept in point if swept.step is None]
    name, optional = family.name, family.optional
    for sweep, swept in zip(family.sweeps, point, strict=True):
        name += f"-{_label(sweep, swept.release)}"
        if sweep.optional is not None and is_in(swept.release, sweep.optional):
            optional = True
    return replace(
        with_pins_of(family, for_all_steps),
        name=name,
        sweeps=(),
        family=family.name,
        swept=point,
        optional=optional,
    )


def _last_of_each_minor(releases: Sequence[Release]) -> list[Release]:
    return list({_minor(release): release for release in releases if not release.yanked}.values())


def _pin_of_the_day(package: str, releases: Sequence[Release], leader: Release, where: str) -> str:
    """The release of the leader's number if they came out together, else the day's newest."""
    twin = next((release for release in releases if release.version == leader.version), None)
    if twin and (not twin.date or not leader.date or _days_between(twin.date, leader.date) <= 7):
        return f"{package}=={twin.version}"
    if leader.date is None or not any(release.date for release in releases):
        raise BadInput(
            f"{where}: the index gives no upload times, so the {package} of each day is unknown. "
            "Add an index that has them, or remove `with`."
        )
    last_day = (date.fromisoformat(leader.date) + _UPLOAD_LAG).isoformat()
    for release in reversed(releases):
        is_usual = not release.yanked and not Version(release.version).is_prerelease
        if is_usual and release.date and release.date <= last_day:
            return f"{package}=={release.version}"
    raise BadInput(
        f"{where}: {package} had no release by {leader.date}, the day of {leader.version}. "
        "Start the range later."
    )


def _days_between(one: str, other: str) -> int:
    return abs((date.fromisoformat(one) - date.fromisoformat(other)).days)


def _label(sweep: Sweep, release: Release) -> str:
    return _minor(release) if sweep.every == "minor" else release.version


def _minor(release: Release) -> str:
    version = Version(release.version)
    return f"{version.major}.{version.minor}"
