"""The independent implementations that are asked for a model's outputs, each in its own process."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import re
import resource
import tempfile
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx

from ..lines import MEMORY_VARIABLE
from ..values import Array, Feeds, as_array, is_text
from .graphs import Graph, Proto, attribute, node_in_words
from .reading import load_external_data

# These give NaN outside their domain, which a later node may hide, each runtime in its own way.
_HAVE_A_DOMAIN = {
    *("Log", "Sqrt", "Pow", "Div", "Mod", "Acos", "Asin", "Acosh", "Atanh", "ReduceLogSum"),
}
_SHARE_OF_THE_MEMORY = 0.75
_MARK = "fixedin#{}#"  # names a node for onnxruntime's errors
_MARKED = re.compile(_MARK.format(r"(\d+)"))


@dataclass(frozen=True)
class Computed:
    """What one implementation made of one sample."""

    outputs: list[Array] | None = None
    error: str = ""
    node: str = ""  # that the error is about, in words
    undefined: str = ""  # a node whose result the standard leaves open for these inputs


@dataclass(frozen=True)
class Answers:
    implementation: Implementation
    loads: bool
    computed: list[Computed] = field(default_factory=list)  # for each sample


Compute = Callable[[Feeds], Computed]


@dataclass(frozen=True)
class Implementation:
    package: str
    words: str
    load: Callable[[Graph, str], Compute]
    is_plain: bool  # it rewrites no graph, and checks each index
    seconds: int

    @property
    def name(self) -> str:
        return self.words.format(version(self.package))

    def ask(self, graph: Graph, path: str, samples: Sequence[Feeds]) -> Answers:
        with tempfile.TemporaryFile() as file:
            child = multiprocessing.get_context("fork").Process(
                target=self._answer, args=(graph, path, samples, file)
            )
            child.start()
            child.join(self.seconds)
            ending = "it crashed" if child.exitcode else f"it took over {self.seconds} s"
            child.kill()
            child.join()
            file.seek(0)
            loaded, *computed = _unpickle_all(file) or [Computed(error=ending)]
        rest = loaded if loaded.error else Computed(error=ending)
        return Answers(self, not loaded.error, computed + [rest] * (len(samples) - len(computed)))

    def _answer(self, graph: Graph, path: str, samples: Sequence[Feeds], file: Any) -> None:
        def tell(computed: Computed) -> None:
            pickle.dump(computed, file)
            file.flush()

        for stream in (1, 2):  # a crash or a warning here is no part of the case's log
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        # At the step's own limit, one implementation that runs away would end them all.
        most_bytes = int(int(os.environ[MEMORY_VARIABLE]) * _SHARE_OF_THE_MEMORY) << 20
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
        try:
            compute = self.load(graph, path)
        except Exception as error:
            return tell(_failure(graph, error))
        tell(Computed())
        for feeds in samples:
            try:
                tell(compute(feeds))
            except Exception as error:
                tell(_failure(graph, error))
        return None


def _unpickle_all(file: Any) -> list[Computed]:
    found = []
    while True:
        try:
            found.append(pickle.load(file))
        except (EOFError, pickle.UnpicklingError):
            return found


def _failure(graph: Graph, error: Exception) -> Computed:
    from ..runtimes.onnxruntime import OnnxRuntime

    text = OnnxRuntime().substance(str(error)) or type(error).__name__
    if numbers := _MARKED.findall(text):  # a Loop comes before the node in its body
        text = _MARKED.sub(lambda mark: graph.nodes[int(mark[1])].name, text)
        return Computed(error=text, node=node_in_words(graph.nodes[int(numbers[-1])]))
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if node := getattr(frame.f_locals.get("self"), "onnx_node", None):
            return Computed(error=text, node=node_in_words(node))
    return Computed(error=text)


def _unoptimised_onnxruntime(graph: Graph, path: str) -> Compute:
    import onnxruntime as ort

    from ..runtimes.onnxruntime import OnnxRuntime

    watched = _values_to_watch(graph)
    runtime = OnnxRuntime()
    options = runtime.options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    key = "session.model_external_initializers_file_folder_path"
    options.add_session_config_entry(key, os.path.dirname(path))
    names = list(dict.fromkeys([*graph.outputs, *(name for name, _ in watched)]))
    marked = _marked(graph, names)
    runtime.session = ort.InferenceSession(marked, options, providers=[runtime.provider])

    def compute(feeds: Feeds) -> Computed:
        found = dict(zip(names, map(as_array, runtime.run(feeds, names))))
        undefined = (node for name, node in watched if _is_undefined(node, found[name]))
        words = next(map(node_in_words, undefined), "")
        return Computed([found[name] for name in graph.outputs], undefined=words)

    return compute


def _marked(graph: Graph, outputs: list[str]) -> Any:
    """Returns the model's bytes, with those outputs, and with each node named by its number."""
    names = [node.name for node in graph.nodes]
    for number, node in enumerate(graph.nodes):
        node.name = _MARK.format(number)
    for name in outputs:
        if name not in graph.outputs:
            graph.model.graph.output.add().name = name
    content = graph.model.SerializeToString()
    for node, name in zip(graph.nodes, names):
        node.name = name
    return content


def _values_to_watch(graph: Graph) -> list[tuple[str, Proto]]:
    watched = []
    for node in graph.model.graph.node:
        if node.op_type in _HAVE_A_DOMAIN and node.output:
            watched.append((node.output[0], node))
        elif node.op_type == "Cast" and node.input and _integer_type(node):
            watched.append((node.input[0], node))
    return watched


def _integer_type(cast: Proto) -> np.dtype | None:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(attribute(cast, "to", onnx.TensorProto.FLOAT))
    return dtype if dtype.kind in "iu" else None


def _is_undefined(node: Proto, array: Array) -> bool:
    if array.dtype.kind != "f" or not array.size:
        return False
    if node.op_type != "Cast":
        return bool(np.isnan(array).any())
    limits = np.iinfo(_integer_type(node))
    return not limits.min - 1 < float(array.min()) <= float(array.max()) < limits.max + 1


def _onnx_reference(graph: Graph, path: str) -> Compute:
    from onnx.reference import ReferenceEvaluator

    load_external_data(graph, os.path.dirname(path))
    evaluator = ReferenceEvaluator(graph.model)

    def compute(feeds: Feeds) -> Computed:
        fed = {name: one.astype(object) if is_text(one) else one for name, one in feeds.items()}
        return Computed([as_array(output) for output in evaluator.run(None, fed)])

    return compute


def _as_users_run_it(module: str, graph: Graph, path: str) -> Compute:
    runtime = import_module(f"..runtimes.{module}", __package__).RUNTIME()
    runtime.load(path, {})
    return lambda feeds: Computed([as_array(one) for one in runtime.run(feeds, graph.outputs)])


# The quick ones come first, since the others are asked only if those two do not agree.
IMPLEMENTATIONS = (
    Implementation(
        "onnxruntime", "onnxruntime {} with no optimisations", _unoptimised_onnxruntime, True, 400
    ),
    Implementation(
        "opencv-python-headless", "OpenCV {}", partial(_as_users_run_it, "opencv"), False, 120
    ),
    Implementation("openvino", "OpenVINO {}", partial(_as_users_run_it, "openvino"), False, 120),
    Implementation("onnx", "the reference of onnx {}", _onnx_reference, True, 60),
)
