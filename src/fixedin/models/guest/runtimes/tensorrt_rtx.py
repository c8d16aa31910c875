"""TensorRT for RTX, which parses a model and builds its engine with no GPU."""

from typing import Any, List

import tensorrt_rtx_bindings  # which the package tensorrt_rtx only passes on

from ..values import Feeds
from . import NoResult
from .engine_building import EngineBuilder


class TensorRtForRtx:
    can_run = False

    def load(self, path: str, sample: Feeds) -> None:
        EngineBuilder(tensorrt_rtx_bindings).build(path, sample)

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        raise NoResult("its engines are only built")

    def substance(self, error: str) -> str:
        return error


RUNTIME = TensorRtForRtx
