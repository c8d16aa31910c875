"""Reading a model file, and refusing one that no runtime could be asked about."""

from __future__ import annotations

import os

import onnx
from google.protobuf.message import DecodeError

from ..lines import Unusable
from .graphs import Graph, Proto, node_in_words

_STANDARD_DOMAINS = ("", "ai.onnx")
_BUILT_IN_DOMAINS = (
    *("ai.onnx.ml", "ai.onnx.preview", "ai.onnx.training", "ai.onnx.preview.training"),
    *("com.microsoft", "com.microsoft.nchwc", "org.openvinotoolkit", "trt"),
)
# These have the standard's domain, and onnxruntime or TensorRT implements them.
_BEYOND_THE_STANDARD = {
    *("Affine", "ConstantFill", "Crop", "DynamicSlice", "GivenTensorFill", "GRUUnit"),
    *("ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh", "MemcpyFromHost"),
    *("MemcpyToHost", "SimplifiedLayerNormalization"),
}


def read_model(path: str) -> Graph:
    if not os.path.isfile(path):
        raise Unusable("there is no such file. Does the step before it write one of that name?")
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = None
    # Protobuf also parses a file that ends between two fields. The opsets follow the graph.
    if model is None or not model.graph.output or not (model.opset_import or model.ir_version < 3):
        raise Unusable("is cut short, or is no ONNX model. Download or export it again.")
    graph = Graph(model)
    _refuse_custom_operators(graph)
    return graph


def opsets(graph: Graph) -> dict[str, int]:
    return {one.domain or "ai.onnx": one.version for one in graph.model.opset_import}


def external_files(graph: Graph) -> dict[str, int]:
    """Each file of weights, with the least size that it must have."""
    sizes: dict[str, int] = {}
    for tensor in graph.tensors:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            location, offset, length = place_of(tensor)
            sizes[location] = max(sizes.get(location, 0), offset + max(length, 0))
    return sizes


def place_of(tensor: Proto) -> tuple[str, int, int]:
    """Returns the file, the offset and the length, which is -1 for the rest of the file."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = os.path.normpath(entries.get("location", ""))
    if os.path.isabs(location) or location.split("/")[0] in ("..", "."):
        raise Unusable(
            f"its external data '{entries.get('location')}' is outside the model's folder, and is "
            "not read. Save the model again, with its data beside it."
        )
    try:
        return location, int(entries.get("offset", 0)), int(entries.get("length", -1))
    except ValueError:
        raise Unusable(f"the place of '{tensor.name}' is no number. Export it again.") from None


def load_external_data(graph: Graph, folder: str) -> None:
    """onnx itself refuses a file that has several links, as those of the lab's cache do."""
    for tensor in graph.tensors:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            location, offset, length = place_of(tensor)
            with open(os.path.join(folder, location), "rb") as file:
                file.seek(offset)
                tensor.raw_data = file.read(length)
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")


def check_external_files(graph: Graph, folder: str) -> None:
    for location, size in external_files(graph).items():
        path = os.path.join(folder, location)
        if not os.path.isfile(path):
            raise Unusable(f"its external data '{location}' is missing. Put it beside the model.")
        if os.path.getsize(path) < size:
            raise Unusable(f"its external data '{location}' is cut short. Copy it again.")


def _refuse_custom_operators(graph: Graph) -> None:
    functions = {(function.domain, function.name) for function in graph.model.functions}
    is_too_new = opsets(graph).get("ai.onnx", 0) > onnx.defs.onnx_opset_version()
    for node in graph.nodes:
        if (node.domain, node.op_type) in functions or node.domain in _BUILT_IN_DOMAINS:
            continue
        is_known = onnx.defs.has(node.op_type) or node.op_type in _BEYOND_THE_STANDARD
        if node.domain not in _STANDARD_DOMAINS or not (is_known or is_too_new):
            domain = f" of the domain '{node.domain}'" if node.domain else ""
            raise Unusable(
                f"{node_in_words(node)} is a custom operator{domain}, which needs a library of "
                "yours. Write a script that registers it and runs the model, and give that."
            )
