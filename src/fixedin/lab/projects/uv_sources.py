"""A project's `[tool.uv.sources]` and `[[tool.uv.index]]`."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from packaging.markers import InvalidMarker
from packaging.requirements import InvalidRequirement, Requirement

from fixedin import names
from fixedin.lab.dependencies import for_linux
from fixedin.lab.projects.origins import Origins, OwnIndex
from fixedin.lab.tables import Table
from fixedin.lab.uv_table import index_entries


def uv_origins(table: Table, chosen: Collection[str], machine: str) -> Origins:
    """`chosen` are the extras and groups that are installed. Workspace members are left out."""
    origins = Origins([OwnIndex(*entry) for entry in index_entries(table)])
    sources = table.table("sources")
    for name, listed in sources.values.items():
        for source in listed if isinstance(listed, list) else [listed]:
            if not isinstance(source, dict):
                raise sources.bad(name, "must be a table, such as { workspace = true }.")
            try:
                applies = _applies(source, chosen, machine)
            except (InvalidMarker, InvalidRequirement):
                raise sources.bad(name, "its marker is not valid. Run `uv lock`.") from None
            if applies and "index" in source:
                origins.index_of.setdefault(names.canonical(name), str(source["index"]))
            elif applies and (place := _place(source, table)):
                origins.places.setdefault(names.canonical(name), place)
    return origins


def _applies(source: dict[str, Any], chosen: Collection[str], machine: str) -> bool:
    only_for = source.get("extra") or source.get("group")
    if only_for and names.canonical(str(only_for)) not in chosen:
        return False
    marker = source.get("marker")
    return not marker or bool(for_linux([Requirement(f"any; {marker}")], machine))


def _place(source: dict[str, Any], table: Table) -> str | None:
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch") or "HEAD"
        url = str(source["git"]).removeprefix("git+")
        return f"git+{url}@{revision}#subdirectory={source.get('subdirectory', '')}"
    if "path" in source:
        return str(table.path.parent.absolute() / str(source["path"]))
    if source.get("workspace"):
        return "workspace:"  # which is refused, unless the workspace has that member
    return str(source["url"]) if "url" in source else None
