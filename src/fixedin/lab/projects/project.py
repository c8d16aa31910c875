"""What a project's own files declare. None of its code runs here."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dependency_groups import resolve

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.assets import tidy
from fixedin.lab.dependencies import Package, for_extra, parsed
from fixedin.lab.projects.build_system import pyproject
from fixedin.lab.projects.origins import Origins
from fixedin.lab.projects.poetry import PoetryTables, read_poetry
from fixedin.lab.projects.uv_sources import uv_origins
from fixedin.lab.surroundings import is_too_wide
from fixedin.lab.tables import Table
from fixedin.text import one_line, read_text, shown

LOCK_FILES = ("uv.lock", "pylock.toml", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock")
_DECLARATIONS = ("pyproject.toml", "setup.py", "setup.cfg")
# These list dependencies alone, and may lie in a subfolder, as tests/requirements.txt does.
_LISTS = ("requirements.txt", "Pipfile", "environment.yml", "environment.yaml", "tox.ini")
_PYTHON_VERSION = re.compile(r"(?:(?:cpython|python|cp)[@-]?)?(3\.\d+(?:\.\d+)?)(?:-linux\S*)?")
_OTHER_PYTHON = re.compile(r"(?:pypy|graalpy|pyodide|pyston).*|.*3\.[\d.]+(?:td?\b|\+freethr).*")


def is_installable(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _DECLARATIONS)


def declaration_in(folder: Path) -> Path | None:
    paths = (folder / name for name in (*_DECLARATIONS, *_LISTS))
    return next(filter(Path.is_file, paths), None)


def project_around(start: Path) -> Path | None:
    """The nearest folder that declares a project, within its repository."""
    nearest = None
    for folder in (tidy(start), *tidy(start).parents):
        if is_too_wide(folder):
            break
        if is_installable(folder):
            return folder
        nearest = nearest or (folder if declaration_in(folder) else None)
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
    def name(self) -> str:
        """It is empty where pyproject.toml gives none."""
        standard = self.settings.table("project").get("name", str)
        return names.canonical(standard or self._tool("poetry").get("name", str) or "")

    @property
    def is_package(self) -> bool:
        """An application only lists its dependencies, and is not installed itself."""
        folder = self.folder
        if self.is_virtual or self._tool("poetry").get("package-mode", bool) is False:
            return False
        if (folder / "setup.py").is_file():
            return True
        if (folder / "setup.cfg").is_file() and "[metadata]" in read_text(folder / "setup.cfg"):
            return True
        if not self.name or "build-system" in self.settings.values:
            return bool(self.name)
        if self._tool("uv").get("package", bool):
            return True
        module = self.name.replace("-", "_")
        has_code = any((folder / place).exists() for place in ("src", module, f"{module}.py"))
        return has_code and not self.uses_uv  # uv installs no project without a build system

    @property
    def is_virtual(self) -> bool:
        return self._tool("uv").get("package", bool) is False

    @property
    def uses_uv(self) -> bool:
        return (self.folder / "uv.lock").is_file() or bool(self._tool("uv").values)

    @property
    def uv_settings(self) -> Table:
        """Its `[tool.uv]`, with what a uv.toml beside it says."""
        own, path = self._tool("uv"), self.folder / "uv.toml"
        return replace(own, values=own.values | Table.load(path).values) if path.is_file() else own

    @property
    def pinned_python(self) -> str | None:
        """A name that is no version, such as that of a pyenv environment, pins nothing."""
        path = self.folder / ".python-version"
        words = re.sub(r"#.*", "", read_text(path)).split() if path.is_file() else []
        if not words:
            return None
        if _OTHER_PYTHON.fullmatch(words[0]):
            raise BadInput(
                f"{shown(path)}: asks for {one_line(words[0], 40)}, and fixedin has only CPython "
                "with the GIL. To run on that, add --python X.Y."
            )
        named = _PYTHON_VERSION.fullmatch(words[0].partition("/")[0])
        if named:
            return names.python_specifier(named[1], path.name)
        return names.specifier(words[0], shown(path)) if words[0][0] in "<>=~" else None

    @property
    def python_range(self) -> str | None:
        table = self.settings.table("project")
        if text := table.get("requires-python", str):
            return names.specifier(text, table.where("requires-python"))
        return self._poetry.python or None

    @property
    def application(self) -> Package:
        table = self.settings.table("project")
        listed = table.strings("dependencies") or self._poetry.requires
        requires = [str(parsed(text, table.where("dependencies"))) for text in listed]
        optional = table.table("optional-dependencies")
        for extra in optional.values:
            for text in optional.strings(extra) or []:
                requires.append(
                    for_extra(parsed(text, optional.where(extra)), names.canonical(extra))
                )
        extras = dict.fromkeys(map(names.canonical, [*optional.values, *self._poetry.extras]))
        return Package(self.name, tuple(requires), tuple(extras))

    @property
    def groups(self) -> dict[str, list[str]]:
        """The standard dependency groups, and those that tools had before."""
        standard = self.settings.table("dependency-groups")
        groups: dict[str, list[str]] = {}

        def add(name: str, texts: list[str] | None) -> None:
            if texts is not None:
                groups.setdefault(names.canonical(name), []).extend(texts)

        for name in standard.values:
            try:
                add(name, list(resolve(standard.values, name)))
            except (ValueError, LookupError, TypeError) as error:
                raise standard.bad(name, f"{one_line(str(error))}. Fix that group.") from None
        add("dev", self._tool("uv").strings("dev-dependencies"))
        for name, texts in self._poetry.groups.items():
            add(name, texts)
        pdm = self._tool("pdm").table("dev-dependencies")
        for name in pdm.values:
            add(name, [text.removeprefix("-e ") for text in pdm.strings(name) or []])
        return groups

    @property
    def default_groups(self) -> list[str] | None:
        """Those that the project tells uv to install always, if it does."""
        table = self._tool("uv")
        if table.values.get("default-groups") == "all":
            return list(self.groups)
        return table.strings("default-groups")

    def origins(self, chosen: Collection[str], machine: str) -> Origins:
        """`chosen` are the extras and groups that are installed."""
        origins = uv_origins(self.uv_settings, chosen, machine)
        origins.add(self._poetry.origins)
        return origins

    @cached_property
    def _poetry(self) -> PoetryTables:
        return read_poetry(self.folder, self._tool("poetry"))

    def _tool(self, name: str) -> Table:
        return self.settings.table("tool").table(name)
