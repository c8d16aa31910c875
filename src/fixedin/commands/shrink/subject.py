"""From a case that fails to a trial of its model alone, on the same runtime and inputs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fixedin import names
from fixedin.errors import BadInput, FixedinError, Unavailable
from fixedin.lab.dependencies import merged
from fixedin.lab.model_steps import is_model, model_steps, watching_step
from fixedin.lab.placement import as_reported
from fixedin.model import Asset, Case, Placed, Trial
from fixedin.models.guest import watching
from fixedin.models.runtimes import RUNTIMES, runtimes_among
from fixedin.models.tasks import GivenWithModel
from fixedin.running.context import Context
from fixedin.running.live import LocalSteps
from fixedin.text import suggestion


class NoModel(FixedinError):
    """The failure is not in the nodes of an ONNX model."""


@dataclass(frozen=True)
class Subject:
    trial: Trial  # it ends with a model's two steps
    name: str
    script: str = ""  # that loads it, in the user's case
    writer: str = ""  # the step that wrote it


@dataclass(frozen=True)
class Loaded:
    runtime: str
    model: str
    inputs: str | None


def may_load_a_model(placed: Placed) -> bool:
    step = placed.step
    is_a_script = not (step.is_command or step.pytest or step.project)
    return step.runs_a_model or (is_a_script and bool(runtimes_among(placed.spec.requires)))


def subjects(
    context: Context, local: LocalSteps, trial: Trial, number: int, wanted: str | None
) -> Iterator[Subject]:
    """Yields the likeliest first. Step `number` is the one that fails."""
    placed = trial.steps[number]
    plain = replace(trial, signature=None, bad_output=None, fails_in=None, notes=())
    plain = replace(plain, steps=trial.steps[: number + 1])
    if not may_load_a_model(placed):
        raise NoModel(
            f"{placed.step.script} fails, but it is neither a model nor a script that loads one."
        )
    if placed.step.model:
        _check_name(wanted, [placed.step.script])
        yield Subject(plain, placed.step.script, writer=_writer(local, plain, placed.step.script))
        return
    watched = replace(placed, step=watching_step(placed.step))
    watching_trial = replace(plain, steps=(*plain.steps[:-1], watched))
    try:
        left = local.left_by(watching_trial, number + 1)
    except Unavailable:
        raise NoModel(
            f"{placed.step.script} reached a limit while fixedin looked for its model."
        ) from None
    files = {asset.name: asset for asset in (*placed.step.files, *left)}
    loads = _loads(local, files) or _guessed_loads(placed, left)
    _check_name(wanted, [load.model for load in loads])
    if not loads:
        raise NoModel(f"{placed.step.script} fails before it loads an ONNX model.")
    for load in loads:
        if wanted in (None, load.model):
            is_copied = load.model.startswith(watching.FOLDER)
            name = f"the model of {placed.step.script}" if is_copied else load.model
            alone = _alone(context, plain, load, list(files.values()))
            yield Subject(alone, name, placed.step.script, _writer(local, plain, load.model))


def _check_name(wanted: str | None, known: Sequence[str]) -> None:
    if wanted is not None and wanted not in known:
        files = [name for name in dict.fromkeys(known) if not name.startswith(watching.FOLDER)]
        loaded = ", ".join(files) or "no file"
        advice = suggestion(wanted, known) or f" It loads: {loaded}."
        raise BadInput(f"--model: the step that fails does not load '{wanted}'.{advice}")


def _loads(local: LocalSteps, files: dict[str, Asset]) -> list[Loaded]:
    """Returns the script's last loads and runs, the last first."""
    if watching.LOG not in files:
        return []
    lines = local.copy_of(files[watching.LOG]).read_text().splitlines()
    loads = [Loaded(**json.loads(line)) for line in reversed(lines[-watching.MOST_KEPT :])]
    with_inputs = {load.model for load in loads if load.inputs}
    loads = [load for load in loads if load.inputs or load.model not in with_inputs]
    return [load for load in dict.fromkeys(loads) if load.model in files and is_model(load.model)]


def _guessed_loads(placed: Placed, left: Sequence[Asset]) -> list[Loaded]:
    """Only onnxruntime's and OpenCV's calls are watched. Any model may be another runtime's."""
    packages = set(map(names.name_of, placed.spec.requires))
    runtimes = [one.name for one in RUNTIMES if packages.intersection(one.packages)]
    models = [asset.name for asset in left if is_model(asset.name)]
    unwatched = [name for name in runtimes if not name.startswith(("onnxruntime", "opencv"))]
    return [Loaded(runtime, model, None) for runtime in unwatched for model in models]


def _alone(context: Context, trial: Trial, load: Loaded, files: Sequence[Asset]) -> Trial:
    """The model runs in the script's own environment."""
    placed = trial.steps[-1]
    versions = context.runs.locks(trial)[-1].versions
    runtimes = [one for one in RUNTIMES if one.name.startswith(load.runtime)]
    packages = [name for one in runtimes for name in one.packages if name in versions]
    if not packages:
        raise NoModel(f"{placed.step.script} loads its model with a package that is not known.")
    given = GivenWithModel(input=load.inputs)
    steps = model_steps(load.model, placed.step.source, files, given, packages[:1])
    case = Case(trial.label, "", placed.step.source, steps, limits=trial.limits)
    reference, run = as_reported(case).steps
    last = replace(with_numpy(context, trial, placed), step=run.step)
    return replace(trial, steps=(reference, last))


def with_numpy(context: Context, trial: Trial, placed: Placed) -> Placed:
    """A script may do without it, and the code that runs a model cannot."""
    (lock,) = context.runs.locks(replace(trial, steps=(placed,)))
    if "numpy" in lock.versions:
        return placed
    spec = replace(placed.spec, requires=merged([*placed.spec.requires, "numpy"]))
    return replace(placed, spec=spec)


def _writer(local: LocalSteps, trial: Trial, model: str) -> str:
    """Returns the last step that changed the file, if any did."""
    writer, digest = "", None
    for number, placed in enumerate(trial.steps[:-1]):
        for asset in () if placed.step.model else local.left_by(trial, number + 1):
            if asset.name == model and asset.sha256 != digest:
                writer, digest = placed.step.script, asset.sha256
    return writer
