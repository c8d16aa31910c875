"""A project's `[tool.poetry]`, read by poetry-core."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.poetry_ranges import specifier_of
from fixedin.lab.projects.origins import Origins, OwnIndex
from fixedin.lab.tables import Table
from fixedin.monitor import LATE_IMPORT
from fixedin.text import one_line

if TYPE_CHECKING:
    from poetry.core.packages.dependency import Dependency

_READ = ("dependencies", "dev-dependencies", "group", "source")


@dataclass(frozen=True)
class PoetryTables:
    requires: list[str] = field(default_factory=list)  # markers name the extras
    extras: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    python: str = ""
    origins: Origins = field(default_factory=Origins)


def read_poetry(folder: Path, table: Table) -> PoetryTables:
    if not table.values.keys() & set(_READ):
        return PoetryTables()
    with LATE_IMPORT:
        from poetry.core.factory import Factory

    try:
        package = Factory().create_poetry(folder.absolute()).package
    except Exception as error:  # it lets through whatever a wrong shape raises
        raise BadInput(
            f"{table.where('')} is not as Poetry writes it ({one_line(str(error), 300)}). "
            "Run `poetry check`."
        ) from None
    origins = Origins(_indexes(table))
    for dependency in package.all_requires:
        if dependency.is_direct_origin():
            origins.places[dependency.name] = _place(dependency)
        elif dependency.source_name:
            origins.index_of[dependency.name] = dependency.source_name.lower()
    groups = {
        str(name): list(map(_requirement, package.dependency_group(name).dependencies))
        for name in package.dependency_group_names(include_optional=True) - {"main"}
    }
    needed = [one for one in package.requires if one.in_extras or not one.is_optional()]
    python = specifier_of(package.python_constraint) if package.python_versions != "*" else ""
    requires = list(map(_requirement, needed))
    return PoetryTables(requires, list(package.extras), groups, python, origins)


def _requirement(dependency: Dependency) -> str:
    extras = f"[{','.join(sorted(dependency.extras))}]" if dependency.extras else ""
    versions = "" if dependency.is_direct_origin() else specifier_of(dependency.constraint)
    markers = [] if dependency.marker.is_any() else [f"({dependency.marker})"]
    if dependency.in_extras:
        wanted = " or ".join(f'extra == "{names.canonical(one)}"' for one in dependency.in_extras)
        markers.append(f"({wanted})")
    text = dependency.name + extras + versions
    return f"{text}; {' and '.join(markers)}" if markers else text


def _place(dependency: Dependency) -> str:
    url = str(dependency.source_url)
    if not dependency.is_vcs():
        return url
    revision = dependency.source_reference or "HEAD"
    return f"git+{url}@{revision}#subdirectory={dependency.source_subdirectory or ''}"


def _indexes(table: Table) -> list[OwnIndex]:
    """An entry with no address stands for the usual index."""
    indexes = []
    for source in table.get("source", list) or []:
        if "url" in source:
            is_explicit = source.get("priority") == "explicit"
            indexes.append(OwnIndex(source["name"].lower(), source["url"], is_explicit))
    return indexes
