"""OpenCV's dnn module."""

import re
from typing import Any, List, Sequence

import cv2
import numpy as np

from .. import lines
from ..values import Array, Feeds, is_text
from . import NoResult

_HAS_ONLY_FLOATS = int(cv2.__version__.split(".")[0]) < 5
_NOISE = re.compile(
    r"OpenCV\([^)]*\) \S+ error: \(-?\d+:[^)]*\) |in function '[^']*'|(?m:^(?:> ?)+)"
    r"|onnx_node(?:_output_\d+)?!"  # before the name of a node
)


class OpenCv:
    can_run = True

    def __init__(self, off: Sequence[str] = ()) -> None:
        self.off = off

    def load(self, path: str, sample: Feeds) -> None:
        more = {"engine": cv2.dnn.ENGINE_CLASSIC} if lines.NEW_ENGINE in self.off else {}
        self.net = cv2.dnn.readNetFromONNX(path, **more)
        if lines.FUSION in self.off:
            self.net.enableFusion(False)
        if lines.WINOGRAD in self.off:
            self.net.enableWinograd(False)

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        for name, array in feeds.items():
            # Old releases know no input by its name.
            self.net.setInput(_as_blob(array), name if len(feeds) > 1 else "")
        return list(self.net.forward(outputs))

    def substance(self, error: str) -> str:
        return _NOISE.sub("", error)


def _as_blob(array: Array) -> Array:
    if is_text(array):
        raise NoResult("OpenCV's Python interface takes no text")
    return array.astype(np.float32) if _HAS_ONLY_FLOATS else array


RUNTIME = OpenCv
