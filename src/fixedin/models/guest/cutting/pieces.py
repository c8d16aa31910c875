"""A model with the inputs to run it on, and every value that the reference computes in it."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cached_property

import numpy as np
import onnx
from onnx import TensorProto, helper

from ..reference.graphs import Graph, Proto
from ..reference.implementations import Implementation
from ..values import Array, Feeds
from .names import in_running_order, needed_by

_SMALL_BYTES = 1024  # shape inference reads the values of such constants
_FOREIGN_TYPES = {TensorProto.BFLOAT16, *range(TensorProto.FLOAT8E4M3FN, 64)}  # numpy lacks them
_MAKE_NO_TENSOR = {
    *("SequenceEmpty", "SequenceConstruct", "SequenceInsert", "SequenceErase"),
    *("SplitToSequence", "SequenceMap", "Optional", "ZipMap"),
}


class NotMade(Exception):
    """That change gives no model that the reference can run."""


class Piece:
    def __init__(self, model: Proto, feeds: Feeds, path: str, reference: Implementation) -> None:
        """`path` is that of the whole model, beside which any external data lies."""
        self.model = model
        self.graph = Graph(model)
        self.feeds = feeds
        self.path = path
        self.reference = reference

    def with_model(self, model: Proto, feeds: Feeds, seconds: int = 20) -> Piece:
        """A changed model may never end, so the reference gets little time for it."""
        return Piece(model, feeds, self.path, replace(self.reference, seconds=seconds))

    def copy_of_model(self) -> Proto:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        return model

    @cached_property
    def ordered(self) -> list[Proto]:
        return in_running_order(self.model.graph.node)

    @cached_property
    def nodes(self) -> list[Proto]:
        """The lab knows a node by its place in this list. Constants come with their users."""
        return [node for node in self.ordered if node.op_type != "Constant"]

    @cached_property
    def needs(self) -> list[list[str]]:
        return [needed_by(node) for node in self.nodes]

    @cached_property
    def makers(self) -> dict[str, int]:
        return {name: place for place, node in enumerate(self.nodes) for name in node.output}

    @cached_property
    def varying(self) -> set[str]:
        """The values that depend on an input."""
        names = set(self.feeds)
        for node, needs in zip(self.nodes, self.needs):
            if not names.isdisjoint(needs):
                names.update(node.output)
        return names

    @cached_property
    def types(self) -> dict[str, Proto]:
        """Those that the model declares, and else those that onnx infers."""
        graph = self.model.graph
        inferred = onnx.shape_inference.infer_shapes(_without_weights(self), data_prop=True).graph
        values = (*inferred.value_info, *graph.value_info, *graph.output, *graph.input)
        return {value.name: value.type for value in values if value.type.WhichOneof("value")}

    @cached_property
    def values(self) -> Feeds:
        """Those that numpy can hold. With all of them as outputs, nothing is fused."""
        exposed = self.copy_of_model()
        outputs = set(self.graph.outputs)
        for node in self.nodes:
            for name in filter(None, node.output):
                if name not in outputs and self._is_an_array(node, name):
                    exposed.graph.output.add().name = name
        graph = Graph(exposed)
        (computed,) = self.reference.ask(graph, self.path, [self.feeds]).computed
        if computed.outputs is None:
            raise NotMade(f"{self.reference.name} cannot compute its values: {computed.error}")
        return self.feeds | dict(zip(graph.outputs, computed.outputs))

    def array_of(self, name: str) -> Array:
        if name in self.values:
            return self.values[name]
        return onnx.numpy_helper.to_array(self.graph.constants[name])

    def can_feed(self, name: str) -> bool:
        return name in self.values and self._is_an_array(self.nodes[self.makers[name]], name)

    def _is_an_array(self, maker: Proto, name: str) -> bool:
        kind = self.types.get(name)
        if kind is None:
            return maker.op_type not in _MAKE_NO_TENSOR
        return kind.HasField("tensor_type") and kind.tensor_type.elem_type not in _FOREIGN_TYPES

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)


def _without_weights(piece: Piece) -> Proto:
    graph = piece.model.graph
    small: list[Proto] = []
    large: list[Proto] = []
    for tensor in graph.initializer:
        is_small = np.prod(tensor.dims) * 8 <= _SMALL_BYTES and not tensor.external_data
        (small if is_small else large).append(tensor)
    listed = {value.name for value in graph.input}
    inputs = [*graph.input, *(info_of_tensor(one) for one in large if one.name not in listed)]
    bare = helper.make_graph(piece.ordered, "g", inputs, graph.output, small, "", graph.value_info)
    return model_like(piece.model, bare)


def model_like(original: Proto, graph: Proto) -> Proto:
    """Returns a model of that graph, with the original's versions and the functions it calls."""
    model = onnx.ModelProto(ir_version=original.ir_version, graph=graph)
    model.opset_import.extend(original.opset_import)
    uncalled = list(original.functions)
    while uncalled:
        calls = {(node.domain, node.op_type) for node in Graph(model).nodes}
        called = [one for one in uncalled if (one.domain, one.name) in calls]
        if not called:
            break
        model.functions.extend(called)
        uncalled = [one for one in uncalled if (one.domain, one.name) not in calls]
    return model


def info_of_tensor(tensor: Proto) -> Proto:
    return helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)


def info_of_array(name: str, array: Array) -> Proto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, kind, array.shape)


def tensor_of(name: str, array: Array) -> Proto:
    array = array.astype(object) if array.dtype.kind == "U" else array
    return onnx.numpy_helper.from_array(array, name)


def with_shapes_as_computed(piece: Piece) -> Piece:
    """Gives each output and value_info the sizes that it has. Symbolic sizes stay."""
    values = piece.values
    for info in (*piece.model.graph.output, *piece.model.graph.value_info):
        if info.name not in piece.makers or not piece.can_feed(info.name):
            continue
        computed = info_of_array(info.name, values[info.name])
        dims = zip(info.type.tensor_type.shape.dim, computed.type.tensor_type.shape.dim)
        for declared, dim in dims:
            if declared.dim_param:
                dim.dim_param = declared.dim_param
        info.CopyFrom(computed)
    return piece
