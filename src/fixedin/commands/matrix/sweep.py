"""`matrix CASE --sweep`: one case over the minors of one package or two, with no lab."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.commands.matrix.command import MatrixDone, run_cells, what_is_missing
from fixedin.commands.matrix.model_sweeps import runtimes_side_by_side, with_edges_confirmed
from fixedin.commands.matrix.plan import Plan
from fixedin.errors import BadInput
from fixedin.lab.one_step import StepRequirement, check_steps, is_named, missing_step, swept_twice
from fixedin.lab.sweeps import MAX_COLUMNS, check_size, columns, swept_releases
from fixedin.model import Image, Sweep, Swept, Trial, Workaround
from fixedin.models.runtimes import searched_range
from fixedin.reports.publish import publish
from fixedin.request.adjustments import Adjustments
from fixedin.request.local_packages import is_place
from fixedin.request.model_case import model_meant, names_a_model
from fixedin.request.option_table import CellOptions
from fixedin.request.options import command_line
from fixedin.request.request import Request, meant_package, read_request
from fixedin.results.folder import output_folder, read_results
from fixedin.results.matrix import CellKey, Results
from fixedin.running.context import Context
from fixedin.text import shown

_RECENT_YEARS = 4


@dataclass(frozen=True)
class SweepPlan:
    plan: Plan
    commands: dict[CellKey, str]


def plan_sweep(
    context: Context,
    case: str | Path,
    texts: Sequence[str],
    changes: Adjustments,
    of_the_run: Mapping[str, object],
) -> SweepPlan:
    """`of_the_run` has the other options that a cell's command must repeat."""
    requirements = []
    for step, text in map(StepRequirement.of, texts):
        requirements.append(StepRequirement(step, names.requirement(text, "--sweep")))
    families = [requirements]
    if names_a_model(context.lab, case) and not any(one.step for one in requirements):
        of_runtimes = runtimes_side_by_side([one.text for one in requirements])
        families = [list(map(StepRequirement.of, family)) for family in of_runtimes]
    parts = [_plan_family(context, case, family, changes, of_the_run) for family in families]
    images = [image for part in parts for image in part.plan.images]
    cells = {key: cell for part in parts for key, cell in part.plan.cells.items()}
    commands = {key: command for part in parts for key, command in part.commands.items()}
    return SweepPlan(Plan(parts[0].plan.cases, images, cells), commands)


def _plan_family(
    context: Context,
    case: str | Path,
    requirements: list[StepRequirement],
    changes: Adjustments,
    of_the_run: Mapping[str, object],
) -> SweepPlan:
    if len(requirements) not in (1, 2):
        raise BadInput(f"--sweep: give it once or twice, not {len(requirements)} times.")
    request = read_request(context, case, changes, *(names.name_of(r.text) for r in requirements))
    check_steps([one.step for one in requirements], (request.row or request.case).steps, "--sweep")
    if all(one.step for one in requirements):
        requirements = sorted(requirements, key=partial(_step_number, request))
    # Results keep logs under the case's name, and a download may be "repro (1).py".
    name = re.sub(r"^\W|[^\w.+ -]", "_", request.case.name)[:100]
    request = replace(request, case=replace(request.case, name=name))
    sweeps = _sweeps(request, requirements)
    family = Image(
        name="+".join(map(_name_of, sweeps)),
        source=request.case.source,
        requires=(),
        sweeps=sweeps,
    )
    images = columns(family, _axes(context, request, sweeps))
    extras = [names.parse(one.text).extras for one in requirements]
    if request.case.comparison and not _pins_any(request, sweeps):
        by_package: dict[str, str] = {}  # two steps may sweep one package
        for pin in map(_pin, images[0].swept, extras):
            by_package.setdefault(names.name_of(pin.text), pin.text)
        oldest = tuple(by_package.values())
        context.monitor.warn(f"The reference is {' and '.join(oldest)}. --reference names another.")
        request = replace(request, case=replace(request.case, reference=oldest))
        changes = replace(changes, reference=oldest)
    cells: dict[CellKey, Trial | str] = {}
    commands = {}
    for row in _rows(request):
        for image in images:
            pins = tuple(map(_pin, image.swept, extras))
            key = request.case.name, row.name if row else None, image.name
            cells[key] = _cell(replace(request, row=row), pins)
            commands[key] = _command(case, replace(changes, workaround=key[1]), pins, of_the_run)
    return SweepPlan(Plan([request.case], images, cells), commands)


def _cell(request: Request, pins: Sequence[StepRequirement]) -> Trial | str:
    in_one_step = (*request.step_requires, *(pin for pin in pins if pin.step))
    if step := missing_step([pin.step for pin in in_one_step], (request.row or request.case).steps):
        return f"this row does not have the step {step}"
    requires = (*request.requires, *(pin.text for pin in pins if not pin.step))
    trial = replace(request, requires=requires, step_requires=in_one_step).trial
    return replace(trial, label=f"{trial.label} with {' '.join(map(str, pins))}")


def _step_number(request: Request, wanted: StepRequirement) -> int:
    steps = (request.row or request.case).steps
    return next(number for number, step in enumerate(steps) if is_named(step, wanted.step))


def _name_of(sweep: Sweep) -> str:
    """It becomes part of a file's name."""
    if sweep.step is None:
        return sweep.package
    return re.sub(r"\W+", "_", sweep.step.replace(".py", "")) + f".{sweep.package}"


def sweep(context: Context, planned: SweepPlan, repeat: int, out: Path | None) -> MatrixDone:
    folder = output_folder(out)
    if folder:
        _refuse_other_results(folder, read_results(folder), planned)
    results = run_cells(context, planned.plan, repeat)
    if planned.plan.cases[0].has_a_model:
        results = with_edges_confirmed(context, planned.plan, results)
    cells = [replace(cell, command=planned.commands[cell.key]) for cell in results.cells]
    results = replace(results, cells=tuple(cells))
    if folder:
        publish(folder, lambda _stored: results)
    return MatrixDone(results, None, folder, what_is_missing(context, planned.plan, results))


def _sweeps(request: Request, requirements: list[StepRequirement]) -> tuple[Sweep, ...]:
    named = [names.name_of(text) for step in request.case.steps for text in step.requires]
    sweeps = []
    for one in requirements:
        wanted = names.parse(one.text)
        package = meant_package(wanted.name, named)
        usual = searched_range(package) if request.case.has_a_model else ""
        sweeps.append(Sweep(package, str(wanted.specifier) or usual, "minor", step=one.step))
    if repeated := swept_twice(sweeps):
        raise BadInput(
            f"--sweep: names {repeated} twice. Keep one, or give each its step, "
            f"as in --sweep {request.case.steps[-1].script}:{repeated}."
        )
    for step, text in (*map(StepRequirement.of, request.requires), *request.step_requires):
        held = names.name_of(text)
        if names.named_twice([held, *(sweep.package for sweep in sweeps if sweep.step == step)]):
            raise BadInput(f"--with: {held} is swept too. Put its range in --sweep instead.")
    return tuple(sweeps)


def _pins_any(request: Request, sweeps: tuple[Sweep, ...]) -> bool:
    """Whether the user chose a reference, by --reference or by a header's pin."""
    pins = (text for step in request.case.steps for text in step.requires if names.pin_of(text))
    swept = {names.library(sweep.package) for sweep in sweeps}
    return bool(request.case.reference or swept.intersection(map(names.library_of, pins)))


def _axes(context: Context, request: Request, sweeps: tuple[Sweep, ...]) -> list[list[Swept]]:
    index = request.case.steps[-1].uv.index
    axes = []
    for swept in sweeps:
        releases = context.catalog.releases(swept.package, index, "--sweep")
        axes.append(swept_releases(swept, {swept.package: releases}, "--sweep"))
    if len(axes) == 2 and math.prod(map(len, axes)) > MAX_COLUMNS:
        recent = [
            axis if swept.versions else _recent(axis)
            for swept, axis in zip(sweeps, axes, strict=True)
        ]
        if math.prod(map(len, recent)) <= MAX_COLUMNS:
            starts = " and ".join(f"{axis[0].package} {axis[0].release.version}" for axis in recent)
            context.monitor.warn(
                f"All minors would make more than {MAX_COLUMNS} pairs, so the grid starts at "
                f"{starts}. To choose, give ranges, as in --sweep '{sweeps[0].package}>=1.2,<2'."
            )
            return recent
    check_size(axes, "--sweep")
    return axes


def _recent(axis: list[Swept]) -> list[Swept]:
    """The minors of the package's last few years."""
    dates = [swept.release.date for swept in axis if swept.release.date]
    if len(dates) < len(axis):
        return axis
    since = (date.fromisoformat(max(dates)) - timedelta(days=365 * _RECENT_YEARS)).isoformat()
    first = next(number for number, day in enumerate(dates) if day >= since)
    return axis[first:]


def _rows(request: Request) -> list[Workaround | None]:
    """The named row, or else all that are not meant for particular images."""
    if request.row:
        return [request.row]
    return [row for row in request.case.rows if row is None or row.images == ("*",)]


def _pin(swept: Swept, extras: set[str]) -> StepRequirement:
    brackets = f"[{','.join(sorted(extras))}]" if extras else ""
    return StepRequirement(swept.step, f"{swept.package}{brackets}=={swept.release.version}")


def _command(
    case: str | Path,
    changes: Adjustments,
    pins: Sequence[StepRequirement],
    of_the_run: Mapping[str, object],
) -> str:
    """Results are forwarded, so paths are cut to their names, and variables lose their values."""
    requires = []
    for text in changes.requires:
        is_a_path = is_place(text) and not StepRequirement.of(text).step
        requires.append(_file_name(text) if is_a_path else text)
    values = vars(changes) | {
        "requires": [*requires, *map(str, pins)],
        "requirements": [Path(name).name for name in changes.requirements],
        "env": [text.partition("=")[0] for text in changes.env],
        "project": changes.project and _file_name(changes.project),
        "input": changes.input and _file_name(changes.input),
        "expected": changes.expected and _file_name(changes.expected),
    }
    is_on_the_hub = case == model_meant(None, changes.hf)
    words = command_line(CellOptions, {**values, **of_the_run})
    return shlex.join(
        ["fixedin", "run", *([] if is_on_the_hub else [_file_name(case)]), *words, "--rerun"]
    )


def _file_name(path: str | Path) -> str:
    return Path(path).name or "."


def _refuse_other_results(folder: Path, stored: Results, planned: SweepPlan) -> None:
    """A sweep replaces an earlier one of the same case and packages, and nothing else."""
    plan = planned.plan
    families = {image.family for image in plan.images}
    is_same = all(case.name == plan.cases[0].name for case in stored.cases) and all(
        image.family in families for image in stored.images
    )
    if not is_same or stored.bisections or not all(cell.command for cell in stored.cells):
        raise BadInput(
            f"--out: {shown(folder)} holds other results, which would be lost. "
            "Name another folder; `fixedin merge` joins two."
        )
