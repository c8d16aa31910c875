"""Where each step runs: one rule for the matrix, `--with` and bisect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fixedin import names
from fixedin.lab.folder import matches
from fixedin.model import Case, EnvSpec, Image, Placed, Step, Trial, Workaround
from fixedin.text import shown


def subjects(image: Image) -> set[str]:
    """The libraries that an image pins or sweeps."""
    return {names.library_of(text) for text in image.requires if names.is_pinned(text)}


def as_reported(case: Case, row: Workaround | None = None) -> Trial:
    """Every step in its own environment."""
    steps = (row or case).steps
    fails_in = case.fails_in
    if fails_in and all(step.script != fails_in for step in steps):
        # The workaround swapped that script: the step as far from the end stands for it.
        from_end = [step.script for step in reversed(case.steps)].index(fails_in)
        fails_in = steps[max(0, len(steps) - 1 - from_end)].script
    return Trial(
        label=f"{case.name}/{row.name}" if row else case.name,
        steps=tuple(Placed(step, _own_spec(step), gpu=step.gpu) for step in steps),
        signature=(row and row.signature) or case.signature,
        fails_in=fails_in,
        limits=case.limits,
    )


def why_not_applicable(case: Case, row: Workaround | None, image: Image) -> str | None:
    if not matches(case.name, image.cases):
        return "the image is kept to other cases"
    for globs in (case.images, row.images if row else ("*",)):
        if not matches(image.name, globs) and not matches(image.family or image.name, globs):
            return "the case is kept to other images"
    named = {names.library_of(text) for step in (row or case).steps for text in step.requires}
    if not named & subjects(image):
        return "no step names a package that the image pins"
    return None


def image_spec(image: Image) -> EnvSpec:
    origin = f"{shown(image.source)}: packages"
    return EnvSpec(
        requires=image.requires,
        python=image.python,
        index=image.index,
        foreign_base=image.base is not None,
        origins=tuple((names.name_of(text), origin) for text in image.requires),
    )


def in_image(trial: Trial, image: Image) -> Trial:
    """Moves each step that names a subject into the image. The others stay as reported."""
    pinned = subjects(image)
    base = image_spec(image)

    def move(placed: Placed) -> Placed:
        own = [text for text in placed.spec.requires if names.library_of(text) not in pinned]
        spec = replace(
            base,
            requires=_merged(base.requires, own),
            python=image.python or placed.spec.python,
            origins=(*base.origins, *(o for o in placed.spec.origins if not _is_in(o[0], pinned))),
        )
        return Placed(placed.step, spec, True, image.base, image.gpu or placed.gpu)

    steps = tuple(move(each) if _names_any(each, pinned) else each for each in trial.steps)
    return replace(trial, label=f"{trial.label} in {image.name}", steps=steps)


def with_requirements(trial: Trial, requires: Sequence[str], origin: str) -> Trial:
    """Replaces each dependency in the steps that name it, and adds those that none names."""
    steps = list(trial.steps)
    unnamed = []
    for text in requires:
        naming = [n for n, each in enumerate(steps) if _names_any(each, {names.library_of(text)})]
        if not naming:
            unnamed.append(text)
        for number in naming:
            steps[number] = _with(steps[number], text, origin)
    for number in _targets(replace(trial, steps=tuple(steps))):
        for text in unnamed:
            steps[number] = _with(steps[number], text, origin)
    return replace(trial, steps=tuple(steps))


def with_python(trial: Trial, python: str) -> Trial:
    steps = list(trial.steps)
    for number in _targets(trial):
        spec = replace(steps[number].spec, python=python)
        steps[number] = replace(steps[number], spec=spec, moved=True)
    return replace(trial, steps=tuple(steps))


def _targets(trial: Trial) -> list[int]:
    """Where a change that no step names goes: the moved steps, else the one meant to fail."""
    moved = [n for n, each in enumerate(trial.steps) if each.moved]
    failing = [n for n, each in enumerate(trial.steps) if each.step.script == trial.fails_in]
    return moved or failing or [len(trial.steps) - 1]


def _own_spec(step: Step) -> EnvSpec:
    origin = f"{shown(step.source)}: dependencies"
    origins = tuple((names.name_of(text), origin) for text in step.requires)
    return EnvSpec(step.requires, step.python, origins=origins)


def _is_in(name: str, libraries: set[str]) -> bool:
    return names.library(name) in libraries


def _names_any(placed: Placed, libraries: set[str]) -> bool:
    return any(names.library_of(text) in libraries for text in placed.spec.requires)


def _with(placed: Placed, text: str, origin: str) -> Placed:
    name = names.name_of(text)
    kept = [each for each in placed.spec.requires if names.library_of(each) != names.library(name)]
    same = [each for each in placed.spec.requires if names.name_of(each) == name]
    extras = sorted({extra for each in (text, *same) for extra in names.parse(each).extras})
    if extras:
        text = f"{name}[{','.join(extras)}]{names.parse(text).specifier}"
    origins = (*placed.spec.origins, (name, origin))
    spec = replace(placed.spec, requires=tuple(sorted([*kept, text])), origins=origins)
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
