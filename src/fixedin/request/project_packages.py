"""What is installed for a project's command: the project, its workspace and their dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.indexes import joined_indexes
from fixedin.lab.conda_specs import merged_specs
from fixedin.lab.dependencies import merged
from fixedin.lab.projects.needs import Choice, ProjectNeeds, needs_of, pinning_choice, usual_choice
from fixedin.lab.projects.origins import Origins
from fixedin.lab.projects.project import Project
from fixedin.lab.uv_table import NEVER, read_project_limits
from fixedin.model import Case, Step, UvTable
from fixedin.outside import git, host
from fixedin.outside.uv_settings import with_its_login
from fixedin.outside.uv_workspace import workspace_members
from fixedin.request.adjustments import Adjustments
from fixedin.request.local_packages import LocalPackages, Workspace, folder_named, is_place
from fixedin.request.project_case import Home, is_project
from fixedin.request.runners import EVERY
from fixedin.running.context import Context


def with_project(
    context: Context,
    case: Case,
    home: Home,
    changes: Adjustments,
    commit: git.Commit | None,
    from_pins: bool,
) -> Case:
    """The project is as at `commit`, or else as it is in its folder.

    With `from_pins`, its lock file or its files of pins count without being named.
    """
    (step,) = case.steps
    sources = context.sources
    source = sources.of_commit(commit, home.root.name) if commit else sources.of_folder(home.root)
    root = Project.at(sources.folder(source) if commit else home.root)
    project = Project.at(root.folder / home.member)
    members = {Project.at(folder).name: folder for folder in workspace_members(root.folder)}

    chosen_python = changes.python and names.python_specifier(changes.python, "--python")
    python = step.python
    if not python and not chosen_python:
        python = project.pinned_python or root.pinned_python
    workspace = Workspace(root.folder, source, members)
    packages = LocalPackages(context, chosen_python or python, workspace)
    package = packages.package_in(project) if project.is_package else project.application

    named = [text for text in changes.requires if not is_place(text)]
    replaced = {names.name_of(names.requirement(text, "--with")) for text in named}
    choice = _choice(changes, home, project, package.extras)
    usual = usual_choice(project, package, choice, step.pytest, "pytest" in replaced)
    if usual:
        context.monitor.warn(f"taking the project's dependencies with {usual.options}")
    if from_pins:
        usual += pinning_choice(project, root.folder, choice, usual)
    needs = needs_of(project, package, choice + usual, host.architecture(), root.folder)
    programs = programs_of(context, needs)

    packages.origins.add(project.origins(needs.chosen, host.architecture()))
    packages.origins.add(root.origins(needs.chosen, host.architecture()))
    packages.origins.add(Origins(needs.indexes))
    requires = [*step.requires, *(local.name for local in packages.found)]
    requires += packages.plain(needs.requires, project.folder, replaced)
    places = list(needs.places)
    if not project.name:  # a workspace's root that is no project stands for all its members
        places += map(str, members.values())
    for place in places:
        requires += packages.add(place, project.folder)
    if step.pytest:
        requires.append("pytest")

    limits, notes = read_project_limits(root.uv_settings)
    for note in (*needs.notes, *notes):
        context.monitor.warn(note)
    unused = members.keys() - set(map(names.name_of, requires)) - replaced
    step = replace(
        step,
        requires=merged(requires),
        python=python or needs.python or (None if project.is_package else project.python_range),
        uv=_uv_table(step, limits, needs, _index(packages.origins), unused),
        conda=merged_specs([*programs, *step.conda]),
        project=source,
        local=tuple(packages.found),
        listed_in=tuple(dict.fromkeys(path.resolve() for path in needs.files)),
        own_modules=frozenset(_modules_in([root.folder, *members.values()])),
    )
    return replace(case, steps=(step,))


def _choice(changes: Adjustments, home: Home, project: Project, known: tuple[str, ...]) -> Choice:
    extras = list(known if EVERY in changes.extras else changes.extras)
    for text in changes.requires:
        if is_project(text, home):
            extras += sorted(folder_named(text)[1])
    groups = project.groups if EVERY in changes.groups else changes.groups
    return Choice(tuple(extras), tuple(groups), tuple(map(str, changes.requirements)))


def programs_of(context: Context, needs: ProjectNeeds) -> list[str]:
    """Takes those of an environment.yml's entries that are not Python's out of the requirements."""
    programs = list(needs.programs)
    if needs.undecided:
        of_python = context.catalog.python_packages_of_conda(sorted(needs.undecided))
        others = needs.undecided.keys() - of_python
        programs += [needs.undecided[name] for name in others]
        left_out = set(map(names.canonical, others))
        needs.requires = [wanted for wanted in needs.requires if wanted.name not in left_out]
    return programs


def _uv_table(
    step: Step, limits: UvTable, needs: ProjectNeeds, index: str | None, unused: set[str]
) -> UvTable:
    """An index's package never stands in for one of the workspace's `unused` members."""
    return replace(
        step.uv,
        as_of=step.uv.as_of or limits.as_of,
        index=" ".join(filter(None, [step.uv.index, index])) or None,
        constraints=(*step.uv.constraints, *limits.constraints, *map(str, needs.constraints)),
        lasting_overrides=(*limits.overrides, *(f"{name}; {NEVER}" for name in sorted(unused))),
    )


def _index(origins: Origins) -> str | None:
    urls = [with_its_login(index.name, index.url) for index in origins.indexes]
    by_name: dict[str, str] = {}
    shared = []
    for index, url in zip(origins.indexes, urls, strict=True):
        by_name.setdefault(index.name, url)
        if not index.is_explicit:
            shared.append(url)
    by_package = {}
    for package, name in origins.index_of.items():
        if name in by_name:
            by_package[package] = by_name[name]
        elif name != "pypi":
            raise BadInput(
                f"The project takes {package} from the index '{name}', and gives no address for "
                "it. Add that index to pyproject.toml."
            )
    return joined_indexes(shared, by_package)


def _modules_in(folders: list[Path]) -> Iterator[str]:
    """A submodule counts even where its folder is empty."""
    for folder in folders:
        for path in (*folder.glob("*"), *folder.glob("src/*")):
            if path.suffix == ".py" or path.is_dir():
                yield path.stem
    for submodule in git.submodules(folders[0] / ".gitmodules"):
        yield Path(submodule).name
