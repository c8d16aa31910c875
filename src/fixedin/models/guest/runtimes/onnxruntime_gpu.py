"""onnxruntime's CUDA provider. It falls back to the CPU without failing, so that is checked."""

import json
from typing import Any, List

from ..values import Feeds
from . import NoResult, cuda

cuda.load_libraries_of_wheels()

import onnxruntime as ort  # noqa: E402  # it looks for them as it is imported

from .onnxruntime import OnnxRuntime  # noqa: E402

_FELL_BACK = "onnxruntime fell back to the CPU, which is no GPU result"


class OnnxRuntimeGpu(OnnxRuntime):
    provider = "CUDAExecutionProvider"

    def options(self) -> Any:
        options = super().options()
        options.enable_profiling = True
        options.profile_file_prefix = "/tmp/profile"
        return options

    def load(self, path: str, sample: Feeds) -> None:
        if self.provider not in ort.get_available_providers():
            raise NoResult(_FELL_BACK)
        super().load(path, sample)
        if self.provider not in self.session.get_providers():
            raise NoResult(_FELL_BACK + ". Add the CUDA libraries that it needs with --with")
        self.session.disable_fallback()
        self._is_profiled = True

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        returned = super().run(feeds, outputs)
        if self._is_profiled:
            self._is_profiled = False
            self._check_where_it_ran()
        return returned

    def _check_where_it_ran(self) -> None:
        """Nodes that work on shapes always stay on the CPU, so one on the GPU is enough."""
        with open(self.session.end_profiling()) as file:
            events = [event.get("args", {}) for event in json.load(file)]
        for event in events:
            if event.get("provider") == self.provider and "Memcpy" not in event.get("op_name", ""):
                return
        raise NoResult(_FELL_BACK + ": no node ran on the GPU")


RUNTIME = OnnxRuntimeGpu
