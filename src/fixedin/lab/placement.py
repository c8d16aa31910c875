"""Where each step runs: one rule for the matrix, `--with` and bisect."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from fixedin import names
from fixedin.lab.conda_specs import merged_specs
from fixedin.lab.dependencies import merged
from fixedin.lab.folder import matches
from fixedin.lab.model_steps import on_runtime
from fixedin.lab.one_step import StepRequirement, is_named, missing_step
from fixedin.lab.sweeps import with_pins_of
from fixedin.model import Case, EnvSpec, Image, Placed, Step, Trial, Workaround
from fixedin.models.runtimes import LIBRARIES
from fixedin.sources import Addition
from fixedin.suites import Selection
from fixedin.text import shown


def subjects(image: Image) -> set[str]:
    """The libraries that an image pins or sweeps."""
    in_one_step = {names.library(swept.package) for swept in image.swept}
    return in_one_step | _pinned(image)


def _pinned(image: Image) -> set[str]:
    return {names.library_of(text) for text in image.requires if names.is_pinned(text)}


def as_reported(case: Case, row: Workaround | None = None) -> Trial:
    """Every step in its own environment. A comparison is with the case's own row."""
    trial = _own_trial(case, row)
    if case.comparison is None:
        return trial
    reference = with_requirements(_own_trial(case, None), case.reference, "reference")
    return replace(trial, reference=replace(reference, label=f"the reference of {case.name}"))


def _own_trial(case: Case, row: Workaround | None) -> Trial:
    steps = (row or case).steps
    fails_in = case.fails_in
    if fails_in and all(step.script != fails_in for step in steps):
        # The workaround swapped that script: the step as far from the end stands for it.
        from_end = [step.script for step in reversed(case.steps)].index(fails_in)
        fails_in = steps[max(0, len(steps) - 1 - from_end)].script
    return Trial(
        label=f"{case.name}/{row.name}" if row else case.name,
        steps=tuple(Placed(step, _own_spec(step, case.as_of), gpu=step.gpu) for step in steps),
        signature=(row and row.signature) or case.signature,
        fails_in=fails_in,
        limits=case.limits,
        bad_output=(row and row.bad_output) or case.bad_output,
        comparison=case.comparison,
    )


def why_not_applicable(case: Case, row: Workaround | None, image: Image) -> str | None:
    if not matches(case.name, image.cases):
        return "the image's file lists other cases under `cases`"
    for globs in (case.images, row.images if row else ("*",)):
        if not matches(image.name, globs) and not matches(image.family or image.name, globs):
            return "the case's file lists other images under `images`"
    swept_steps = [swept.step for swept in image.swept]
    if step := missing_step(swept_steps, (row or case).steps):
        return f"the image moves the step {step}, which this row does not have"
    if not any(swept_steps) and not movable_libraries((row or case).steps) & subjects(image):
        return "no step names a package that the image pins"
    return None


def movable_libraries(steps: Sequence[Step]) -> set[str]:
    named = {names.library_of(text) for step in steps if not step.hold for text in step.requires}
    return named | LIBRARIES if any(step.model for step in steps) else named


def image_spec(image: Image) -> EnvSpec:
    origin = f"{shown(image.source)}: packages"
    return EnvSpec(
        requires=image.requires,
        python=image.python,
        index=image.index,
        foreign_base=image.base is not None,
        origins=tuple((names.name_of(text), origin) for text in image.requires),
        python_from_file=True,
        for_gpu=image.gpu,
        conda=image.conda,
    )


def in_image(trial: Trial, image: Image) -> Trial:
    """Moves each step that names a subject into the image. The others stay as reported."""
    trial = replace(trial, steps=tuple(_on_its_runtime(placed, image) for placed in trial.steps))
    image = _as_needed(image, trial)
    steps = tuple(_moved_into(placed, image) for placed in trial.steps)
    notes = _moving_together(trial, _pinned(image))
    return replace(trial, label=f"{trial.label} in {image.name}", steps=steps, notes=notes)


def _moved_into(placed: Placed, image: Image) -> Placed:
    if for_it := [swept for swept in image.swept if is_named(placed.step, swept.step)]:
        image = with_pins_of(image, for_it)
    elif not _names_any(placed, _pinned(image)):
        return placed
    pinned = _pinned(image)
    base = image_spec(image)
    own = [text for text in placed.spec.requires if names.library_of(text) not in pinned]
    origins = [pair for pair in placed.spec.origins if not _is_in(pair[0], pinned)]
    spec = replace(
        _without_limits_on(placed.spec, pinned),
        requires=_merged(base.requires, own),
        python=image.python or placed.spec.python,
        index=" ".join(filter(None, [base.index, placed.spec.index])) or None,
        foreign_base=base.foreign_base,
        origins=(*base.origins, *origins),
        for_gpu=image.gpu or placed.gpu,
        conda=merged_specs([*placed.spec.conda, *image.conda]),
        local=tuple(one for one in placed.spec.local if not _is_in(one.name, pinned)),
    )
    return Placed(placed.step, spec, True, image.base, image.gpu or placed.gpu)


def _on_its_runtime(placed: Placed, image: Image) -> Placed:
    """Of the runtimes that an image pins, a model takes the one that is swept, or else its own."""
    if not placed.step.runs_a_model:
        return placed
    pinned = [names.name_of(text) for text in image.requires if names.is_pinned(text)]
    own = [name for name in map(names.name_of, placed.spec.requires) if name in pinned]
    step = on_runtime(placed.step, [*(swept.package for swept in image.swept), *own, *pinned])
    return replace(
        placed, step=step, spec=replace(placed.spec, requires=step.requires), gpu=step.gpu
    )


def _as_needed(image: Image, trial: Trial) -> Image:
    """The image without its `on_demand` packages, if no step that can move names any of them."""
    on_demand = set(map(names.library, image.on_demand))
    if not on_demand or any(_names_any(placed, on_demand) for placed in trial.steps):
        return image
    rest = [text for text in image.requires if names.library_of(text) not in on_demand]
    return replace(image, requires=tuple(rest))


def with_requirements(trial: Trial, requires: Sequence[str], origin: str) -> Trial:
    """Replaces each dependency in the steps that name it, and adds those that none names."""
    steps = list(trial.steps)
    unnamed = []
    for text in requires:
        library = names.library_of(text)
        naming = [number for number, placed in enumerate(steps) if _names_any(placed, {library})]
        if not naming:
            unnamed.append(text)
        for number in naming:
            steps[number] = _with(steps[number], text, origin)
    for number in _targets(replace(trial, steps=tuple(steps))):
        for text in unnamed:
            steps[number] = _with(steps[number], text, origin)
    notes = _moving_together(trial, set(map(names.library_of, requires)))
    return replace(trial, steps=tuple(steps), notes=notes)


def with_step_requirements(trial: Trial, requires: Sequence[StepRequirement], origin: str) -> Trial:
    """An earlier step that gets one is then held, so that a search moves only the others."""
    steps: list[Placed] = []
    for placed in trial.steps:
        for wanted in requires:
            if is_named(placed.step, wanted.step):
                is_last = len(steps) == len(trial.steps) - 1
                step = placed.step if is_last else replace(placed.step, hold=True)
                placed = replace(_with(placed, wanted.text, origin), step=step)
        steps.append(placed)
    return replace(trial, steps=tuple(steps))


def with_local(trial: Trial, added: Addition) -> Trial:
    """The package replaces any release of it, and brings its requirements."""
    trial = with_requirements(trial, [added.name], "--with")
    own = {package.name for package in added.packages}
    steps = []
    for placed in trial.steps:
        if _names_any(placed, {names.library(added.name)}):
            # An import that it provides was taken for a package of that name.
            misread = set(map(names.package_for, added.modules)).intersection(placed.step.guessed)
            kept = [text for text in placed.spec.requires if text not in misread]
            others = [package for package in placed.spec.local if package.name not in own]
            requires = merged([*kept, added.name, *added.requires])
            spec = replace(placed.spec, requires=requires, local=(*others, *added.packages))
            placed = replace(placed, spec=spec, step=_without_modules(placed.step, added.modules))
        steps.append(placed)
    return replace(trial, steps=tuple(steps))


def _without_modules(step: Step, modules: Collection[str]) -> Step:
    """The package's source may lie beside the script, and would be imported in its place."""
    folder = PurePosixPath(step.runs).parent
    shadows = [str(folder / name) for module in modules for name in (module, f"{module}.py")]

    def is_kept(name: str) -> bool:
        return name == step.runs or not any(map(PurePosixPath(name).is_relative_to, shadows))

    return replace(step, files=tuple(asset for asset in step.files if is_kept(asset.name)))


def with_tests(trial: Trial, watched: Sequence[str], only_those: bool) -> Trial:
    """The suite as a search runs it. With no `watched` tests, every test counts."""
    selection = Selection(tuple(watched) if only_those else ())
    steps = [
        replace(placed, step=replace(placed.step, selection=selection)) for placed in trial.steps
    ]
    return replace(trial, steps=tuple(steps), watched=tuple(watched))


def with_conda(trial: Trial, specs: Sequence[str]) -> Trial:
    """Every step gets these programs, in place of any other version of them."""
    steps = []
    for placed in trial.steps:
        spec = replace(placed.spec, conda=merged_specs([*placed.spec.conda, *specs]))
        steps.append(replace(placed, spec=spec))
    reference = trial.reference and with_conda(trial.reference, specs)
    return replace(trial, steps=tuple(steps), reference=reference)


def with_python(trial: Trial, python: str) -> Trial:
    steps = list(trial.steps)
    for number in _targets(trial):
        spec = replace(steps[number].spec, python=python, python_from_file=False)
        steps[number] = replace(steps[number], spec=spec, moved=True)
    return replace(trial, steps=tuple(steps))


def _moving_together(trial: Trial, libraries: set[str]) -> tuple[str, ...]:
    """The trial's notes, and one for each of the libraries that moves in several steps."""
    notes = list(trial.notes)
    for library in sorted(libraries):
        naming = [placed.step for placed in trial.steps if _names_any(placed, {library})]
        scripts = list(dict.fromkeys(step.script for step in naming))
        is_meant = any(step.hold is False for step in naming)
        if len(scripts) > 1 and not is_meant:
            notes.append(
                f"Several steps name {library} and move together: {', '.join(scripts)}. To keep "
                "one in place, as one that writes a reference, put hold = true under "
                "[tool.fixedin] in its header."
            )
    return tuple(dict.fromkeys(notes))


def _targets(trial: Trial) -> list[int]:
    """Where a change that no step names goes: the moved steps, else the one meant to fail."""
    free = [number for number, placed in enumerate(trial.steps) if not placed.step.hold]
    moved = [number for number in free if trial.steps[number].moved]
    failing = [number for number in free if trial.steps[number].step.script == trial.fails_in]
    return moved or failing or free[-1:]


def _own_spec(step: Step, as_of: str | None) -> EnvSpec:
    origin = f"{shown(step.source)}: dependencies"
    return EnvSpec(
        requires=step.requires,
        python=step.python,
        index=step.uv.index,
        overrides=step.uv.overrides,
        origins=tuple((names.name_of(text), origin) for text in step.requires),
        constraints=step.uv.constraints,
        as_of=step.uv.as_of if step.hold else as_of or step.uv.as_of,
        python_from_file=True,
        for_gpu=step.gpu,
        local=step.local,
        with_ipython=bool(step.cells),
        conda=step.conda,
        is_of_a_project=step.project is not None,
        lasting_overrides=step.uv.lasting_overrides,
    )


def _without_limits_on(spec: EnvSpec, libraries: set[str]) -> EnvSpec:
    """A header's overrides and constraints give way, as its pins do, for a package that moves."""

    def others(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in texts if names.library_of(text) not in libraries)

    return replace(spec, overrides=others(spec.overrides), constraints=others(spec.constraints))


def _is_in(name: str, libraries: set[str]) -> bool:
    return names.library(name) in libraries


def _names_any(placed: Placed, libraries: set[str]) -> bool:
    if placed.step.hold:
        return False
    return any(names.library_of(text) in libraries for text in placed.spec.requires)


def _with(placed: Placed, text: str, origin: str) -> Placed:
    name = names.name_of(text)
    kept = []
    extras = set(names.parse(text).extras)
    for old in placed.spec.requires:
        if names.library_of(old) != names.library(name):
            kept.append(old)
        elif names.name_of(old) == name:
            extras |= names.parse(old).extras
    if extras:
        text = f"{name}[{','.join(sorted(extras))}]{names.parse(text).specifier}"
    origins = (*placed.spec.origins, (name, origin))
    spec = _without_limits_on(placed.spec, {names.library(name)})
    local = tuple(package for package in spec.local if package.name != name)
    spec = replace(spec, requires=tuple(sorted([*kept, text])), origins=origins, local=local)
    return replace(placed, spec=spec, moved=True)


def _merged(image: Sequence[str], header: Sequence[str]) -> tuple[str, ...]:
    """Both lists, in one spelling, so that equal environments get one lock."""
    build = {names.library_of(text): names.name_of(text) for text in header}
    both = {
        text
        for text in (*image, *header)
        if build.get(names.library_of(text), names.name_of(text)) == names.name_of(text)
    }
    narrowed = {names.name_of(text) for text in both if text != names.name_of(text)}
    return tuple(sorted(both - narrowed))
