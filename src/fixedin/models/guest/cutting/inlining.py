"""Going inside an If, a Loop, a Scan or a local function."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnx.inliner
from onnx import helper

from ..lines import Feeding
from ..reference.graphs import Proto, attribute, subgraphs
from ..values import Array, Feeds
from .cuts import assembled
from .names import defined_in, graphs_within, rename_values
from .pieces import NotMade, Piece, tensor_of, with_shapes_as_computed

_ROUNDS = (1, 2, 4, 16, 64)  # a fault may show only in a later round
_MOST_NODES = 5000


@dataclass
class Inlined:
    """What takes the place of one node."""

    nodes: list[Proto] = field(default_factory=list)
    weights: list[Proto] = field(default_factory=list)
    feeds: Feeds = field(default_factory=dict)

    def add(self, body: Proto, inputs: Sequence[str], ending: str) -> list[str]:
        """Adds a copy of the graph that takes those values, and returns its outputs."""
        own = defined_in(body).union(*map(defined_in, graphs_within(body)))
        new_names = {name: name + ending for name in own}
        new_names |= zip((value.name for value in body.input), inputs)
        copy = onnx.GraphProto()
        copy.CopyFrom(body)
        rename_values(copy, lambda name: new_names.get(name, name))
        for node in copy.node:
            node.name += ending if node.name and not ending.endswith(".0") else ""
        self.nodes += copy.node
        self.weights += copy.initializer
        return [output.name for output in copy.output]

    def constant(self, name: str, array: Array) -> str:
        self.weights.append(tensor_of(name, array))
        return name

    def hand_on(self, values: Sequence[str], outputs: Sequence[str]) -> None:
        for value, output in zip(values, outputs):
            if output:
                self.nodes.append(helper.make_node("Identity", [value], [output]))


def ways_in(piece: Piece, node: Proto) -> int:
    """Counts the ways in which the node can be replaced by what it holds."""
    if any((one.domain, one.name) == (node.domain, node.op_type) for one in piece.model.functions):
        return 1
    return {"If": 2, "Loop": len(_ROUNDS), "Scan": len(_ROUNDS)}.get(node.op_type, 0)


def inlined(piece: Piece, place: int, way: int) -> Piece:
    node = piece.nodes[place]
    if not any(subgraphs(node)):
        model = onnx.inliner.inline_local_functions(piece.model, convert_version=True)
        return with_shapes_as_computed(piece.with_model(model, piece.feeds))
    inside = {"If": _branch, "Loop": _loop_rounds, "Scan": _scan_rounds}[node.op_type]
    new = inside(piece, node, way, f".{place}.")
    if len(new.nodes) > _MOST_NODES:
        raise NotMade("it has too many nodes")
    nodes = [*piece.nodes[:place], *new.nodes, *piece.nodes[place + 1 :]]
    result = assembled(piece, nodes, Feeding.AS_DECLARED, new.weights, new.feeds)
    for output in result.model.graph.output:
        output.ClearField("type")  # fewer rounds may give other shapes
    return with_shapes_as_computed(result)


def hollowed(piece: Piece, place: int, kept: Collection[int]) -> Piece:
    """The node stays. In its graphs, each node that is not kept gives way to its first values."""
    model = piece.copy_of_model()
    outputs = piece.nodes[place].output
    (holder,) = (node for node in model.graph.node if node.output == outputs)
    number = 0
    for way, body in enumerate(bodies(holder)):
        values = _first_values(piece, place, way)
        nodes = []
        for node in body.node:
            names = [f"{name}.{place}.0" for name in node.output]
            if node.op_type == "Constant" or number in kept or not values.keys() >= set(names):
                nodes.append(node)
            else:
                nodes += map(_constant, node.output, (values[name] for name in names))
            number += node.op_type != "Constant"
        _set_nodes(body, nodes)
    return with_shapes_as_computed(piece.with_model(model, piece.feeds))


def bodies(node: Proto) -> list[Proto]:
    """In the order of the ways in."""
    if node.op_type == "If":
        return [attribute(node, "then_branch"), attribute(node, "else_branch")]
    return list(subgraphs(node))


def _first_values(piece: Piece, place: int, way: int) -> Feeds:
    try:
        return inlined(piece, place, way).values
    except NotMade:  # the branch that is not taken may not run on these inputs
        return {}


def _constant(name: str, array: Array) -> Proto:
    return helper.make_node("Constant", [], [name], value=tensor_of("", array))


def _set_nodes(body: Proto, nodes: list[Proto]) -> None:
    """Leaves out the constants and the weights that nothing uses any more."""
    used = {output.name for output in body.output}
    inner = [one for node in nodes for graph in subgraphs(node) for one in graph.node]
    used |= {name for node in (*nodes, *inner) for name in node.input}
    nodes = [node for node in nodes if node.op_type != "Constant" or node.output[0] in used]
    weights = [tensor for tensor in body.initializer if tensor.name in used]
    body.CopyFrom(helper.make_graph(nodes, body.name, body.input, body.output, weights))


def _branch(piece: Piece, node: Proto, way: int, ending: str) -> Inlined:
    new = Inlined()
    new.hand_on(new.add(bodies(node)[way], [], f"{ending}0"), node.output)
    return new


def _loop_rounds(piece: Piece, node: Proto, way: int, ending: str) -> Inlined:
    new, body = Inlined(), attribute(node, "body")
    trips, _, *carried = node.input
    most = int(piece.array_of(trips).ravel()[0]) if trips else _ROUNDS[-1]
    goes_on = new.constant(f"true{ending}0", np.array(True))
    for count in range(_rounds(way, most)):
        counter = new.constant(f"round{ending}{count}", np.array(count, np.int64))
        outputs = new.add(body, [counter, goes_on, *carried], f"{ending}{count}")
        carried = outputs[1 : 1 + len(carried)]
    new.hand_on(carried, node.output)
    return new


def _scan_rounds(piece: Piece, node: Proto, way: int, ending: str) -> Inlined:
    new, body = Inlined(), attribute(node, "body")
    scanned = node.input[-attribute(node, "num_scan_inputs") :]
    carried = node.input[: -len(scanned)]
    axes = attribute(node, "scan_input_axes", [0] * len(scanned))
    directions = attribute(node, "scan_input_directions", [0] * len(scanned))
    rows = []
    for name, axis, is_reversed in zip(scanned, axes, directions):
        rows.append(np.moveaxis(piece.array_of(name), axis, 0)[:: -1 if is_reversed else 1])
    for count in range(_rounds(way, len(rows[0]))):
        feeds = {f"{name}{ending}{count}": np.array(row[count]) for name, row in zip(scanned, rows)}
        new.feeds |= feeds
        inputs = [*carried, *(f"{name}{ending}{count}" for name in scanned)]
        carried = new.add(body, inputs, f"{ending}{count}")[: len(carried)]
    new.hand_on(carried, node.output)
    return new


def _rounds(way: int, most: int) -> int:
    if way and _ROUNDS[way - 1] >= most:
        raise NotMade("it has no more rounds")
    return max(1, min(_ROUNDS[way], most))
