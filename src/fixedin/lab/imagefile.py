"""Image files: one pinned image, or a family that sweeps a package."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.tables import Table, plain_name
from fixedin.model import Image, Release, Sweep
from fixedin.text import shown, suggestion

MAX_SWEEP = 500
_EVERY = ("minor", "release")


def load_image(path: Path) -> Image:
    table = Table.load(path)
    table.allow(("packages", "sweep", "python", "base", "index", "gpu", "cases"))
    where = table.where("packages")
    requires = [names.requirement(text, where) for text in table.strings("packages") or []]
    names.one_build_each(requires, where)
    sweep = _sweep(table.table("sweep")) if "sweep" in table.values else None
    if sweep is None and not requires:
        raise table.bad("packages", 'missing. Add e.g. packages = ["numpy==1.26.4"], or a sweep.')
    if isinstance(table.values.get("python"), float):
        raise table.bad("python", 'put the version in quotes, as in python = "3.10".')
    python = table.get("python", str)
    index = table.get("index", str)
    if index is not None and not index.startswith(("http://", "https://", "file://")):
        raise table.bad("index", "must be the URL of a package index.")
    return Image(
        name=plain_name(path.stem, shown(path)),
        source=path,
        requires=tuple(sorted(set(requires))),
        python=None if python is None else names.python_specifier(python, table.where("python")),
        base=table.get("base", str),
        index=index,
        gpu=bool(table.get("gpu", bool)),
        cases=tuple(table.strings("cases") or ["*"]),
        sweep=sweep,
    )


def _sweep(table: Table) -> Sweep:
    table.allow(("package", "versions", "every"))
    every = table.get("every", str) or "minor"
    if every not in _EVERY:
        raise table.bad("every", f"must be 'minor' or 'release'.{suggestion(every, _EVERY)}")
    package = names.requirement(table.need("package", '"numpy"'), table.where("package"))
    if package != names.name_of(package):
        raise table.bad("package", "must be a bare name. Put the range in 'versions'.")
    versions = names.specifier(table.get("versions", str) or "", table.where("versions"))
    return Sweep(package, versions, every)


def swept_releases(family: Image, releases: Sequence[Release]) -> list[Release]:
    """Which of a package's releases, given oldest first, are the family's columns."""
    assert family.sweep
    wanted = SpecifierSet(family.sweep.versions)
    chosen = [
        release for release in releases if wanted.contains(release.version, prereleases=False)
    ]
    if family.sweep.every == "minor":
        last_of_minor = {_minor(release): release for release in chosen if not release.yanked}
        chosen = list(last_of_minor.values())
    where = f"{shown(family.source)}: sweep.versions"
    if not chosen:
        known = (
            f" They run from {releases[0].version} to {releases[-1].version}." if releases else ""
        )
        raise BadInput(f"{where}: no release of {family.sweep.package} is in '{wanted}'.{known}")
    if len(chosen) > MAX_SWEEP:
        raise BadInput(
            f"{where}: {len(chosen)} columns, and the limit is {MAX_SWEEP}. "
            "Narrow the range, or use `fixedin bisect`."
        )
    return chosen


def columns(family: Image, releases: Sequence[Release]) -> list[Image]:
    assert family.sweep
    package = family.sweep.package
    same = [text for text in family.requires if names.library_of(text) == names.library(package)]
    rest = [text for text in family.requires if text not in same]
    by_minor = family.sweep.every == "minor"
    return [
        replace(
            family,
            name=f"{family.name}-{_minor(release) if by_minor else release.version}",
            requires=tuple(sorted([*rest, f"{package}=={release.version}"])),
            sweep=None,
            family=family.name,
            package=package,
            release=release,
        )
        for release in releases
    ]


def _minor(release: Release) -> str:
    version = Version(release.version)
    return f"{version.major}.{version.minor}"
