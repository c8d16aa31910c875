"""A model file as a case, and the command line's options for a case that has a model."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from fixedin.errors import BadInput, LabError
from fixedin.lab.assets import MAX_CASE_FILES, file_asset, is_inside
from fixedin.lab.casefile import MAX_MEMORY_MB
from fixedin.lab.folder import Lab
from fixedin.lab.model_options import given_with_model, one_runtime_at_most
from fixedin.lab.model_steps import (
    describing_step,
    is_model,
    model_steps,
    on_runtime,
    refuse_what_is_no_model,
)
from fixedin.lab.placement import as_reported
from fixedin.model import Asset, Case, Limits, Step
from fixedin.models.guest import lines
from fixedin.models.tasks import OWN_FOLDER, GivenWithModel
from fixedin.oracles.model_run import said
from fixedin.outcomes import FailureKind, Verdict
from fixedin.outside.hub import Model, snapshot
from fixedin.request.adjustments import Adjustments, adjusted, compares_output
from fixedin.request.named_case import named_case
from fixedin.running.context import Context
from fixedin.text import shown, suggestion

Description = dict[str, Any]

_SECONDS = 600  # a large model takes minutes to load on one thread
_TIMES_ITS_SIZE = 5  # in memory: runtimes hold the weights several times as they load them


def model_meant(word: str | Path | None, hf: Sequence[str]) -> str | Path | None:
    """With no case, `--hf REPO:model.onnx` names one."""
    files = [name for text in hf for name in Model.named(text).patterns if is_model(name)]
    return files[0] if word is None and len(files) == 1 else word


def is_a_model_file(word: str | Path | None) -> bool:
    return word is not None and is_model(word) and not Path(word).is_dir()


def names_a_model(lab: Lab, word: str | Path) -> bool:
    """Whether it is a model, or a case with one among its steps."""
    try:
        return is_a_model_file(word) or named_case(lab, word).has_a_model
    except BadInput:  # reading it with the command's options says what is wrong
        return False


def model_case(context: Context, word: str | Path, changes: Adjustments) -> Case:
    """Reads the model in a container, so that bad input is refused before any runtime runs."""
    if changes.project or changes.files:
        flag = "--project" if changes.project else "--file"
        raise BadInput(f"{flag}: cannot be used with a model. Give its inputs with --input.")
    if changes.plan:  # nothing may run
        return _case(_located(context, word, changes.hf)[0], [], changes)
    path, on_the_hub = _located(context, word, changes.hf)
    if context.local and not changes.env:  # most models have no external data, and then this is it
        trial = as_reported(adjusted(_case(path, [], changes), changes))
        plain = replace(trial, steps=trial.steps[:1], comparison=None, reference=None)
        context.local.run_ahead(plain, 1)
    return _described(context, word, changes, path, on_the_hub)[0]


def described_model(
    context: Context, word: str | Path, changes: Adjustments
) -> tuple[Case, Description]:
    return _described(context, word, changes, *_located(context, word, changes.hf))


def _described(
    context: Context, word: str | Path, changes: Adjustments, path: Path, on_the_hub: Model | None
) -> tuple[Case, Description]:
    description = describe(context, path, _case(path, [], changes))
    sizes = description["external_data"]
    if len(sizes) > MAX_CASE_FILES:
        raise BadInput(
            f"{shown(path)}: has its data in over {MAX_CASE_FILES:,} files. Save it in one file."
        )
    if on_the_hub and sizes:
        folder = Path(word).parent
        _fetch(context, replace(on_the_hub, patterns=tuple(str(folder / name) for name in sizes)))
    for name, size in sizes.items():
        _check_external_file(path, name, size)
    return _case(path, list(sizes), changes), description


def with_model_options(case: Case, changes: Adjustments, named: Sequence[str]) -> Case:
    """`named` are the packages of the command line. A runtime among them runs the model."""
    if not case.has_a_model:
        for flag in ("input", "expected", "shape"):
            if getattr(changes, flag):
                raise BadInput(
                    f"--{flag}: is for a .onnx file, and {case.name} has none. Leave it out."
                )
        return case
    one_runtime_at_most(named, "The command")

    def changed(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(on_runtime(_with_given(step, case, changes), named) for step in steps)

    rows = tuple(replace(row, steps=changed(row.steps)) for row in case.workarounds)
    return replace(case, steps=changed(case.steps), workarounds=rows)


def _with_given(step: Step, case: Case, changes: Adjustments) -> Step:
    """The command line's options replace those of the step's line."""
    if step.model is None or step.model.is_run:
        return step
    paths = {"input": changes.input, "expected": changes.expected}
    assets = {flag: _asset(Path(path), OWN_FOLDER + flag) for flag, path in paths.items() if path}
    inputs, expected = (assets[flag].name if flag in assets else None for flag in paths)
    rtol, atol = (None, None) if compares_output(case, changes) else (changes.rtol, changes.atol)
    typed = given_with_model((inputs, expected), changes.shape, rtol, atol, str)
    given = replace(
        step.model.given,
        **{key: value for key, value in vars(typed).items() if value not in (None, ())},
    )
    files = {asset.name: asset for asset in (*step.files, *assets.values())}
    return replace(step, model=replace(step.model, given=given), files=tuple(files.values()))


def _located(context: Context, word: str | Path, hf: Sequence[str]) -> tuple[Path, Model | None]:
    path = Path(word)
    on_the_hub = next(map(Model.named, hf), None)
    if on_the_hub and (str(word) in on_the_hub.patterns or not path.exists()):
        path = _fetch(context, replace(on_the_hub, patterns=(str(word),))) / word
        if not path.is_file():
            raise BadInput(f"--hf: {on_the_hub.repository} has no file '{word}'. Check its name.")
    elif on_the_hub:
        raise BadInput(f"--hf: cannot be used with the file {shown(path)}. Leave one of them out.")
    elif not path.exists():
        near = suggestion(str(word), map(str, path.parent.glob("*.onnx")))
        raise BadInput(f"{shown(path)}: there is no such file.{near}")
    refuse_what_is_no_model(path)
    return path, on_the_hub


def _fetch(context: Context, model: Model) -> Path:
    with context.monitor.task(f"fetching {model.repository}"):
        return snapshot(model)


def _case(path: Path, external: Sequence[str], changes: Adjustments) -> Case:
    paths = {path.name: path} | {name: path.parent / name for name in external}
    files = [_asset(file, name) for name, file in paths.items()]
    size_mb = sum(file.stat().st_size for file in paths.values()) >> 20
    memory_mb = min(max(Limits.memory_mb, _TIMES_ITS_SIZE * size_mb), MAX_MEMORY_MB)
    steps = model_steps(path.name, path.absolute(), files, GivenWithModel())
    case = Case(path.stem, path.stem, path, steps, limits=Limits(_SECONDS, memory_mb))
    return with_model_options(case, changes, ())


def describe(context: Context, path: Path, case: Case) -> Description:
    alone = Case(case.name, case.title, path, (describing_step(case.steps[0]),), limits=case.limits)
    trial = as_reported(alone)
    (result,) = context.runs.run_all([replace(trial, label=f"reading {path.name}")])
    for text in said(result.output or "", lines.DESCRIPTION):
        return dict(json.loads(text))
    if result.excuse is FailureKind.MODEL:
        raise BadInput(result.reason.replace(f"{path.name}: ", f"{shown(path)}: ", 1))
    problem = "it has too many parts" if result.verdict is Verdict.PASS else result.reason
    raise LabError(f"Cannot read {shown(path)}: {problem}")


def _check_external_file(model: Path, name: str, size: int) -> None:
    """In Hugging Face's cache, both the model and its data are links into one other folder."""
    path = model.parent / name
    start = f"{shown(model)}: its external data '{name}'"
    if not is_inside(path, model.parent) and not is_inside(path, model.resolve().parent):
        raise BadInput(f"{start} links outside the model's folder, and is not read. Copy it in.")
    if not os.path.isfile(path):  # noqa: PTH113  # a model may give a name that no file can have
        raise BadInput(f"{start} is missing. Put that file beside the model.")
    if path.stat().st_size < size:
        raise BadInput(f"{start} is cut short, or is a Git LFS pointer. Download it again.")


def _asset(path: Path, name: str) -> Asset:
    """A command may read its case several times, and a model may take seconds to hash."""
    status = path.stat() if path.is_file() else None
    return _hashed(path.absolute(), name, status and (status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=2 * MAX_CASE_FILES)
def _hashed(path: Path, name: str, state: object) -> Asset:
    return replace(file_asset(path, name), executable=False)  # an executable would be copied
