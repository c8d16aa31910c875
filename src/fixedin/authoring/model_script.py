"""A model's failure as a short plain script, for a maintainer who has never seen this lab."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from fixedin import names
from fixedin.lab.assets import text_asset
from fixedin.lab.header import with_header
from fixedin.model import Asset, Step, Trial
from fixedin.models.guest import lines
from fixedin.models.runtimes import runtimes_among
from fixedin.models.tasks import OWN_FOLDER
from fixedin.outcomes import Result

SCRIPT = "reproduce.py"
_INPUTS, _EXPECTED = "inputs.npz", "expected.npz"

# For each runtime: its import, and the lines that make `outputs` of `model` and `feeds`.
_CALLS = {
    "onnxruntime": (
        "import onnxruntime as ort",
        """\
session = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
outputs = session.run(None, feeds)""",
    ),
    "onnxruntime_gpu": (
        "import onnxruntime as ort",
        """\
if hasattr(ort, "preload_dlls"):
    ort.preload_dlls()
session = ort.InferenceSession(model, providers=["CUDAExecutionProvider"])
if "CUDAExecutionProvider" not in session.get_providers():
    raise ImportError("onnxruntime fell back to the CPU")
session.disable_fallback()
outputs = session.run(None, feeds)""",
    ),
    "opencv": (
        "import cv2",
        """\
net = cv2.dnn.readNetFromONNX(model)
for name, array in feeds.items():
    blob = array.astype(np.float32) if cv2.__version__ < "5" else array
    if blob.ndim == 3 and hasattr(cv2, "Mat"):  # or it would be an image with channels
        blob = cv2.Mat(blob, wrap_channels=False)
    net.setInput(blob, name if len(feeds) > 1 else "")
outputs = net.forward({outputs})""",
    ),
    "openvino": (
        "import openvino",
        """\
Core = getattr(openvino, "Core", None) or __import__("openvino.runtime").runtime.Core
compiled = Core().compile_model(model, "CPU", {{"INFERENCE_PRECISION_HINT": "f32"}})
outputs = list(compiled.create_infer_request().infer(feeds).values())""",
    ),
    "tensorrt_rtx": (
        "from runtime.runtimes.tensorrt_rtx import RUNTIME",
        "RUNTIME().load(model, feeds)  # parses the model, and builds its engine",
    ),
    "tensorrt": (
        "from runtime.runtimes.tensorrt import RUNTIME",
        """\
engine = RUNTIME()
engine.load(model, feeds)
outputs = engine.run(feeds, {outputs})""",
    ),
}
# Calling TensorRT takes a page of code, so the script imports these of the lab's own files.
_FOR_TENSORRT = ("values.py", "__init__.py", "cuda.py", "engine_building.py")


@dataclass(frozen=True)
class FailedModel:
    """A model's step that failed, with the files that the steps before it left."""

    step: Step
    result: Result
    files: dict[str, Asset]
    plan: dict[str, Any]

    @classmethod
    def of(
        cls, step: Step, result: Result, handed: tuple[Asset, ...], stored: Callable[[Asset], Path]
    ) -> FailedModel:
        files = {asset.name: asset for asset in (*step.files, *handed)}
        return cls(step, result, files, json.loads(stored(files[lines.PLAN]).read_text()))

    def plain_steps(self) -> Iterator[Step]:
        """One for each sample, that which the failure names first."""
        numbered = list(enumerate(self.plan["samples"]))
        numbered.sort(key=lambda pair: f"with {pair[1]['about']}," not in self.result.reason)
        for number, sample in numbered:
            checks = self._checks(sample)
            renamed = {_INPUTS: lines.inputs_file(number)}
            if checks:
                renamed[_EXPECTED] = lines.expected_file(number)
            files = [replace(self.files[name], name=new) for new, name in renamed.items()]
            script = text_asset(SCRIPT, self._script(checks), self.step.source)
            everything = (script, *files, *self._of_the_model(), *self._helpers())
            yield replace(self.step, script=SCRIPT, model=None, files=everything)

    @property
    def _runtime(self) -> str:
        assert self.step.model
        return self.step.model.runtime

    def _of_the_model(self) -> list[Asset]:
        folder = PurePosixPath(self.step.script).parent
        data = [str(folder / name) for name in self.plan["external_data"]]
        return [self.files[name] for name in (self.step.script, *data)]

    def _helpers(self) -> list[Asset]:
        if not self._runtime.startswith("tensorrt"):
            return []
        found = []
        for asset in self.step.files:
            path = PurePosixPath(asset.name)
            is_needed = path.name in (*_FOR_TENSORRT, f"{self._runtime}.py")
            if asset.name.startswith(OWN_FOLDER) and is_needed:
                found.append(replace(asset, name="/".join(["runtime", *path.parts[2:]])))
        return found

    def _checks(self, sample: dict[str, Any]) -> list[str]:
        """A model that cannot load or run needs no values to show it."""
        if not self.result.reason.startswith(lines.WRONG):
            return []
        found = []
        for place, check in enumerate(sample["checks"]):
            if check is None or check["doubt"]:
                continue
            rtol, atol, may_miss = check["tolerance"]
            pair = f'np.squeeze(outputs[{place}]), expected["arr_{place}"].squeeze()'
            close = f"rtol={rtol:.3g}, atol={atol:.3g}"
            if may_miss:
                found.append(f"assert (~np.isclose({pair}, {close})).sum() <= {may_miss}")
            elif rtol or atol:
                found.append(f"np.testing.assert_allclose({pair}, {close})")
            else:
                found.append(f"np.testing.assert_array_equal({pair})")
        return found

    def _script(self, checks: list[str]) -> str:
        importing, calls = _CALLS[self._runtime]
        inputs = enumerate(self.plan["inputs"])
        feeds = ", ".join(f'{name!r}: inputs["arr_{place}"]' for place, name in inputs)
        text = [
            *("from pathlib import Path", "", "import numpy as np", importing, ""),
            "here = Path(__file__).parent",
            f"model = str(here / {self.step.script!r})",
            f'inputs = np.load(str(here / "{_INPUTS}"))',
            f"feeds = {{{feeds}}}",
            "",
            calls.format(outputs=self.plan["outputs"]),
        ]
        if checks:
            text += ["", f'expected = np.load(str(here / "{_EXPECTED}"))', *checks]
        versions = self.result.versions
        packages = ["numpy", *map(names.name_of, runtimes_among(self.step.requires))]
        pins = [f"{name}=={versions[name]}" for name in packages if name in versions]
        return with_header(
            "\n".join([*text, ""]), pins, f"=={names.minor_of(versions['python'])}.*"
        )


def with_plain_step(trial: Trial, step: Step) -> Trial:
    """The model's own environment, with that step alone."""
    placed = replace(trial.steps[-1], step=step)
    return replace(trial, steps=(placed,), signature=None, bad_output=None, fails_in=None)
