"""Planning the matrix: every row of every case in every image."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.lab.folder import matches, select
from fixedin.lab.placement import as_reported, image_spec, in_image, subjects, why_not_applicable
from fixedin.model import Case, EnvSpec, Image, Trial
from fixedin.results.matrix import CellKey
from fixedin.running.context import Context
from fixedin.storage.locks import lock_name
from fixedin.text import shown


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    images: list[Image]  # all of the lab's, chosen or not
    cells: dict[CellKey, Trial | str]  # a trial, or why the cell does not apply

    @cached_property
    def trials(self) -> dict[CellKey, Trial]:
        return {key: cell for key, cell in self.cells.items() if isinstance(cell, Trial)}

    @property
    def specs(self) -> list[EnvSpec]:
        return [placed.spec for trial in self.trials.values() for placed in trial.steps]


def all_images(context: Context) -> list[Image]:
    expanded = context.runs.each(context.catalog.columns, context.lab.image_files())
    images: dict[str, Image] = {}
    for image in (image for columns in expanded for image in columns):
        if image.name in images:
            raise BadInput(
                f"{shown(image.source)}: gives the image '{image.name}', and so does "
                f"{shown(images[image.name].source)}. Rename one of the files."
            )
        if not subjects(image):
            raise BadInput(
                f"{shown(image.source)}: packages: nothing is pinned, so no step would run here. "
                "Pin a package with ==, or add a sweep."
            )
        images[image.name] = image
    return list(images.values())


def chosen_images(images: list[Image], globs: Sequence[str], option: str) -> list[Image]:
    """A family's name stands for all its columns."""
    select([*(i.name for i in images), *{i.family for i in images if i.family}], globs, option)
    return [
        image
        for image in images
        if not globs or matches(image.name, globs) or (image.family or "") in globs
    ]


def plan_matrix(context: Context, case_globs: Sequence[str], image_globs: Sequence[str]) -> Plan:
    cases = context.lab.cases(case_globs)
    images = all_images(context)
    columns = chosen_images(images, image_globs, "--image")
    cells: dict[CellKey, Trial | str] = {}
    for case in cases:
        for note in case.assumed:
            context.monitor.note(note)
        for row in case.rows:
            trial = as_reported(case, row)
            for image in columns:
                key = case.name, row.name if row else None, image.name
                cells[key] = why_not_applicable(case, row, image) or in_image(trial, image)
    return Plan(cases, images, cells)


def check_unused(context: Context, plan: Plan) -> list[EnvSpec]:
    """A misspelt package would only make cells `n/a`. Locking what no cell uses finds it."""
    used = {name for case, _, image in plan.trials for name in (case, image)}
    chosen = {image for _, _, image in plan.cells}
    idle = (i for i in plan.images if i.name in chosen - used and not (i.family or i.gpu))
    specs = list(map(image_spec, idle))
    for case in plan.cases:
        if case.name not in used and all(why_not_applicable(case, None, i) for i in plan.images):
            specs += [placed.spec for placed in as_reported(case).steps if not placed.gpu]

    def check(spec: EnvSpec) -> None:
        with suppress(Unavailable, LabError):
            context.catalog.lock(spec)

    context.runs.each(check, specs)
    return specs


def shard_of(plan: Plan, text: str) -> Plan:
    """Part I of N. Cells that share their environment are in one part."""
    match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard: '{text}' is not I/N with I from 1 to N. Write e.g. 1/4.")
    environments = {key: lock_name(t.steps[t.focus].spec) for key, t in plan.trials.items()}
    mine = set(sorted(set(environments.values()))[int(match[1]) - 1 :: int(match[2])])
    is_first = int(match[1]) == 1  # it takes the cells that do not apply
    cells = {
        key: cell
        for key, cell in plan.cells.items()
        if (environments[key] in mine if key in environments else is_first)
    }
    return Plan(plan.cases, plan.images, cells)
