"""Planning the matrix: every row of every case in every image."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.lab.folder import Lab, matches, select
from fixedin.lab.placement import (
    as_reported,
    image_spec,
    in_image,
    movable_libraries,
    subjects,
    why_not_applicable,
)
from fixedin.lab.questions import as_of
from fixedin.model import Case, EnvSpec, Image, Trial
from fixedin.request.addresses import with_addresses_built
from fixedin.request.images import all_images
from fixedin.request.imported import refuse_missing, with_checked_imports
from fixedin.request.named_case import named_case
from fixedin.results.changes import Current
from fixedin.results.matrix import CaseInfo, CellKey
from fixedin.running.context import Context
from fixedin.storage.locks import lock_name
from fixedin.text import shown


@dataclass(frozen=True)
class CellChoice:
    """Globs of the cases and images to run. What is optional needs a glob, or `all`."""

    cases: Sequence[str] = ()
    images: Sequence[str] = ()
    all: bool = False
    as_of: str | None = None  # as typed; it replaces each case's own


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    images: list[Image]  # all of the lab's, chosen or not
    cells: dict[CellKey, Trial | str]  # a trial, or why the cell does not apply
    optional: frozenset[CellKey] = frozenset()  # cells that apply, and that `--all` would add

    @cached_property
    def trials(self) -> dict[CellKey, Trial]:
        return {key: cell for key, cell in self.cells.items() if isinstance(cell, Trial)}

    @property
    def has_every_column(self) -> bool:
        return len(self.cells) == len(self.images) * sum(len(case.rows) for case in self.cases)

    @property
    def specs(self) -> list[EnvSpec]:
        return [spec for trial in self.trials.values() for spec in trial.specs]


def chosen_images(images: list[Image], globs: Sequence[str], option: str) -> list[Image]:
    """A family's name stands for all its columns."""
    families = {image.family for image in images if image.family}
    select([*(image.name for image in images), *families], globs, option)
    return [
        image
        for image in images
        if not globs or matches(image.name, globs) or (image.family or "") in globs
    ]


def plan_matrix(context: Context, chosen: CellChoice) -> Plan:
    named_cases = context.lab.cases(chosen.cases)
    if chosen.as_of is not None:
        moment = as_of(chosen.as_of, "--as-of")
        named_cases = [replace(case, as_of=moment) for case in named_cases]
    images = all_images(context)
    named_images = chosen_images(images, chosen.images, "--image")
    cases = [case for case in named_cases if chosen.all or chosen.cases or not case.optional]
    columns = [image for image in named_images if chosen.all or chosen.images or not image.optional]
    for number, case in enumerate(cases):
        built = with_addresses_built(context, case)
        cases[number], missing = with_checked_imports(context.catalog, built, may_be_elsewhere=True)
        refuse_missing(missing)
        for guess in cases[number].assumed:
            context.monitor.warn(guess.note)
    cells = _cells(cases, columns)
    optional = (key for key in _applicable(named_cases, named_images) if key not in cells)
    is_all = (len(cases), len(columns)) == (len(named_cases), len(named_images))
    return Plan(cases, images, cells, frozenset(() if is_all else optional))


def _applicable(cases: list[Case], images: list[Image]) -> Iterator[CellKey]:
    for case in cases:
        for row in case.rows:
            for image in images:
                if why_not_applicable(case, row, image) is None:
                    yield case.name, row.name if row else None, image.name


def current_files(lab: Lab, plan: Plan) -> Current:
    """Every cell of the lab as its files now have it, whether the plan chose it or not."""
    cases: dict[str, Case | None] = {case.name: case for case in plan.cases}
    for name in lab.case_paths().keys() - cases.keys():
        try:
            cases[name] = named_case(lab, name)
        except BadInput:  # a case that is being edited must not stop a run of the others
            cases[name] = None
    planned = {case.name for case in plan.cases} if plan.has_every_column else set()
    unplanned = [case for case in cases.values() if case and case.name not in planned]
    cells = plan.cells | _cells(unplanned, plan.images)
    digests = {key: cell.digest for key, cell in cells.items() if isinstance(cell, Trial)}
    infos = {name: CaseInfo.of(case) if case else None for name, case in cases.items()}
    return Current(infos, digests)


def _cells(cases: list[Case], images: list[Image]) -> dict[CellKey, Trial | str]:
    cells: dict[CellKey, Trial | str] = {}
    for case in cases:
        for row in case.rows:
            trial = as_reported(case, row)
            for image in images:
                key = case.name, row.name if row else None, image.name
                cells[key] = why_not_applicable(case, row, image) or in_image(trial, image)
    return cells


def plan_notes(plan: Plan) -> list[str]:
    """Says what the plan does not run."""
    notes = [_idle_note(case, plan.images) for case in idle_cases(plan)]
    if count := len(plan.optional):
        cells = "1 optional cell was" if count == 1 else f"{count} optional cells were"
        notes.append(f"{cells} left out. --all runs everything.")
    return notes


def idle_cases(plan: Plan) -> list[Case]:
    """The cases that no image of the lab applies to."""
    used = {case for case, _, _ in plan.trials}
    return [
        case
        for case in plan.cases
        if case.name not in used
        and all(why_not_applicable(case, None, image) for image in plan.images)
    ]


def _idle_note(case: Case, images: list[Image]) -> str:
    """Says why no image applies to a case, and which key of which file would change that."""
    start = f"{case.name} runs in no image:"
    named = movable_libraries(case.steps)
    fitting = [image for image in images if named & subjects(image)]
    if not fitting:
        return (
            f"{start} none pins or sweeps a package that {shown(case.steps[-1].source)} lists "
            f"under dependencies ({', '.join(sorted(named)) or 'it has none'}). "
            "Add an images/NAME.toml with `sweep` or `packages`."
        )
    closed = [image for image in fitting if not matches(case.name, image.cases)]
    if len(closed) < len(fitting):
        return f"{start} {shown(case.source)} lists only other images under `images`."
    files = ", ".join(dict.fromkeys(shown(image.source) for image in closed))
    return f"{start} {files} lists only other cases under `cases`. Add it there."


def check_unused(context: Context, plan: Plan) -> list[EnvSpec]:
    """A misspelt package would only make cells `n/a`. Locking what no cell uses finds it."""
    idle = {image for _, _, image in plan.cells} - {image for _, _, image in plan.trials}
    specs = []
    for image in plan.images:
        if image.name in idle and not image.family and not image.gpu:
            specs.append(image_spec(image))
    for case in idle_cases(plan):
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
    return replace(plan, cells=cells)
