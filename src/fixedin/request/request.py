"""A case together with what the user changed about it: the start of run, shell, bisect, blame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.lab.conda_specs import checked_specs
from fixedin.lab.dependencies import merged
from fixedin.lab.folder import Lab
from fixedin.lab.given import given_files, given_variables, model_files, under_short_names
from fixedin.lab.one_step import StepRequirement, check_steps
from fixedin.lab.placement import (
    as_reported,
    in_image,
    why_not_applicable,
    with_conda,
    with_local,
    with_python,
    with_requirements,
    with_step_requirements,
)
from fixedin.model import Asset, Case, Image, Step, Trial, Workaround
from fixedin.outside.git import Commit
from fixedin.outside.hub import Model, snapshot
from fixedin.request.addresses import with_addresses_built
from fixedin.request.adjustments import Adjustments, adjusted
from fixedin.request.images import all_images
from fixedin.request.imported import refuse_missing, with_checked_imports
from fixedin.request.local_packages import LocalPackages, is_place
from fixedin.request.model_case import is_a_model_file, model_case, model_meant, with_model_options
from fixedin.request.named_case import named_case
from fixedin.request.project_case import Home, case_in, find_home, is_project
from fixedin.request.project_packages import with_project
from fixedin.request.requirement_files import with_requirement_files
from fixedin.request.runners import without_runner
from fixedin.results.changes import without_edited_workarounds
from fixedin.results.folder import read_results
from fixedin.results.matrix import CaseInfo, Results
from fixedin.running.context import Context
from fixedin.sources import Addition
from fixedin.text import suggestion

MAX_REPEAT = 1000


@dataclass(frozen=True)
class Request:
    case: Case
    row: Workaround | None
    image: Image | None
    requires: tuple[str, ...]
    python: str | None
    is_dated: bool = False  # by --as-of
    additions: tuple[Addition, ...] = ()
    home: Home | None = None  # of the project that it runs in
    conda: tuple[str, ...] = ()
    asked: tuple[str | Path | None, Adjustments] = (None, Adjustments())  # what it was read from
    step_requires: tuple[StepRequirement, ...] = ()

    @property
    def why_not_applicable(self) -> str | None:
        return why_not_applicable(self.case, self.row, self.image) if self.image else None

    @property
    def trial(self) -> Trial:
        trial = as_reported(self.case, self.row)
        if self.image:
            trial = in_image(trial, self.image)
        for added in self.additions:
            trial = with_local(trial, added)
        trial = with_requirements(trial, self.requires, "--with")
        trial = with_conda(trial, self.conda)
        if trial.reference:
            trial = replace(trial, reference=self._with_additions(trial.reference))
        if self.python:
            trial = with_python(trial, self.python)
        return with_step_requirements(trial, self.step_requires, "--with")

    def _with_additions(self, reference: Trial) -> Trial:
        """What --with adds, and does not replace, the script needs in the reference too."""
        named = {names.library_of(text) for spec in reference.specs for text in spec.requires}
        for added in self.additions:
            if names.library(added.name) not in named:
                reference = with_local(reference, added)
        others = [text for text in self.requires if names.library_of(text) not in named]
        return with_requirements(reference, others, "--with")


def read_request(
    context: Context,
    case_name: str | Path | None,
    changes: Adjustments,
    *moving: str,
    commit: Commit | None = None,
    from_pins: bool = False,
) -> Request:
    """`moving` are the packages that the command bisects or sweeps; `commit` is the project's."""
    changes = without_runner(changes)
    if not changes.command:
        case_name = model_meant(case_name, changes.hf)
    if (case_name is None) == (not changes.command):
        raise BadInput("Name one thing to run: a CASE, or a command after --, as in `-- pytest`.")
    home = find_home(case_name, changes)
    typed = [StepRequirement.of(text) for text in changes.requires]
    for_all = [one.text for one in typed if one.step is None]
    from_index = [text for text in for_all if not is_place(text)]
    words = [names.name_of(names.requirement(text, "--with")) for text in from_index]
    wanted = [names.package_for(word) for word in (*words, *moving)]
    python = changes.python and names.python_specifier(changes.python, "--python")
    conda = checked_specs(changes.conda, "--conda")
    case = adjusted(_case(context, case_name, changes, home, wanted), changes)
    case = with_addresses_built(context, case, wanted)
    hf = () if is_a_model_file(case_name) else changes.hf
    case = _given_more(context, case, changes.env, hf)
    image = None if changes.image is None else _image(context, changes.image)
    if home:
        case = with_project(context, case, home, changes, commit, from_pins)
    elif changes.requirements:
        case = with_requirement_files(context, case, changes.requirements)
    places = [text for text in for_all if is_place(text) and not is_project(text, home)]
    additions = tuple(_addition(context, case, python, place) for place in places)
    _refuse_moving_local(case, additions, wanted)
    case = with_model_options(case, changes, [*wanted, *(added.name for added in additions)])
    provided = {names.package_for(module) for added in additions for module in added.modules}
    if not home:
        case = _with_real_projects(context, case, [*wanted, *provided], bool(image))
    row = _row(case, changes.workaround)
    is_all_provided = provided and all(provided.issuperset(step.guessed) for step in case.steps)
    if not is_all_provided:
        for guess in case.assumed:
            context.monitor.warn(guess.note)
    requires = tuple(_exact_requirement(context, case, image, text) for text in from_index)
    names.one_build_each(requires, "--with")
    is_dated = changes.as_of is not None
    asked = case_name, changes
    request = Request(case, row, image, requires, python, is_dated, additions, home, conda, asked)
    request = _with_step_requires(context, request, [one for one in typed if one.step])
    moves_a_package = bool(moving) and "python" not in wanted
    return _on_its_python(context, request) if home and moves_a_package else request


def _with_step_requires(
    context: Context, request: Request, typed: Sequence[StepRequirement]
) -> Request:
    case = request.case
    check_steps([one.step for one in typed], (request.row or case).steps, "--with")
    exact = []
    for step, text in typed:
        exact.append(StepRequirement(step, _exact_requirement(context, case, request.image, text)))
    return replace(request, step_requires=tuple(exact))


def _with_real_projects(context: Context, case: Case, named: list[str], has_image: bool) -> Case:
    case, missing = with_checked_imports(context.catalog, case, named, has_image)
    required = {names.library_of(text) for step in case.steps for text in step.requires}
    # A package that no import explains may be the one that brings the module.
    if {*required, "python"} >= set(map(names.library, named)):
        refuse_missing(missing)
    return case


def _on_its_python(context: Context, request: Request) -> Request:
    """A later release would bring a later Python, which the project's own pins may not bear."""
    (step,) = request.case.steps
    try:
        (lock,) = context.runs.locks(request.trial)
    except Unavailable:
        return request
    python = step.python or f"<={lock.minor}.99"
    return replace(request, case=replace(request.case, steps=(replace(step, python=python),)))


def _case(
    context: Context,
    word: str | Path | None,
    changes: Adjustments,
    home: Home | None,
    wanted: Sequence[str],
) -> Case:
    if word is not None and is_a_model_file(word):
        return model_case(context, word, changes)
    given = given_files(changes.files)
    if home:
        return case_in(
            home, word, changes, given, lambda name: named_case(context.lab, name, given, wanted)
        )
    file, is_test, test = str(word).partition("::")
    case = named_case(context.lab, file, given, wanted)
    if not is_test:
        return case
    step = case.steps[-1]
    requires = merged([*step.requires, "pytest"])
    return replace(case, steps=(replace(step, pytest=True, node=f"::{test}", requires=requires),))


def _given_more(context: Context, case: Case, env: Sequence[str], hf: Sequence[str]) -> Case:
    """Every step gets the variables and the models."""
    variables = given_variables(env)
    models: list[Asset] = []
    for model in [Model.named(text) for text in hf]:
        with context.monitor.task(f"fetching {model.repository}"):
            models += model_files(model.repository, model.revision, snapshot(model), model.has)
    if not variables and not models:
        return case

    def with_more(step: Step) -> Step:
        aliases = {asset.name: asset for asset in under_short_names(models, step)}
        files = aliases | {asset.name: asset for asset in models}
        return replace(step, variables=variables, files=(*step.files, *files.values()))

    def given(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(map(with_more, steps))

    rows = tuple(replace(row, steps=given(row.steps)) for row in case.workarounds)
    return replace(case, steps=given(case.steps), workarounds=rows)


def _addition(context: Context, case: Case, python: str | None, place: str) -> Addition:
    packages = LocalPackages(context, python or case.steps[-1].python)
    named = [text for step in case.steps for text in step.requires]
    name, *requires = packages.add(place, Path.cwd(), named)
    return Addition(name, tuple(requires), tuple(packages.found), frozenset(packages.modules))


def _refuse_moving_local(case: Case, additions: Sequence[Addition], wanted: Sequence[str]) -> None:
    step = case.steps[-1]
    own = [package.name for package in step.local if package.source.editable is not None]
    for name in (*own, *(added.name for added in additions)):
        if name in wanted:
            raise BadInput(
                f"{name} is installed from your own source, so its releases cannot be tried too. "
                "Name one of its dependencies, or leave that source out."
            )


def stored_results(lab: Lab, request: Request) -> tuple[Results, CaseInfo | None]:
    """For a case of the lab: the results that are about its present text, and its entry."""
    if not lab.owns(request.case):
        return Results(), None
    try:
        case = named_case(lab, request.case.name)
    except BadInput:  # it can be read only with what the command line adds
        return Results(), None
    info = CaseInfo.of(case)
    stored = without_edited_workarounds(read_results(lab.results), [info])
    is_current = any((old.name, old.digest) == (info.name, info.digest) for old in stored.cases)
    return stored if is_current else replace(stored, cells=()), info


def is_as_stored(request: Request, case: CaseInfo | None) -> bool:
    """Whether the request asks just what the lab's results answer."""
    return case is not None and request.row is None and request.trial.digest == case.digest


def check_repeat(repeat: int) -> int:
    if not 1 <= repeat <= MAX_REPEAT:
        raise BadInput(f"--repeat: must be from 1 to {MAX_REPEAT}.")
    return repeat


def meant_package(word: str, named: Sequence[str]) -> str:
    """`cv2` and `OpenCV` mean whichever build of it the steps name."""
    exact, meant = names.canonical(word), names.package_for(word)
    if exact in named or exact == meant:
        return exact
    return next((name for name in named if names.library(name) == names.library(meant)), meant)


def _row(case: Case, name: str | None) -> Workaround | None:
    rows = {row.name: row for row in case.workarounds}
    if name is not None and name not in rows:
        advice = suggestion(name, rows) or f" It has: {', '.join(rows) or 'none'}."
        raise BadInput(f"--workaround: {case.name} has no '{name}'.{advice}")
    return rows.get(name or "")


def _image(context: Context, name: str) -> Image:
    images = {image.name: image for image in all_images(context)}
    if name not in images:
        columns = [image.name for image in images.values() if image.family == name]
        advice = f" Name one of its columns, such as {columns[-1]}." if columns else ""
        raise BadInput(f"--image: there is no image '{name}'.{advice or suggestion(name, images)}")
    return images[name]


def _exact_requirement(context: Context, case: Case, image: Image | None, text: str) -> str:
    """A `--with` requirement, where `cv2==4.6.0` means opencv-python==4.6.0.66."""
    typed = names.requirement(text, "--with")
    named = [names.name_of(requirement) for step in case.steps for requirement in step.requires]
    name = meant_package(names.name_of(typed), named)
    meant = name + typed.removeprefix(names.name_of(typed))
    if pin := names.pin_of(meant):
        try:
            index = (image.index if image else None) or case.steps[-1].uv.index
            version = context.catalog.release_meant(name, pin, index)
        except (BadInput, LabError):
            version = pin  # locking it gives the fuller message
        meant = meant.replace(f"=={pin}", f"=={version}", 1)
    if meant != typed:
        context.monitor.warn(f"taking {text} to mean {meant}")
    return meant
