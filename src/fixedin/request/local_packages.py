"""`--with` a wheel, an archive, a folder or a git revision: the package, and what it requires."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.requirements import Requirement

from fixedin import names
from fixedin.errors import BadInput, Unavailable
from fixedin.lab.assets import tidy
from fixedin.lab.dependencies import Package
from fixedin.lab.projects.origins import Origins
from fixedin.lab.projects.project import Project, is_installable
from fixedin.outside import host
from fixedin.outside.processes import redacted
from fixedin.running.context import Context
from fixedin.sources import ARCHIVE_SUFFIXES, Local, Source
from fixedin.storage.wheels import Built

_NAMED = re.compile(r"[\w.-]+\s*(\[[^\]]*\])?\s*@\s*(\S+)")
_EXTRAS = re.compile(r"(.*?)(\[[\w., -]*\])?", re.S)
_COPY = "/work"  # where containers have the project
_FILES = (".whl", *ARCHIVE_SUFFIXES)


def is_place(text: str) -> bool:
    """A bare name is a package of the index, even beside a folder of that name, as for pip."""
    place = _split(text)[0]
    is_path = place.startswith((".", "~", "/")) or place.endswith(_FILES)
    return is_path or bool(re.match(r"[^\s;<>=]*/", place))


def folder_named(text: str) -> tuple[Path, set[str]]:
    """The path that a place would be, and its extras."""
    place, extras = _split(text)
    return tidy(Path(place).expanduser()), extras


def _split(text: str) -> tuple[str, set[str]]:
    if named := _NAMED.fullmatch(text.strip()):
        brackets, place = named.groups("")
    else:
        match = _EXTRAS.fullmatch(text.strip())
        assert match
        place, brackets = match.groups("")
    return place, set(re.findall(r"[\w.-]+", brackets))


@dataclass(frozen=True)
class Workspace:
    """The folder that is copied for a project. What lies in it is installed in place."""

    root: Path
    source: Source
    members: Mapping[str, Path]


@dataclass
class LocalPackages:
    """Gathers packages, each built once to learn its name and its dependencies."""

    context: Context
    python: str | None  # a specifier
    workspace: Workspace | None = None
    origins: Origins = field(default_factory=Origins)
    found: list[Local] = field(default_factory=list)
    _added: set[tuple[str, frozenset[str]]] = field(default_factory=set)  # names, with extras
    modules: set[str] = field(default_factory=set)

    def package(self, source: Source) -> Package:
        pythons = self.context.catalog.pythons(self.python) if self.python else []
        python = pythons[-1].version if pythons and not source.is_wheel else None
        built = self.context.builds.wheel(source, python)
        if all(local.name != built.name for local in self.found):
            allowed = names.all_of(built.python, self._by_tags(built) if source.is_wheel else None)
            self.found.append(Local(built.name, built.version, source, allowed))
        self.modules |= built.modules
        return Package(built.name, built.requires, built.extras)

    def package_in(self, project: Project) -> Package:
        """Builds a project of the workspace, so that its source is what is imported."""
        assert self.workspace
        inside = "/".join(project.folder.relative_to(self.workspace.root).parts)
        name = project.folder.name if inside else self.workspace.source.name
        return self.package(replace(self.workspace.source, name=name, editable=inside))

    def add(self, text: str, base: Path, named: Iterable[str] = ()) -> list[str]:
        """Returns its name, then its requirements. `named` may ask for extras of it."""
        place, extras = _split(text)
        project = self._project_at(place, base)
        if project is None:
            package = self.package(self._source(place, base))
        else:
            package = project.application if project.is_virtual else self.package_in(project)
            self.origins.add(project.origins(extras, host.architecture()))
        for wanted in map(names.parse, named):
            extras |= wanted.extras if wanted.name == package.name else set()
        own = [] if project and project.is_virtual else [package.name]
        if (package.name, frozenset(extras)) in self._added:
            return own
        self._added.add((package.name, frozenset(extras)))
        return [*own, *self.plain(package.requirements(extras, host.architecture()), base)]

    def plain(
        self, requirements: Iterable[Requirement], base: Path, replaced: Collection[str] = ()
    ) -> list[str]:
        """Each that has a URL, or a place in the project, is added, unless the user replaces it."""
        texts = []
        for wanted in requirements:
            member = self.workspace and self.workspace.members.get(wanted.name)
            place = member or self.origins.places.get(wanted.name) or wanted.url
            if place is None:
                texts.append(str(wanted))
            elif place == "workspace:":
                raise BadInput(
                    f"The project takes {wanted.name} from its workspace, which has no such "
                    "member. Check `members` under [tool.uv.workspace]."
                )
            elif wanted.name in replaced:
                texts.append(wanted.name)
            else:
                texts += self.add(f"{place}[{','.join(wanted.extras)}]", base)
        return texts

    def _project_at(self, place: str, base: Path) -> Project | None:
        """Returns it if the place is a package's folder within the workspace."""
        if self.workspace is None or re.match(r"(?!file:)[\w+]{2,}:", place):
            return None
        path = _path_of(place, base)
        if not path.is_relative_to(self.workspace.root) and path.is_relative_to(_COPY):
            path = self.workspace.root / path.relative_to(_COPY)  # as its build saw it
        is_inside = path.is_relative_to(self.workspace.root) and is_installable(path)
        return Project.at(path) if is_inside else None

    def _source(self, place: str, base: Path) -> Source:
        sources = self.context.sources
        if place.startswith("git+"):
            return sources.of_repository(*_repository(place.removeprefix("git+")))
        if re.match(r"(?!file:)[\w+]{2,}:", place):
            raise BadInput(
                f"{redacted(place)}: cannot be fetched, since a lock holds no URL. "
                "Give its file or its folder with --with."
            )
        path = _path_of(place, base)
        if path.is_dir():
            if not is_installable(path):
                raise BadInput(
                    f"{place}: has no pyproject.toml or setup.py. Name a package's folder."
                )
            return sources.of_folder(path)
        if not path.is_file() or not path.name.endswith(_FILES):
            raise BadInput(
                f"{place}: is not a wheel, a source archive or a folder. Check the path."
            )
        source = sources.of_file(path)
        try:
            if source.is_wheel:
                self.context.builds.wheel(source, None)
            else:
                sources.folder(source)
        except Unavailable as problem:
            raise BadInput(f"{problem}. Build it again.") from None
        return source

    def _by_tags(self, wheel: Built) -> str | None:
        pythons = self.context.catalog.pythons()
        fitting = [python.minor for python in pythons if wheel.fits(python.version)]
        if not fitting:
            raise BadInput(
                f"{wheel.path.name}: is not for Linux on {host.architecture()}. Give its source."
            )
        if len(fitting) == len(pythons):
            return None
        return f">={fitting[0]}" if fitting[1:] else f"=={fitting[0]}.*"


def _path_of(place: str, base: Path) -> Path:
    path = unquote(urlsplit(place).path) if place.startswith("file:") else place
    return tidy(base / Path(path).expanduser())


def _repository(address: str) -> tuple[str, str, str]:
    """Its URL, the revision, and the folder in it."""
    address, _, fragment = address.partition("#")
    path = urlsplit(address).path
    revision = path.rpartition("@")[2] if "@" in path else ""
    folder = parse_qs(fragment).get("subdirectory", [""])[0]
    return address.removesuffix(f"@{revision}"), unquote(revision) or "HEAD", folder
