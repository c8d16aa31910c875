"""A case that runs in a copy of the user's project: a command, a test, a script or a notebook."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.assets import file_asset, tidy
from fixedin.lab.projects.project import LOCK_FILES, declaration_in, project_around
from fixedin.lab.surroundings import is_too_wide
from fixedin.model import Asset, Case, Limits, Step
from fixedin.outside.uv_workspace import workspace_root
from fixedin.request.adjustments import Adjustments
from fixedin.request.local_packages import folder_named, is_place
from fixedin.text import one_line, shown

_LIMITS = Limits(timeout=1800)


@dataclass(frozen=True)
class Home:
    """The folder that is copied, and the folder in it where the command starts."""

    root: Path
    starts_in: str = ""
    member: str = ""  # the project's own folder, where the root is its workspace's

    @classmethod
    def of(cls, project: Path, start: Path) -> Home:
        root = workspace_root(project)
        starts_in, member = ("/".join(path.relative_to(root).parts) for path in (start, project))
        return cls(root, starts_in, member)

    @property
    def folder(self) -> Path:
        return self.root / self.member


def find_home(word: str | Path | None, changes: Adjustments) -> Home | None:
    if changes.project is not None:
        if not Path(changes.project).is_dir():
            raise BadInput(f"--project: there is no folder '{changes.project}'. Check the path.")
        folder = tidy(Path(changes.project))
        return Home.of(folder, folder)
    if changes.command:
        folder = project_around(Path.cwd()) or Path.cwd()
        if is_too_wide(folder):
            raise BadInput(f"All of {folder} would be copied. Go to the project, or use --project.")
        return Home.of(folder, Path.cwd())
    file, is_test, _ = str(word).partition("::")
    if is_test and (around := project_around(Path(file).parent)):
        return Home.of(around, around)
    if changes.extras or changes.groups:
        raise BadInput("--extra and --group: are for a project. Add --project DIR.")
    return None


def is_project(text: str, home: Home | None) -> bool:
    """As in `--with '.[test]'`."""
    return home is not None and is_place(text) and folder_named(text)[0] == home.folder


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
    path = tidy(Path(file) if Path(file).exists() else home.folder / file)
    is_inside = path.is_file() and path.is_relative_to(home.folder)
    if is_test:
        if not is_inside:
            raise BadInput(
                f"'{file}' is not a file of the project {shown(home.folder)}. Check the path."
            )
        return _command_case(home, ["pytest", f"{path.relative_to(home.folder)}::{test}"], given)
    case = load(path if path.exists() else word)
    if len(case.steps) > 1 or case.workarounds:
        raise BadInput(f"--project: {case.name} has several steps. Name one script, or a command.")
    step = _in_its_place(case.steps[0], home, given) if is_inside else case.steps[0]
    requires = tuple(text for text in step.requires if text not in step.guessed)
    return replace(case, steps=(replace(step, requires=requires),), assumed=(), fails_in=None)


def _in_its_place(step: Step, home: Home, given: tuple[Asset, ...]) -> Step:
    """It finds its modules and its data in the copy, as it does in the project."""
    inside = step.source.relative_to(home.folder)
    if step.cells:
        starts_in = "/".join(step.source.parent.relative_to(home.root).parts)
        script = tuple(asset for asset in step.files if asset.name == step.runs)
        notes = step.notebook_notes  # the project gives it its files and packages
        return replace(step, files=script, seeds=given, starts_in=starts_in, notes=notes)
    return replace(
        step,
        script="pytest" if step.pytest else "python",
        args=(str(inside), *step.args),
        is_command=True,
        files=(),
        seeds=(file_asset(step.source, str(inside)), *given),  # git may not have it
        starts_in=home.member,
        notes=(),
    )


def _command_case(home: Home, command: Sequence[str], given: tuple[Asset, ...]) -> Case:
    words = _as_in_a_container(list(command), home.root)
    title = one_line(shlex.join(words))
    source = declaration_in(home.folder) or home.folder / "requirements.txt"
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
    return Case(home.folder.name, title, source, (step,), limits=_LIMITS)


def _as_in_a_container(words: list[str], root: Path) -> list[str]:
    if len(words) == 1 and " " in words[0] and not Path(words[0]).exists():
        raise BadInput(f"COMMAND: '{words[0]}' is one word. Leave out the quotes, or use sh -c.")
    program = Path(words[0])
    if (program.parent.parent / "pyvenv.cfg").is_file():
        words[0] = program.name
    return [word.replace(f"{root}/", "/work/") for word in words]


def unused_lock(home: Home, changes: Adjustments) -> str | None:
    """A note, if the project has a lock file that the user may expect to count."""
    lock = next((name for name in LOCK_FILES if (home.root / name).is_file()), None)
    if lock is None or changes.requirements:
        return None
    return f"{lock} was not used. To hold its versions, add --requirements {lock}."
