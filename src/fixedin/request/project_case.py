"""A case that runs in a copy of the user's project: a command, a test, a script or a notebook."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.assets import file_asset, tidy
from fixedin.lab.dependencies import merged
from fixedin.lab.project import LOCK_FILES, Project, declaration_in, project_around
from fixedin.lab.project_needs import Choice, needs_of, usual_choice
from fixedin.lab.surroundings import is_too_wide
from fixedin.model import Asset, Case, Limits, Step
from fixedin.outside import host
from fixedin.outside.git import Commit
from fixedin.request.adjustments import Adjustments
from fixedin.request.local_packages import LocalPackages, folder_named, is_place
from fixedin.running.context import Context
from fixedin.text import one_line, shown

_LIMITS = Limits(timeout=1800)
_RUNNERS = (
    "uv",
    "poetry",
    "pdm",
    "pipenv",
    "pixi",
)  # the container's environment stands for theirs


@dataclass(frozen=True)
class Home:
    """The project's folder, and the folder in it where the command starts."""

    root: Path
    starts_in: str = ""


def find_home(word: str | Path | None, changes: Adjustments) -> Home | None:
    if changes.project is not None:
        if not Path(changes.project).is_dir():
            raise BadInput(f"--project: there is no folder '{changes.project}'. Check the path.")
        return Home(tidy(Path(changes.project)))
    if changes.command:
        root = project_around(Path.cwd()) or Path.cwd()
        if is_too_wide(root):
            raise BadInput(f"All of {root} would be copied. Go to the project, or use --project.")
        return Home(root, "/".join(Path.cwd().relative_to(root).parts))
    file, is_test, _ = str(word).partition("::")
    if is_test and (around := project_around(Path(file).parent)):
        return Home(around)
    if changes.extras or changes.groups or changes.requirements:
        raise BadInput("--extra, --group and --requirements: are for a project. Add --project DIR.")
    return None


def is_project(text: str, home: Home | None) -> bool:
    """As in `--with '.[test]'`."""
    return home is not None and is_place(text) and folder_named(text)[0] == home.root


def case_in(
    home: Home,
    word: str | Path | None,
    changes: Adjustments,
    given: tuple[Asset, ...],
    load: Callable[[str | Path], Case],
) -> Case:
    """The case, as yet without the project. `load` reads a script or a case's folder."""
    if word is None:
        return _command_case(home, changes.command, given)
    file, is_test, test = str(word).partition("::")
    path = tidy(Path(file) if Path(file).exists() else home.root / file)
    is_inside = path.is_file() and path.is_relative_to(home.root)
    if is_test:
        if not is_inside:
            raise BadInput(
                f"'{file}' is not a file of the project {shown(home.root)}. Check the path."
            )
        return _command_case(home, ["pytest", f"{path.relative_to(home.root)}::{test}"], given)
    case = load(path if path.exists() else word)
    if len(case.steps) > 1 or case.workarounds:
        raise BadInput(f"--project: {case.name} has several steps. Name one script, or a command.")
    step = _in_its_place(case.steps[0], home, given) if is_inside else case.steps[0]
    requires = tuple(text for text in step.requires if text not in step.guessed)
    return replace(case, steps=(replace(step, requires=requires),), assumed=(), fails_in=None)


def _in_its_place(step: Step, home: Home, given: tuple[Asset, ...]) -> Step:
    """It finds its modules and its data in the copy, as it does in the project."""
    inside = step.source.relative_to(home.root)
    if step.cells:
        script = tuple(asset for asset in step.files if asset.name == step.runs)
        return replace(step, files=script, seeds=given, starts_in="/".join(inside.parts[:-1]))
    return replace(
        step,
        script="pytest" if step.pytest else "python",
        args=(str(inside), *step.args),
        is_command=True,
        files=(),
        seeds=(file_asset(step.source, str(inside)), *given),  # git may not have it
        notes=(),
    )


def _command_case(home: Home, command: Sequence[str], given: tuple[Asset, ...]) -> Case:
    words = _as_in_a_container(list(command), home.root)
    title = one_line(shlex.join(words))
    source = declaration_in(home.root) or home.root / "requirements.txt"
    step = Step(
        script=words[0],
        args=tuple(words[1:]),
        requires=(),
        python=None,
        gpu=False,
        pytest=words[0] in ("pytest", "py.test") or " -m pytest" in title,
        files=(),
        seeds=given,
        source=source,
        is_command=True,
        starts_in=home.starts_in,
    )
    return Case(home.root.name, title, source, (step,), limits=_LIMITS)


def _as_in_a_container(words: list[str], root: Path) -> list[str]:
    if len(words) == 1 and " " in words[0] and not Path(words[0]).exists():
        raise BadInput(f"COMMAND: '{words[0]}' is one word. Leave out the quotes, or use sh -c.")
    if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:]:
        if words[2].startswith("-"):
            raise BadInput(f"COMMAND: leave out `{words[0]} run`. See --extra, --group and --with.")
        words = words[2:]
    program = Path(words[0])
    if (program.parent.parent / "pyvenv.cfg").is_file():
        words[0] = program.name
    return [word.replace(f"{root}/", "/work/") for word in words]


def with_project(
    context: Context, case: Case, home: Home, changes: Adjustments, commit: Commit | None
) -> Case:
    """The project is as at `commit`, or else as it is in its folder."""
    (step,) = case.steps
    sources = context.sources
    source = sources.of_commit(commit, home.root.name) if commit else sources.of_folder(home.root)
    project = Project.at(sources.folder(source) if commit else home.root)
    python = step.python or project.pinned_python
    chosen_python = changes.python and names.python_specifier(changes.python, "--python")
    packages = LocalPackages(context, chosen_python or python)
    package = packages.package(source) if project.is_package else project.application
    named = [text for text in changes.requires if not is_place(text)]
    replaced = {names.name_of(names.requirement(text, "--with")) for text in named}
    choice = _choice(changes, home)
    usual = usual_choice(project, package, choice, step.pytest, "pytest" in replaced)
    if usual:
        context.monitor.warn(f"taking the project's dependencies with {usual.options}")
    choice += usual
    needs = needs_of(project, package, choice, host.architecture())
    requires = [*step.requires, *(local.name for local in packages.found)]
    requires += packages.plain(needs.requires, project.folder, project.places, replaced)
    for place in needs.places:
        requires += packages.add(place, project.folder)
    if step.pytest:
        requires.append("pytest")
    for note in needs.notes:
        context.monitor.warn(note)
    constraints = (*step.uv.constraints, *map(str, needs.constraints))
    step = replace(
        step,
        requires=merged(requires),
        python=python or (None if project.is_package else project.python_range),
        uv=replace(step.uv, constraints=constraints),
        project=source,
        local=tuple(packages.found),
    )
    return replace(case, steps=(step,))


def unused_lock(home: Home, changes: Adjustments) -> str | None:
    """A note, if the project has a lock file that the user may expect to count."""
    lock = next((name for name in LOCK_FILES if (home.root / name).is_file()), None)
    if lock is None or changes.requirements:
        return None
    return f"{lock} was not used. To hold its versions, add --requirements {lock}."


def _choice(changes: Adjustments, home: Home) -> Choice:
    extras = list(changes.extras)
    for text in changes.requires:
        if is_project(text, home):
            extras += sorted(folder_named(text)[1])
    return Choice(tuple(extras), tuple(changes.groups), tuple(map(str, changes.requirements)))
