"""Replacing what is the user's own: names, notes, weights and inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection

import numpy as np
from google.protobuf.message import Message
from onnx import numpy_helper

from ..reference.graphs import Proto
from ..values import Array, is_text, largest, magnitudes
from .names import graphs_within, rename_values
from .pieces import Piece, tensor_of, with_shapes_as_computed

_NOTES = {
    *("doc_string", "metadata_props", "denotation", "quantization_annotation", "training_info"),
    *("producer_name", "producer_version", "model_version"),
}
_MOST_IN_A_SETTING = 8  # values, as in a shape or the pads of an image
_WITH_TABLES = ("Constant", "TfIdfVectorizer", "StringNormalizer")


def renamed(piece: Piece) -> Piece:
    """Each name becomes a number, and each note is left out."""
    model = piece.copy_of_model()
    value_name, size_name = _numbering("v"), _numbering("size")
    _clear_notes(model, size_name)
    for holder in (model.graph, *model.functions):
        rename_values(holder, value_name)
        for graph in graphs_within(holder):
            graph.name = "body"
    model.graph.name = "g"
    feeds = {value_name(name): array for name, array in piece.feeds.items()}
    result = piece.with_model(model, feeds)
    for number, node in enumerate(result.graph.nodes):
        node.name = f"n{number}"
        for one in node.attribute:
            if one.HasField("t"):
                one.t.ClearField("name")
    _rename_functions(model, result.graph.nodes)
    return result


def own_data(piece: Piece) -> list[str]:
    """Names each input, weight and attribute that may hold the user's data."""
    return [*piece.feeds, *_weights(piece), *_tables(piece)]


def with_other_data(piece: Piece, names: Collection[str], seed: int) -> Piece:
    """Those that are named get random values of the same type, sign and rough size."""
    random = np.random.RandomState(seed)
    feeds = dict(piece.feeds)
    for name in filter(names.__contains__, feeds):
        feeds[name] = _made_up(feeds[name], random)
    result = piece.with_model(piece.copy_of_model(), feeds)
    for name, tensor in _weights(result).items():
        if name in names:
            array = _made_up(numpy_helper.to_array(tensor), random)
            tensor.CopyFrom(tensor_of(tensor.name, array))
    for name, table in _tables(result).items():
        if name in names:
            table.floats[:] = _made_up(np.array(table.floats), random).tolist()
            table.ints[:] = _made_up(np.array(table.ints, np.int64), random).tolist()
            table.strings[:] = [b"text%d" % number for number in range(len(table.strings))]
    return with_shapes_as_computed(result)


def _weights(piece: Piece) -> dict[str, Proto]:
    """A Constant's tensor may have no name, so each is known by its place."""
    found = {}
    for number, tensor in enumerate(piece.graph.tensors):
        if not _is_a_setting(numpy_helper.to_array(tensor)):
            found[f"weight #{number}"] = tensor
    return found


def _tables(piece: Piece) -> dict[str, Proto]:
    """A tree ensemble or a label encoder keeps what it has learnt in its attributes."""
    found = {}
    for node in piece.graph.nodes:
        may_hold_data = node.domain == "ai.onnx.ml" or node.op_type in _WITH_TABLES
        for one in node.attribute if may_hold_data else ():
            if not _is_a_setting(np.array([*one.floats, *one.ints, *one.strings])):
                found[f"{node.output[0]}.{one.name}"] = one
    return found


def _is_a_setting(array: Array) -> bool:
    """A few whole or round numbers, such as a shape, a scale of 2 or the bounds 0 and 6."""
    if array.size > _MOST_IN_A_SETTING or is_text(array) or array.dtype == object:
        return not array.size
    if array.dtype in (np.int32, np.int64, bool):
        return True
    quarters = magnitudes(array) * 4
    return bool((quarters == quarters.round()).all() and largest(quarters) <= 32)


def _made_up(array: Array, random: np.random.RandomState) -> Array:
    if is_text(array) or array.dtype == object:
        return np.array([f"text{number}" for number in range(array.size)]).reshape(array.shape)
    if not array.size:
        return array
    if array.dtype.kind in "biu":
        values = random.randint(int(array.min()), int(array.max()) + 1, array.shape, np.int64)
        return np.array(values).astype(array.dtype)
    scale = 2 ** np.ceil(np.log2(largest(magnitudes(array)) or 1))
    floats = array.astype(np.float64)
    low = -scale if (floats < 0).any() else 0
    high = scale if (floats > 0).any() or not low else 0
    return np.array(random.uniform(low, high, array.shape)).astype(array.dtype)


def _numbering(start: str) -> Callable[[str], str]:
    names: dict[str, str] = {}
    return lambda name: names.setdefault(name, f"{start}{len(names)}")


def _clear_notes(message: Proto, size_name: Callable[[str], str]) -> None:
    for field, value in message.ListFields():
        is_models_domain = (message.DESCRIPTOR.name, field.name) == ("ModelProto", "domain")
        is_functions_types = (message.DESCRIPTOR.name, field.name) == (
            "FunctionProto",
            "value_info",
        )
        if field.name in _NOTES or is_models_domain or is_functions_types:
            message.ClearField(field.name)
        elif field.name == "dim_param":
            message.dim_param = size_name(value)
        elif field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                _clear_notes(inner, size_name)


def _rename_functions(model: Proto, nodes: list[Proto]) -> None:
    """The domains of functions that were cut away go too."""
    function_name = _numbering("Function")
    own = {(function.domain, function.name) for function in model.functions}
    for node in nodes:
        if (node.domain, node.op_type) in own:
            node.domain, node.op_type = "local", function_name(f"{node.domain}.{node.op_type}")
    for function in model.functions:
        function.domain, function.name = (
            "local",
            function_name(f"{function.domain}.{function.name}"),
        )
    domains = {"", "ai.onnx", *(node.domain for node in nodes)} - {"local"}
    for holder in (model, *model.functions):
        kept = [one for one in holder.opset_import if one.domain in domains]
        holder.ClearField("opset_import")
        holder.opset_import.extend(kept)
        if own:
            holder.opset_import.add(domain="local", version=1)
