"""The two steps that a model stands for: one finds its right outputs, and one runs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.assets import file_asset, text_asset
from fixedin.lab.dependencies import merged
from fixedin.model import Asset, Step
from fixedin.models import guest
from fixedin.models.guest import watching
from fixedin.models.guest.lines import SMALL_MODEL, TESTS
from fixedin.models.runtimes import ONNXRUNTIME, runtime_of, runtimes_among
from fixedin.models.tasks import OWN_FOLDER, STARTER, GivenWithModel, ModelTask
from fixedin.text import shown

ONNX_RELEASE = "1.24.0"
_ONNX = f"onnx=={ONNX_RELEASE}"
_IMPLEMENTATIONS = (
    _ONNX,
    "onnxruntime==1.32.0",
    "opencv-python-headless==5.1.0.95",
    "openvino==2026.5.1",
)
_PACKAGE = f"{OWN_FOLDER}fixedin_model"
_WATCHER = f"{OWN_FOLDER}watching.py"
_START = "from fixedin_model.starting import main\n\nmain()\n"
_ROLES_THAT_NEED = {"reference": ("reference", "cut", "tests"), "cutting": ("cut",)}  # each folder
_NO_MODELS = {
    b"version https://git-lfs": "is a Git LFS pointer, and not the model. Run `git lfs pull`",
    b"<": "is a web page, and not the model. Download the raw file",
    b"PK\x03\x04": "is a zip file, as a PyTorch checkpoint is. Export the model to ONNX",
}


def is_model(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".onnx"


def refuse_what_is_no_model(path: Path) -> None:
    """What its first bytes show, with no container."""
    try:
        with path.open("rb") as file:
            start = file.read(100)
    except OSError as error:
        raise BadInput(f"{shown(path)}: cannot read it: {error.strerror}.") from None
    if not start:
        raise BadInput(f"{shown(path)}: is empty. Download or export it again.")
    for opening, problem in _NO_MODELS.items():
        if start.removeprefix(b"\xef\xbb\xbf").lstrip(b" \r\n").startswith(opening):
            raise BadInput(f"{shown(path)}: {problem}.")


def model_steps(
    name: str,
    source: Path,
    files: Sequence[Asset],
    given: GivenWithModel,
    requires: Sequence[str] = (),
) -> tuple[Step, Step]:
    """`files` have the model, unless an earlier step writes it."""
    reference = _step(ModelTask("reference", name, given), source, files, _IMPLEMENTATIONS)
    run = _step(ModelTask("run", name), source, files, merged([*requires, "numpy"]))
    run = replace(run, script=name, hold=None)
    return reference, on_runtime(run, [*requires, *ONNXRUNTIME.packages])


def describing_step(reference: Step) -> Step:
    """Reads the same model with onnx alone, which is a far smaller download."""
    assert reference.model
    return replace(reference, model=replace(reference.model, role="describe"), requires=(_ONNX,))


def operator_tests_step(source: Path) -> Step:
    """Writes the standard's operator tests, which onnx makes from its own code."""
    step = _step(ModelTask("tests", TESTS), source, (), (_ONNX,))
    return replace(step, script="the operator tests")


def cutting_step(reference: Step) -> Step:
    """Stays alive beside the reference's packages, and writes smaller models."""
    assert reference.model
    files = {asset.name: asset for asset in (*reference.files, *_own_code("cut"))}
    task = replace(reference.model, role="cut")
    return replace(reference, model=task, files=tuple(files.values()))


def small_model_step(run: Step, files: Sequence[Asset]) -> Step:
    """Runs a smaller model in place of its own. `files` have what a reference step would write."""
    assert run.model
    task = replace(run.model, file=SMALL_MODEL)
    return replace(run, script=SMALL_MODEL, model=task, files=(*files, *_own_code("run")))


def watching_step(script: Step) -> Step:
    """Runs the script, passes however that ends, and leaves the models that it has loaded."""
    watcher = replace(file_asset(Path(watching.__file__), _WATCHER), executable=False)
    arguments = (f"/case/{script.runs}", *script.args)
    return replace(
        script, script=_WATCHER, args=arguments, cells=(), files=(*script.files, watcher)
    )


def on_runtime(step: Step, requires: Sequence[str]) -> Step:
    """A step that runs a model takes the first runtime among these, in place of its own."""
    package = next(map(names.name_of, runtimes_among(requires)), "")
    runtime = runtime_of(package)
    if runtime is None or step.model is None or not step.model.is_run:
        return step
    others = [text for text in runtimes_among(step.requires) if names.name_of(text) != package]
    kept = [text for text in step.requires if text not in others]
    extras = f"[{','.join(runtime.extras)}]" if runtime.extras else ""
    return replace(
        step,
        model=replace(step.model, runtime=runtime.name),
        requires=merged([*kept, package + extras]),
        gpu=runtime.needs_gpu,
    )


def _step(task: ModelTask, source: Path, files: Sequence[Asset], requires: Sequence[str]) -> Step:
    return Step(
        script=f"the reference for {task.file}",
        args=(),
        requires=tuple(requires),
        python=None,
        gpu=False,
        pytest=False,
        files=(*files, *_own_code(task.role)),
        seeds=(),
        source=source,
        hold=True,
        model=task,
    )


@cache
def _own_code(role: str) -> tuple[Asset, ...]:
    """It is among the step's files, so a change to it makes the step run again."""
    root = Path(guest.__file__).parent
    assets = [text_asset(STARTER, _START, root)]
    for path in sorted(root.rglob("*.py")):
        if role in _ROLES_THAT_NEED.get(path.parent.name, (role,)):
            asset = file_asset(path, f"{_PACKAGE}/{path.relative_to(root)}")
            assets.append(replace(asset, executable=False))
    return tuple(assets)
