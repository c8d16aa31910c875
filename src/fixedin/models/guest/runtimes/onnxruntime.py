"""onnxruntime on the CPU."""

import re
from typing import Any, Iterator, List, Sequence

import onnxruntime as ort

from .. import lines
from ..values import Feeds, is_text
from . import THREADS, NoResult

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
_LEVELS = {
    lines.LAYOUT_OPTIMIZATIONS: ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    lines.EXTENDED_OPTIMIZATIONS: ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    lines.ALL_OPTIMIZATIONS: ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
}
_IN_AN_OPTIMIZERS_NAME = (
    *(b"Fusion", b"Elimination", b"Transformer", b"Optimizer", b"Folding", b"Sharing"),
    *(b"Propagat", b"Rewrite", b"Remov", b"Cleanup", b"Decomposition", b"Insertion", b"QDQ"),
)


class OnnxRuntime:
    can_run = True
    provider = "CPUExecutionProvider"

    def __init__(self, off: Sequence[str] = ()) -> None:
        self.off = off

    @staticmethod
    def optimizers() -> List[str]:
        """No call lists them, so they are read in its binary. It ignores a name that is none."""
        with open(ort.capi.onnxruntime_pybind11_state.__file__, "rb") as file:
            binary = file.read()
        names = {name for part in _IN_AN_OPTIMIZERS_NAME for name in _strings_with(part, binary)}
        # A linker keeps LayerNormFusion only as the end of SkipLayerNormFusion.
        ends = {name[start.start() :] for name in names for start in re.finditer("[A-Z]", name)}
        return sorted(ends)

    def options(self) -> Any:
        options = ort.SessionOptions()
        options.intra_op_num_threads = THREADS
        for name in filter(_LEVELS.__contains__, self.off):
            options.graph_optimization_level = _LEVELS[name]
        if lines.MEMORY_REUSE in self.off:
            options.enable_mem_reuse = False
        if lines.PREPACKING in self.off:
            options.add_session_config_entry("session.disable_prepacking", "1")
        return options

    def load(self, path: str, sample: Feeds) -> None:
        named = [name for name in self.off if name[0].isupper()]
        more = {"disabled_optimizers": named} if named else {}
        try:
            self.session = ort.InferenceSession(
                path, self.options(), providers=[self.provider], **more
            )
        except Exception as error:
            if "Failed to construct locale" in str(error):
                raise NoResult("the container lacks the locale of a StringNormalizer") from error
            raise

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        return list(self.session.run(outputs, {name: _as_fed(one) for name, one in feeds.items()}))

    def substance(self, error: str) -> str:
        return _IN_A_NODE.sub(r"in \1 \2:", _NOISE.sub("", error)).replace(" '':", ":")


def _as_fed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_fed, value))
    return value.astype(object) if is_text(value) else value


def _strings_with(part: bytes, binary: bytes) -> Iterator[str]:
    for found in re.finditer(part, binary):
        before = binary[max(0, found.start() - 50) : found.start()].rpartition(b"\0")[2]
        after = binary[found.start() : found.end() + 50].partition(b"\0")[0]
        if re.fullmatch(rb"[A-Z]\w{,48}", before + after) and b"onnxruntime" not in before:
            yield (before + after).decode()


RUNTIME = OnnxRuntime
