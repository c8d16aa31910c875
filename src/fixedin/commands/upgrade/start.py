"""Where an upgrade starts: the project's pins, and the command that checks them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.commands.upgrade.stack import VersionSet
from fixedin.errors import BadInput, FixedinError, Unavailable
from fixedin.lab.dependencies import for_linux, merged, parsed
from fixedin.lab.header import parse_header
from fixedin.lab.listings.reading import read_any_listing
from fixedin.lab.projects.project import LOCK_FILES, Project, project_around
from fixedin.lab.surroundings import is_too_wide
from fixedin.model import Trial
from fixedin.models.runtimes import RUNTIMES, runtime_of
from fixedin.outside import host
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import only_moving, spec_of, with_spec
from fixedin.request.adjustments import Adjustments
from fixedin.request.kinds import InputKind, kind_of
from fixedin.request.model_case import is_a_model_file, model_meant
from fixedin.request.project_case import Home
from fixedin.request.request import Request, meant_package, read_request
from fixedin.running.context import Context
from fixedin.text import read_text, shown, suggestion


@dataclass(frozen=True)
class StartingPoint:
    candidate: VersionSet
    home: Home | None  # None for a script whose header has the pins
    files: Sequence[Path]  # that list or lock its packages
    named: Sequence[str]  # the packages that may move; if there are none, all may
    other_ranges: Sequence[str]
    day: str | None  # as the user gave it

    @property
    def lock_file(self) -> Path | None:
        return next((path for path in self.files if path.name in LOCK_FILES), None)

    @property
    def in_words(self) -> str:
        places = [shown(path) for path in self.files[:3]]
        places += [f"the releases of {self.day}"] if self.day else []
        return " and ".join(places) or "what the project declares"

    @property
    def every_python(self) -> str | None:
        """Poetry locks one release of a package for all Pythons that the project supports."""
        if self.home and self.lock_file and self.lock_file.name == "poetry.lock":
            return Project.at(self.home.folder).python_range or ">=3"
        return None


def read_start(
    context: Context, word: str | Path | None, changes: Adjustments, packages: Sequence[str]
) -> StartingPoint:
    if changes.signature or changes.workaround:
        raise BadInput("upgrade: every failure counts. Leave out --signature and --workaround.")
    word = model_meant(word, changes.hf)
    if word is None and not changes.command:
        changes = replace(changes, command=("pytest",))
    if word is not None and changes.project is None and not _has_its_own_pins(word, changes):
        changes = replace(changes, project=_project_here())
    is_model = is_a_model_file(word)
    asked = _without_the_model(changes) if is_model else changes
    request, start = _on_its_own_python(context, None if is_model else word, asked)
    named = [_installed(name, start) for name in packages]
    files = request.case.steps[-1].listed_in if request.home else _given_files(request)
    trial = start.trial
    if is_model:
        trial = _with_the_model(context, word, changes, start, named)
        start = _resolved(context, trial)
    trial = replace(trial, label="the versions that you have now", reference=None)
    if trial.comparison:
        trial = replace(trial, reference=trial)
    ranges = _other_ranges(request.home, files, start)
    start = replace(start, trial=trial)
    return StartingPoint(start, request.home, files, named, list(ranges), changes.as_of)


def _has_its_own_pins(word: str | Path, changes: Adjustments) -> bool:
    path = Path(word)
    if kind_of(path) is not InputKind.SCRIPT or not path.is_file() or changes.requirements:
        return False
    header = parse_header(read_text(path), path)
    return bool(header and header.strings("dependencies"))


def _given_files(request: Request) -> Sequence[Path]:
    return [request.case.steps[-1].source]


def _project_here() -> Path:
    folder = project_around(Path.cwd()) or Path.cwd()
    if is_too_wide(folder):
        raise BadInput(f"All of {folder} would be copied. Go to the project, or use --project.")
    return folder


def _on_its_own_python(
    context: Context, word: str | Path | None, changes: Adjustments
) -> tuple[Request, VersionSet]:
    """--python is the start's too, unless the project names another, or its pins need another."""
    request = read_request(context, word, changes, from_pins=True)
    home = request.home
    has_its_own = home and any(Project.at(at).pinned_python for at in (home.folder, home.root))
    if changes.python and (has_its_own or not _can_install(context, request.trial)):
        own = read_request(context, word, replace(changes, python=None), from_pins=True)
        if _can_install(context, own.trial):
            request = own
    return request, _resolved(context, request.trial)


def _can_install(context: Context, trial: Trial) -> bool:
    try:
        context.runs.locks(trial)
    except Unavailable:
        return False
    return True


def _resolved(context: Context, trial: Trial) -> VersionSet:
    trial = only_moving(trial, len(trial.steps) - 1)
    try:
        return VersionSet(trial, context.runs.locks(trial)[-1].versions)
    except Unavailable as refusal:
        raise FixedinError(
            f"The versions that you have now cannot be installed: {refusal}\n"
            "Name the right file with --requirements, or your Python with --python."
        ) from None


def _installed(word: str, start: VersionSet) -> str:
    packages = [name for name in start.versions if name != PYTHON]
    package = meant_package(word, packages)
    if package == PYTHON:
        raise BadInput("PACKAGE: to move Python, use --python X.Y.")
    if package not in packages:
        advice = (
            suggestion(word, packages) or " Give its name alone, or add its --extra or --group."
        )
        raise BadInput(f"PACKAGE: '{word}' is not among what the command installs.{advice}")
    if package in (own.name for own in spec_of(start.trial).local):
        raise BadInput(f"PACKAGE: {package} is installed from your own source. Name a dependency.")
    return package


def _without_the_model(changes: Adjustments) -> Adjustments:
    """What the project installs, whatever runs in it."""
    return Adjustments(
        command=("python",),
        project=changes.project,
        requires=changes.requires,
        python=changes.python,
        as_of=changes.as_of,
        extras=changes.extras,
        groups=changes.groups,
        requirements=changes.requirements,
    )


def _with_the_model(
    context: Context,
    word: str | Path | None,
    changes: Adjustments,
    project: VersionSet,
    named: Sequence[str],
) -> Trial:
    """The model runs among the project's packages, on the runtime that is one of them."""
    runtimes = [name for one in RUNTIMES for name in one.packages if name in project.versions]
    if not runtimes:
        raise BadInput(
            f"The project installs no runtime for {word}. Pin one in its requirements, or give the "
            "release that you use, as in --with onnxruntime==1.17.3."
        )
    runtime = next(filter(runtime_of, named), runtimes[0])
    if others := [name for name in runtimes if name != runtime]:
        context.monitor.warn(
            f"The model runs on {runtime} only. To check {others[0]}, name it as PACKAGE."
        )
    if changes.project and not Path(str(word)).exists() and not changes.hf:
        word = Path(changes.project, str(word))
    alone = replace(changes, project=None, requirements=(), extras=(), groups=(), as_of=None)
    trial = read_request(context, word, replace(alone, requires=(runtime,))).trial
    trial = only_moving(trial, len(trial.steps) - 1)
    spec = spec_of(project.trial)
    own = {package.name for package in spec.local}  # the model imports none of them
    requires = [text for text in spec.requires if names.name_of(text) not in own]
    spec = replace(
        spec,
        requires=merged([*requires, *spec_of(trial).requires]),
        python=f"=={project.versions[PYTHON]}",
        local=(),
        for_gpu=spec_of(trial).for_gpu,
    )
    return with_spec(trial, spec, trial.label)


def _other_ranges(home: Home | None, files: Sequence[Path], start: VersionSet) -> Iterator[str]:
    """A lock file is for every extra and group, and a compiled file for its requirements.in."""
    wanted = []
    extras: Sequence[str] = ()
    if home and any(path.name in LOCK_FILES for path in files):
        project = Project.at(home.folder)
        texts = [text for group in project.groups.values() for text in group]
        wanted += [parsed(text, shown(home.folder)) for text in project.application.requires]
        wanted += [parsed(text, shown(home.folder)) for text in texts if "://" not in text]
        extras = project.application.extras
    for source in (path.with_suffix(".in") for path in files):
        if source.is_file() and source not in files:
            wanted += read_any_listing(source).asked
    for requirement in for_linux(wanted, host.architecture(), ["", *extras]):
        version = start.versions.get(requirement.name)
        if version and requirement.specifier.contains(version, prereleases=True):
            requirement.extras = set()
            yield str(requirement)
