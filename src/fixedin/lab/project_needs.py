"""Which of a project's extras, groups and requirements files a command gets."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.dependencies import Package, for_linux, parsed
from fixedin.lab.listings.reading import read_any_listing
from fixedin.lab.project import LOCK_FILES, Project
from fixedin.text import suggestion

_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPERS = ("dev", "develop", "development")
_FILE_NAMES = (
    *("requirements-{}.txt", "requirements_{}.txt", "requirements.{}.txt", "requirements/{}.txt"),
    *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
)
_PLAIN_FILE = "requirements.txt"


@dataclass(frozen=True)
class Choice:
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.extras or self.groups or self.files)

    def __add__(self, other: Choice) -> Choice:
        return Choice(
            self.extras + other.extras, self.groups + other.groups, self.files + other.files
        )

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


def usual_choice(
    project: Project, package: Package, named: Choice, for_tests: bool, has_pytest: bool
) -> Choice:
    """What a maintainer would install, beside what is named. A lock file names no package."""
    names_a_file = any(Path(name).name not in LOCK_FILES for name in named.files)
    for_tests = for_tests and not (named.extras or named.groups or names_a_file)
    choice = _named(project, package, _FOR_TESTS) if for_tests else Choice()
    lacks_test_tools = for_tests and not choice and not has_pytest
    if lacks_test_tools:  # only now, since what developers need pins much else
        choice = _named(project, package, _FOR_DEVELOPERS)
    declares_nothing = not package.requires and not names_a_file
    if (project.folder / _PLAIN_FILE).is_file() and (
        declares_nothing or (lacks_test_tools and not choice)
    ):
        return Choice(files=(_PLAIN_FILE,)) + choice
    return choice


def _named(project: Project, package: Package, words: tuple[str, ...]) -> Choice:
    extras = tuple(word for word in words if word in package.extras)
    groups = tuple(word for word in words if word in project.groups)
    if extras or groups:
        return Choice(extras, groups)
    candidates = (pattern.format(word) for word in words for pattern in _FILE_NAMES)
    return Choice(files=tuple(name for name in candidates if (project.folder / name).is_file())[:1])


def needs_of(project: Project, package: Package, choice: Choice, machine: str) -> ProjectNeeds:
    _check_names("--extra", choice.extras, package.extras)
    _check_names("--group", choice.groups, tuple(project.groups))
    needs = ProjectNeeds()
    extras = set(choice.extras)
    for group in map(names.canonical, choice.groups):
        where = project.settings.where(f"the group {group}")
        needs.requires += [parsed(text, where) for text in project.groups[group]]
    for name in choice.files:
        extras |= _add_file(needs, project, name)
    listed = for_linux(needs.requires, machine)
    for wanted in listed:
        if wanted.name == package.name:
            extras |= wanted.extras
    others = [wanted for wanted in listed if wanted.name != package.name]
    return replace(
        needs,
        requires=[*package.requirements(extras, machine), *others],
        constraints=for_linux(needs.constraints, machine),
    )


def _add_file(needs: ProjectNeeds, project: Project, name: str) -> set[str]:
    """Returns the extras that a line such as `-e .[full]` names."""
    path = project.folder / name if (project.folder / name).exists() else Path(name)
    listing = read_any_listing(path, name)
    needs.requires += listing.asked
    needs.constraints += listing.constraints
    if listing.asked or listing.located:
        needs.notes += [f"{name}: {note}" for note in listing.notes if note not in listing.dropped]
    else:  # a lock file says which versions, and the project which packages
        pins = [Requirement(package + pin) for package, pin in listing.wanted.items()]
        needs.constraints += [*pins, *listing.conditional]
    extras: set[str] = set()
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
