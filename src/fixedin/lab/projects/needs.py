"""Which of a project's extras, groups and requirements files a command gets."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.dependencies import Package, for_linux, parsed
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.reading import read_any_listing
from fixedin.lab.projects.origins import OwnIndex
from fixedin.lab.projects.project import LOCK_FILES, Project
from fixedin.text import read_text, suggestion

CONSTRAINTS_FILE = "constraints.txt"
_PINNED_LISTS = ("requirements.txt", "requirements.lock")
_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPERS = ("dev", "develop", "development")
_FILE_NAMES = (
    *("requirements-{}.txt", "requirements_{}.txt", "requirements.{}.txt", "requirements/{}.txt"),
    *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
)
_PLAIN_FILES = ("requirements.txt", "Pipfile", "environment.yml", "environment.yaml")
_TOX_FILES = {
    "tox.ini": "[testenv]",
    "tox.toml": "env_run_base",
    "pyproject.toml": "[tool.tox.env_run_base]",
}


@dataclass(frozen=True)
class Choice:
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()  # files that only say which versions

    def __bool__(self) -> bool:
        return bool(self.extras or self.groups or self.files)

    def __add__(self, other: Choice) -> Choice:
        return Choice(
            self.extras + other.extras,
            self.groups + other.groups,
            self.files + other.files,
            self.constraints + other.constraints,
        )

    @property
    def for_uv(self) -> list[str]:
        """The options with which uv would install these."""
        extras = [f"--extra={name}" for name in self.extras]
        return ["--no-default-groups", *extras, *(f"--group={name}" for name in self.groups)]

    @property
    def options(self) -> str:
        chosen = (
            ("--extra", self.extras),
            ("--group", self.groups),
            ("--requirements", self.files),
        )
        return " ".join(f"{option} {name}" for option, named in chosen for name in named)


@dataclass
class ProjectNeeds:
    requires: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # folders, files and repositories
    notes: list[str] = field(default_factory=list)
    chosen: set[str] = field(default_factory=set)  # extras and groups
    indexes: list[OwnIndex] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)  # from conda-forge
    undecided: dict[str, str] = field(default_factory=dict)  # conda's specs, which may be programs
    python: str | None = None  # a specifier
    files: list[Path] = field(default_factory=list)  # that were read


def usual_choice(
    project: Project, package: Package, named: Choice, for_tests: bool, has_pytest: bool
) -> Choice:
    """What a maintainer would install, beside what is named. A lock file names no package."""
    names_a_file = any(Path(name).name not in LOCK_FILES for name in named.files)
    choice = Choice()
    lacks_test_tools = False
    if for_tests and not (named.extras or named.groups or names_a_file):
        choice = _named(project, package, _FOR_TESTS)
        lacks_test_tools = not choice and not has_pytest
    if lacks_test_tools:  # only now, since what developers need pins much else
        choice = _for_developers(project, package)
    by_default = project.default_groups
    if by_default is None:
        gets_dev = for_tests and project.uses_uv and not named.groups
        by_default = ["dev"] if gets_dev and "dev" in project.groups else []
    choice += Choice(groups=tuple(name for name in by_default if name not in choice.groups))
    declares_nothing = not package.requires and not names_a_file
    plain = [name for name in _PLAIN_FILES if (project.folder / name).is_file()]
    if declares_nothing or (lacks_test_tools and not choice):
        return Choice(files=tuple(plain[:1])) + choice
    return choice


def pinning_choice(project: Project, root: Path, named: Choice, usual: Choice) -> Choice:
    """The project's lock file, or else its files of pins. Files that are named take their place."""
    if named.files:
        return Choice()
    for name in LOCK_FILES:
        if (root / name).is_file():
            return Choice(files=(name,))

    def has_pins(name: str) -> bool:
        path = project.folder / name
        return name not in usual.files and path.is_file() and read_any_listing(path).has_pins

    return Choice(
        files=tuple(filter(has_pins, _PINNED_LISTS)),
        constraints=tuple(filter(has_pins, [CONSTRAINTS_FILE])),
    )


def _for_developers(project: Project, package: Package) -> Choice:
    choice = _named(project, package, _FOR_DEVELOPERS)
    if choice.groups:
        return choice
    for name, heading in _TOX_FILES.items():
        path = project.folder / name
        if path.is_file() and heading in read_text(path):
            listing = read_any_listing(path)
            if listing.asked or listing.extras or listing.groups:
                return Choice(files=(name,))
    if choice:
        return choice
    for name, texts in project.groups.items():
        if any(re.match(r"pytest(?![\w.-])", text) for text in texts):
            return Choice(groups=(name,))
    return Choice()


def _named(project: Project, package: Package, words: tuple[str, ...]) -> Choice:
    extras = tuple(word for word in words if word in package.extras)
    groups = tuple(word for word in words if word in project.groups)
    if extras or groups:
        return Choice(extras, groups)
    candidates = (pattern.format(word) for word in words for pattern in _FILE_NAMES)
    return Choice(files=tuple(name for name in candidates if (project.folder / name).is_file())[:1])


def needs_of(
    project: Project, package: Package, choice: Choice, machine: str, root: Path
) -> ProjectNeeds:
    """A file is looked for in the project, then at its workspace's `root`."""
    _check_names("--extra", choice.extras, package.extras)
    _check_names("--group", choice.groups, tuple(project.groups))
    needs = ProjectNeeds()
    extras, groups = set(choice.extras), list(choice.groups)
    for name in (*choice.files, *choice.constraints):
        paths = (folder / name for folder in (project.folder, root))
        listing = read_any_listing(
            next(filter(Path.exists, paths), Path(name)), name, choice.for_uv
        )
        if name in choice.constraints:
            listing.asked = []
        needs.files += [listing.path, *listing.included]
        extras |= _add_listing(needs, project, listing)
        groups += [group for group in listing.groups if names.canonical(group) in project.groups]
    for group in dict.fromkeys(map(names.canonical, groups)):
        where = project.settings.where(f"the group {group}")
        needs.requires += [parsed(text, where) for text in project.groups[group]]
    listed = for_linux(needs.requires, machine)
    for wanted in listed:
        if wanted.name == package.name:
            extras |= wanted.extras
    others = [wanted for wanted in listed if wanted.name != package.name]
    return replace(
        needs,
        chosen=set(map(names.canonical, [*extras, *groups])),
        requires=[*package.requirements(extras, machine), *others],
        constraints=for_linux(needs.constraints, machine),
    )


def _add_listing(needs: ProjectNeeds, project: Project, listing: Listing) -> set[str]:
    """Returns the extras that it names, as with the line `-e .[full]`."""
    name = listing.label
    needs.requires += listing.asked
    needs.constraints += listing.constraints
    needs.indexes += [OwnIndex("", url) for url in listing.indexes]
    needs.programs += listing.programs
    needs.undecided |= listing.undecided
    if listing.asked or listing.located or listing.programs:
        if listing.python:
            needs.python = names.python_specifier(names.minor_of(listing.python), name)
        needs.notes += [f"{name}: {note}" for note in listing.notes if note not in listing.dropped]
    else:  # a lock file says which versions, and the project which packages
        pins = [Requirement(package + pin) for package, pin in listing.wanted.items()]
        needs.constraints += [*pins, *listing.conditional]
    extras = set(listing.extras)
    for line in listing.located:
        place, _, listed = line.removeprefix("file:").partition("[")
        if (project.folder / place).resolve() == project.folder.resolve():
            extras.update(filter(None, map(str.strip, listed.rstrip("]").split(","))))
        else:
            needs.places.append(line)
    return extras


def _check_names(option: str, chosen: tuple[str, ...], known: tuple[str, ...]) -> None:
    for name in chosen:
        if names.canonical(name) not in known:
            advice = suggestion(name, known) or f" It has: {', '.join(known) or 'none'}."
            raise BadInput(f"{option}: the project has no '{name}'.{advice}")
