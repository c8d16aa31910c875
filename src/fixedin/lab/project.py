"""What a project's own files declare. None of its code runs here."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dependency_groups import resolve

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.assets import tidy
from fixedin.lab.build_system import pyproject
from fixedin.lab.dependencies import Package, for_extra, parsed
from fixedin.lab.poetry import poetry_range, poetry_requirements
from fixedin.lab.surroundings import is_too_wide
from fixedin.lab.tables import Table
from fixedin.text import one_line, read_text

LOCK_FILES = ("uv.lock", "pylock.toml", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock")
_DECLARATIONS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


def declaration_in(folder: Path) -> Path | None:
    return next((folder / name for name in _DECLARATIONS if (folder / name).is_file()), None)


def project_around(start: Path) -> Path | None:
    """The nearest folder that declares a project, within its repository."""
    nearest = None
    for folder in (tidy(start), *tidy(start).parents):
        if is_too_wide(folder):
            break
        declaration = declaration_in(folder)
        if declaration and declaration.name != "requirements.txt":
            return folder
        nearest = nearest or (folder if declaration else None)  # as in tests/requirements.txt
        if (folder / ".git").exists():
            break
    return nearest


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: Table

    @classmethod
    def at(cls, folder: Path) -> Project:
        return cls(folder, pyproject(folder))

    @property
    def is_package(self) -> bool:
        """An application only lists its dependencies, and is not installed itself."""
        folder, tools = self.folder, self.settings.table("tool")
        poetry = tools.table("poetry")
        if False in (tools.table("uv").get("package", bool), poetry.get("package-mode", bool)):
            return False
        if (folder / "setup.py").is_file():
            return True
        if (folder / "setup.cfg").is_file() and "[metadata]" in read_text(folder / "setup.cfg"):
            return True
        name = self.settings.table("project").get("name", str) or poetry.get("name", str)
        if name is None or "build-system" in self.settings.values:
            return name is not None
        module = re.sub(r"[-.]", "_", name.lower())
        return any((folder / place).exists() for place in ("src", module, f"{module}.py"))

    @property
    def pinned_python(self) -> str | None:
        path = self.folder / ".python-version"
        named = re.match(r"\s*(3\.\d+(?:\.\d+)?)\b", read_text(path)) if path.is_file() else None
        return names.python_specifier(named[1], path.name) if named else None

    @property
    def python_range(self) -> str | None:
        table = self.settings.table("project")
        if text := table.get("requires-python", str):
            return names.specifier(text, table.where("requires-python"))
        poetry = self._poetry.table("dependencies")
        return (
            names.specifier(poetry_range(poetry.get("python", str) or ""), poetry.where("python"))
            or None
        )

    @property
    def application(self) -> Package:
        table = self.settings.table("project")
        listed = table.strings("dependencies") or _of_poetry(self._poetry.table("dependencies"))
        requires = [str(parsed(text, table.where("dependencies"))) for text in listed]
        optional = table.table("optional-dependencies")
        for extra in optional.values:
            for text in optional.strings(extra) or []:
                requires.append(
                    for_extra(parsed(text, optional.where(extra)), names.canonical(extra))
                )
        name = names.canonical(table.get("name", str) or "")
        return Package(name, tuple(requires), tuple(map(names.canonical, optional.values)))

    @property
    def groups(self) -> dict[str, list[str]]:
        """The standard dependency groups, and those that tools had before."""
        standard = self.settings.table("dependency-groups")
        groups: dict[str, list[str]] = {}

        def add(name: str, texts: list[str] | None) -> None:
            if texts:
                groups.setdefault(names.canonical(name), []).extend(texts)

        for name in standard.values:
            try:
                add(name, list(resolve(standard.values, name)))
            except (ValueError, LookupError, TypeError) as error:
                raise standard.bad(name, f"{one_line(str(error))}. Fix that group.") from None
        tools = self.settings.table("tool")
        add("dev", tools.table("uv").strings("dev-dependencies"))
        add("dev", _of_poetry(self._poetry.table("dev-dependencies")))
        for name in self._poetry.table("group").values:
            add(name, _of_poetry(self._poetry.table("group").table(name).table("dependencies")))
        pdm = tools.table("pdm").table("dev-dependencies")
        for name in pdm.values:
            add(name, [text.removeprefix("-e ") for text in pdm.strings(name) or []])
        return groups

    @property
    def places(self) -> dict[str, str]:
        """Where `[tool.uv.sources]` takes packages from. The index's of that name may be others."""
        sources = self.settings.table("tool").table("uv").table("sources")
        places = {}
        for name, source in sources.values.items():
            if isinstance(source, dict) and (place := self._place(names.canonical(name), source)):
                places[names.canonical(name)] = place
        return places

    def _place(self, name: str, source: dict[str, Any]) -> str | None:
        if "git" in source:
            revision = source.get("rev") or source.get("tag") or source.get("branch") or "HEAD"
            return f"git+{source['git']}@{revision}#subdirectory={source.get('subdirectory', '')}"
        if "path" in source or "url" in source:
            return str(source.get("url") or self.folder / str(source["path"]))
        if not source.get("workspace"):
            return None
        workspace = self.settings.table("tool").table("uv").table("workspace")
        members = [
            path for glob in workspace.strings("members") or [] for path in self.folder.glob(glob)
        ]
        for member in members or self.folder.parent.glob("*/"):
            if names.canonical(pyproject(member).table("project").get("name", str) or "") == name:
                return str(member)
        return f"workspace:{name}"

    @property
    def _poetry(self) -> Table:
        return self.settings.table("tool").table("poetry")


def _of_poetry(table: Table) -> list[str]:
    listed = {name: wanted for name, wanted in table.values.items() if name != "python"}
    try:
        return [text for name in listed for text in poetry_requirements(name, listed[name])]
    except (TypeError, AttributeError):
        raise BadInput(
            f"{table.where('')} is not as Poetry writes it. Run `poetry check`."
        ) from None
