"""The packages that a report's code needs, and the releases that its versions may mean."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from packaging.version import Version

from fixedin import names
from fixedin.authoring.report.reading import MOST_PACKAGES, Reading, imported_modules
from fixedin.authoring.report.versions import PYTHON, Mention
from fixedin.commands.why.report_places import StatedRelease
from fixedin.errors import LabError
from fixedin.lab.imports import third_party
from fixedin.oracles.report_words import Stance
from fixedin.outside.index import Published
from fixedin.request.imported import check_imports
from fixedin.running.context import Catalog

_MOST_VERSIONS = 20  # of one package, and of those with no package
_NEVER = datetime.min.replace(tzinfo=UTC)
Projects = Mapping[str, Mapping[str, Published]]


@dataclass(frozen=True)
class Imported:
    packages: Sequence[str]
    missing: Sequence[str]  # modules that no project has


def imported_by(code: str, reading: Reading, catalog: Catalog) -> Imported:
    """The report's pip lines count too. Of a library's builds, it is the one that is named."""
    modules = imported_modules(code)
    guesses = third_party(modules)[:MOST_PACKAGES]
    sought = [module for module in modules if set(guesses) >= set(third_party([module]))]
    installed = list(reading.parts.installed.wanted)[:MOST_PACKAGES]
    named = [*installed, *stated_versions(reading)]
    checked = check_imports(catalog, sought, named)
    builds = {names.library(name): name for name in (*checked.corrected(guesses), *installed)}
    for name in reversed(named):
        if names.library(name) in builds and name != names.library(name):
            builds[names.library(name)] = name
    return Imported(sorted(builds.values()), sorted(checked.missing.values()))


def stated_versions(reading: Reading) -> dict[str, list[str]]:
    """As they are written, for each package that has a name. Those said to work come last."""
    stated: dict[str, list[str]] = {}
    for mention in sorted(reading.mentions, key=lambda one: one.stance is Stance.RIGHT):
        if mention.package and mention.version not in stated.get(mention.package, ()):
            stated.setdefault(mention.package, []).append(mention.version)
    return stated


def projects_of(packages: Collection[str], reading: Reading, catalog: Catalog) -> Projects:
    """Leaves a package out if the index does not answer."""
    projects = {}
    for package in packages:
        if _mentions_of(package, reading):
            try:
                projects[package] = catalog.project(package) or {}
            except LabError:
                continue
    return projects


def stated_releases(reading: Reading, projects: Projects) -> list[StatedRelease]:
    """Each version that is a release of one of these packages, the likeliest to fail first."""
    mentions: dict[tuple[str, str], list[Mention]] = {}
    for package, project in projects.items():
        meant: dict[str, str | None] = {}
        for mention in _mentions_of(package, reading):
            if mention.version not in meant and len(meant) < 2 * _MOST_VERSIONS:
                meant[mention.version] = names.match_version(mention.version, list(project))
            release = meant.get(mention.version)
            if release and (mention.package or project[release].wheels):
                mentions.setdefault((package, release), []).append(mention)

    def unlikeliness(key: tuple[str, str]) -> tuple[object, ...]:
        """Of two packages with one unnamed version, it is more likely the later release."""
        own = mentions[key]
        is_named = any(mention.package for mention in own)
        day = projects[key[0]][key[1]].first_upload or _NEVER
        return (*unlikeliness_of(own), timedelta() if is_named else _NEVER - day)

    releases = []
    for package, release in sorted(mentions, key=unlikeliness):
        own = mentions[package, release]
        is_named = any(mention.package for mention in own)
        releases.append(StatedRelease(package, release, is_named, _is_said_to_work(own)))
    return releases


def unlikeliness_of(mentions: Sequence[Mention]) -> tuple[bool, ...]:
    """Those of one version. An error's own text says most, and then a form's field."""
    return (
        _is_said_to_work(mentions),
        not any(mention.package for mention in mentions),
        not any(mention.package and mention.is_in_error for mention in mentions),
        not any(mention.is_listed for mention in mentions),
        not any(mention.stance is Stance.WRONG for mention in mentions),
        all(mention.version.count(".") == 1 for mention in mentions),
    )


def nightly_builds(reading: Reading, packages: Collection[str]) -> dict[str, str]:
    builds: dict[str, str] = {}
    for mention in reading.mentions:
        package = mention.package or ""
        if package in packages and Version(mention.version).is_devrelease:
            builds.setdefault(package, mention.version)
    return builds


def python_of(reading: Reading) -> str | None:
    """The one that it is likeliest to fail on, if the lab has such a Python."""
    pythons = [mention for mention in reading.mentions if mention.package == PYTHON]
    for mention in sorted(pythons, key=lambda one: unlikeliness_of([one])):
        version = Version(mention.version)
        if version >= Version("3.6"):
            return ".".join(map(str, version.release[:3]))
    return None


def _mentions_of(package: str, reading: Reading) -> list[Mention]:
    """A version with no name is no candidate here if another package has it by name."""
    library = names.library(package)
    named = [one for one in reading.mentions if one.package]
    own = [one for one in named if names.library(one.package or "") == library]
    taken = {one.version for one in named} - {one.version for one in own}
    return own + [one for one in reading.mentions if not one.package and one.version not in taken]


def _is_said_to_work(mentions: Sequence[Mention]) -> bool:
    stances = [mention.stance for mention in mentions]
    return stances.count(Stance.RIGHT) >= max(1, stances.count(Stance.WRONG))
