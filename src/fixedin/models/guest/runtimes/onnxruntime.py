"""onnxruntime on the CPU."""

import re
from typing import Any, List

import onnxruntime as ort

from ..values import Feeds, is_text
from . import THREADS

_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .*? failed:|Exception during \w+: "
    r"|status\.IsOK\(\) was false\. "
    # A C++ source line, with the signature of its function.
    r"|(?:/|\b\w+\.(?:cc|h):)\S*\d+ (?:[^()]*\((?:[^()]|\([^()]*\))*\)(?: const)?"
    r"(?: \[with [^\]]*\])?|\w+) "
)
_IN_A_NODE = re.compile(
    r"Non-zero status code returned while running (\S+) node\. Name:('.*?') Status Message:"
)


class OnnxRuntime:
    can_run = True
    provider = "CPUExecutionProvider"

    def options(self) -> Any:
        options = ort.SessionOptions()
        options.intra_op_num_threads = THREADS
        return options

    def load(self, path: str, sample: Feeds) -> None:
        self.session = ort.InferenceSession(path, self.options(), providers=[self.provider])

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        fed = {name: one.astype(object) if is_text(one) else one for name, one in feeds.items()}
        return list(self.session.run(outputs, fed))

    def substance(self, error: str) -> str:
        return _IN_A_NODE.sub(r"in \1 \2:", _NOISE.sub("", error)).replace(" '':", ":")


RUNTIME = OnnxRuntime
