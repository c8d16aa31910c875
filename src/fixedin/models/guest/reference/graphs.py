"""Questions about a model's graph."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import onnx
from onnx import TensorProto

Proto = Any

_RANDOM = {
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Multinomial", "Bernoulli", "Sampling"),
}
_KEEP_VALUES = {
    *("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"),
    *("Slice", "Expand", "Tile", "Concat", "Split", "Gather"),
}
_KEEP_SHAPE = {"Identity", "Cast", "DequantizeLinear"}
_QUANTIZED = ("Quantize", "Dequantize", "QLinear", "Integer", "NBits", "QGemm", "QAttention")
_HALF_TYPES = (TensorProto.FLOAT16, TensorProto.BFLOAT16)


def subgraphs(node: Proto) -> Iterator[Proto]:
    for one in node.attribute:
        if one.HasField("g"):
            yield one.g
        yield from one.graphs


def nodes_within(holder: Proto) -> Iterator[Proto]:
    """Of a graph or a function, and of the graphs in its nodes."""
    for node in holder.node:
        yield node
        for graph in subgraphs(node):
            yield from nodes_within(graph)


def attribute(node: Proto, name: str, default: Any = None) -> Any:
    for one in node.attribute:
        if one.name == name and not one.ref_attr_name:
            return onnx.helper.get_attribute_value(one)
    return default


def node_in_words(node: Proto) -> str:
    if node.name:
        return f"the node '{node.name}' ({node.op_type})"
    return f"the {node.op_type} node that makes '{next(iter(node.output), '')}'"


class Graph:
    """A model whose external data has not been read."""

    def __init__(self, model: Proto) -> None:
        self.model = model
        holders = [model.graph, *model.functions]
        self.nodes = [node for holder in holders for node in nodes_within(holder)]
        self.outputs = [output.name for output in model.graph.output]

    @cached_property
    def inputs(self) -> list[Proto]:
        """Old models list their weights as inputs too."""
        graph = self.model.graph
        weights = {tensor.name for tensor in graph.initializer}
        weights |= {tensor.values.name for tensor in graph.sparse_initializer}
        return [value for value in graph.input if value.name not in weights]

    @cached_property
    def constants(self) -> dict[str, Proto]:
        graphs = [self.model.graph, *(graph for node in self.nodes for graph in subgraphs(node))]
        found = {tensor.name: tensor for graph in graphs for tensor in graph.initializer}
        for node in self.nodes:
            if node.op_type == "Constant" and node.output and attribute(node, "value") is not None:
                found[node.output[0]] = attribute(node, "value")
        return found

    @property
    def tensors(self) -> list[Proto]:
        """Every stored tensor, also where two graphs use one name."""
        graphs = [self.model.graph, *(graph for node in self.nodes for graph in subgraphs(node))]
        found = [tensor for graph in graphs for tensor in graph.initializer]
        for node in self.nodes:
            for one in node.attribute:
                found += [one.t] if one.HasField("t") else one.tensors
        for sparse in (tensor for graph in graphs for tensor in graph.sparse_initializer):
            found += [sparse.values, sparse.indices]
        return found

    @property
    def is_quantized(self) -> bool:
        return any(part in node.op_type for node in self.nodes for part in _QUANTIZED)

    @property
    def has_half_floats(self) -> bool:
        types = [tensor.data_type for tensor in self.constants.values()]
        types += [attribute(node, "to") for node in self.nodes if node.op_type == "Cast"]
        types += [value.type.tensor_type.elem_type for value in self.inputs]
        return any(kind in _HALF_TYPES for kind in types)

    def users(self, name: str) -> list[tuple[Proto, int]]:
        """Each node that takes the value, with its place among that node's inputs."""
        return self._users.get(name, [])

    def users_of_its_values(self, name: str) -> list[tuple[Proto, int]]:
        """Also those that take it after it has only been reshaped, cut or cast."""
        found = []
        names = [name]
        for one in names:
            for node, place in self.users(one):
                found.append((node, place))
                if node.op_type in _KEEP_VALUES and (place == 0 or node.op_type == "Concat"):
                    names += [output for output in node.output if output not in names]
        return found

    def shape_of_weight(self, name: str) -> list[int] | None:
        for _ in self.nodes:  # a broken graph may have a cycle
            if name in self.constants:
                return list(self.constants[name].dims)
            maker = self._makers.get(name)
            if maker is None or maker.op_type not in _KEEP_SHAPE or not maker.input:
                break
            name = maker.input[0]
        return None

    @cached_property
    def random_outputs(self) -> dict[str, Proto]:
        """Each output that depends on a random node, with that node."""
        source: dict[str, Proto] = {}
        for node in self.model.graph.node:
            inner = [node, *(one for graph in subgraphs(node) for one in nodes_within(graph))]
            found = [one for one in inner if self._is_random(one)]
            found += [source[name] for one in inner for name in one.input if name in source]
            if found:
                source |= dict.fromkeys(filter(None, node.output), found[0])
        return {name: source[name] for name in self.outputs if name in source}

    def _is_random(self, node: Proto, callers: tuple[Proto, ...] = ()) -> bool:
        if node.op_type == "Dropout" and len(node.input) > 2 and node.input[2]:
            training = self.constants.get(node.input[2])
            return training is None or any(training.raw_data) or any(training.int32_data)
        for function in self.model.functions:
            is_called = (function.domain, function.name) == (node.domain, node.op_type)
            if is_called and function not in callers:
                body = nodes_within(function)
                return any(self._is_random(one, (*callers, function)) for one in body)
        return node.op_type in _RANDOM

    @cached_property
    def _users(self) -> dict[str, list[tuple[Proto, int]]]:
        users: dict[str, list[tuple[Proto, int]]] = {}
        for node in self.nodes:
            for place, name in enumerate(node.input):
                users.setdefault(name, []).append((node, place))
        return users

    @cached_property
    def _makers(self) -> dict[str, Proto]:
        return {name: node for node in self.nodes for name in node.output}
