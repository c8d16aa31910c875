"""What the lab is told of a model, since it cannot read one."""

from __future__ import annotations

from ..reference.graphs import Proto, nodes_within
from ..serving import Json
from ..values import Array
from .inlining import bodies, ways_in
from .pieces import Piece
from .smaller import sizes_in


def outline(piece: Piece) -> Json:
    counted = [node for node in piece.graph.nodes if node.op_type != "Constant"]
    names = {node.name for node in piece.graph.nodes}
    names |= {name for node in piece.graph.nodes for name in (*node.input, *node.output)}
    return {
        "nodes": [_node_json(piece, place) for place in range(len(piece.nodes))],
        "ops": [node.op_type for node in counted],
        "names": sorted(filter(None, names)),
        "sizes": sizes_in(piece),
    }


def _node_json(piece: Piece, place: int) -> Json:
    node, needs = piece.nodes[place], piece.needs[place]
    holders = [one for one in piece.model.functions if one.name == node.op_type] or bodies(node)
    inner = [one for holder in holders for one in nodes_within(holder)]
    outputs = [name for name in node.output if name in piece.graph.outputs]
    return {
        "op": node.op_type,
        "name": node.name,
        "names": [name for one in (node, *inner) for name in (one.name, *one.output) if name],
        "after": sorted({piece.makers[name] for name in needs if name in piece.makers}),
        "takes": [_in_words(piece.feeds[name]) for name in needs if name in piece.feeds],
        "gives": [_in_words(piece.values[name]) for name in outputs if name in piece.values],
        "holds": [one.op_type for one in inner if one.op_type != "Constant"],
        "ways_in": ways_in(piece, node),
        "in_bodies": sum(map(_count, bodies(node))),
    }


def _count(graph: Proto) -> int:
    return sum(node.op_type != "Constant" for node in graph.node)


def _in_words(array: Array) -> str:
    kind = "text" if array.dtype.kind == "U" else array.dtype.name
    return f"{kind}[{','.join(map(str, array.shape))}]"
