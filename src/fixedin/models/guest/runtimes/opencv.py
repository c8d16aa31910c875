"""OpenCV's dnn module."""

import re
from typing import Any, List, Sequence

import cv2
import numpy as np

from .. import lines
from ..values import Array, Feeds, is_text
from . import NoResult

_HAS_ONLY_FLOATS = int(cv2.__version__.split(".")[0]) < 5
_HAS_MAT = hasattr(cv2, "Mat")  # from 4.5.4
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

    def takes(self, value: Any) -> bool:
        if isinstance(value, list) or is_text(value):
            return False
        if value.ndim == 3 and not _HAS_MAT:
            return False
        return bool(value.dtype == np.float32) or not _HAS_ONLY_FLOATS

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
    blob = array.astype(np.float32) if _HAS_ONLY_FLOATS else array
    if blob.ndim == 3 and _HAS_MAT:  # up to 4.6, a plain array would be an image with channels
        return cv2.Mat(blob, wrap_channels=False)
    return blob


RUNTIME = OpenCv
