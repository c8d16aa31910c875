"""OpenVINO on the CPU."""

import re
from typing import Any, List

import openvino

from ..values import Feeds
from . import THREADS

if not hasattr(openvino, "Core"):  # before 2023.1
    import openvino.runtime as openvino

_NOISE = re.compile(r"(?:Exception from|Check '.*?' failed at) \S+:\d+:\s*")
# By default, some processors compute in bfloat16, and quantize activations.
_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}


class OpenVino:
    can_run = True

    def load(self, path: str, sample: Feeds) -> None:
        core = openvino.Core()
        known = core.get_property("CPU", "SUPPORTED_PROPERTIES")
        settings = {key: value for key, value in _EXACT.items() if key in known}
        settings["INFERENCE_NUM_THREADS"] = str(THREADS)
        self.model = core.compile_model(path, "CPU", settings)
        self.request = self.model.create_infer_request()

    def takes(self, value: Any) -> bool:
        return not isinstance(value, list)

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        used = {name for port in self.model.inputs for name in port.get_names()}
        self.request.infer({name: array for name, array in feeds.items() if name in used})
        return [self.request.get_output_tensor(place).data for place in range(len(outputs))]

    def substance(self, error: str) -> str:
        return _NOISE.sub("", error)


RUNTIME = OpenVino
