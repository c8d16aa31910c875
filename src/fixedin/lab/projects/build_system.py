"""How a source asks to be built."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.tables import Table
from fixedin.text import read_text

_SETUPTOOLS = ["setuptools>=40.8.0", "wheel"]


@dataclass(frozen=True)
class BuildSystem:
    requires: tuple[str, ...]
    backend: str
    folders: tuple[str, ...]  # where the back end is, if the source has it
    python: str | None


def pyproject(folder: Path, shown_at: Path | None = None) -> Table:
    """Empty where there is none. Errors name it as in `shown_at`, if that is given."""
    path = folder / "pyproject.toml"
    return Table.parse(read_text(path) if path.is_file() else "", (shown_at or folder) / path.name)


def read_build_system(folder: Path) -> BuildSystem:
    if not any((folder / name).is_file() for name in ("pyproject.toml", "setup.py", "setup.cfg")):
        raise BadInput("it has no pyproject.toml, setup.py or setup.cfg")
    settings = pyproject(folder, Path())
    table = settings.table("build-system")
    listed = table.strings("requires")
    backend = table.get("build-backend", str)
    if backend is None:
        listed = [*(listed or []), *_SETUPTOOLS]
    requires = {names.requirement(text, table.where("requires")) for text in listed or []}
    python = settings.table("project").get("requires-python", str)
    return BuildSystem(
        requires=tuple(sorted(requires)),
        backend=backend or "setuptools.build_meta:__legacy__",
        folders=tuple(table.strings("backend-path") or []),
        python=python and names.specifier(python, "pyproject.toml: project.requires-python"),
    )
