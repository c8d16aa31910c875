"""A model of some of another's nodes, fed with recorded values, with only its sinks as outputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import onnx
from onnx import helper

from ..lines import Feeding
from ..reference.graphs import Proto
from ..reference.reading import load_external_data
from ..values import Array, Feeds
from .names import needed_by
from .pieces import NotMade, Piece, info_of_array, info_of_tensor, model_like, tensor_of

_FIRST_IR_WITH_PLAIN_WEIGHTS = 4  # before it, each weight is listed as an input too
_MOST_BYTES = 1500 << 20  # protobuf holds 2 GiB


def cut(whole: Piece, places: Iterable[int], feeding: str) -> Piece:
    """Its values are those of the whole, so the reference does not run again."""
    nodes = [whole.nodes[place] for place in with_what_cannot_be_fed(whole, places)]
    piece = assembled(whole, nodes, feeding)
    piece.values = whole.values
    return piece


def with_what_cannot_be_fed(whole: Piece, places: Iterable[int]) -> list[int]:
    """A sequence, say, comes only from the node that makes it."""
    kept = set(places)
    for place in reversed(range(len(whole.nodes))):
        for name in whole.needs[place] if place in kept else ():
            if name in whole.makers and not whole.can_feed(name):
                kept.add(whole.makers[name])
    return sorted(kept)


def assembled(
    whole: Piece,
    nodes: Sequence[Proto],
    feeding: str,
    weights: Sequence[Proto] = (),
    feeds: Feeds | None = None,
) -> Piece:
    """The nodes may be new, and then come with their own `weights` and `feeds`."""
    source = whole.model.graph
    made = {name for node in nodes for name in node.output}
    needed = dict.fromkeys(name for node in nodes for name in needed_by(node))
    constants = [node for node in source.node if node.op_type == "Constant"]
    constants = [node for node in constants if node.output[0] in needed]
    weights = [one for one in (*source.initializer, *weights) if one.name in needed]
    sparse = [one for one in source.sparse_initializer if one.values.name in needed]
    _refuse_too_large(weights)
    known = made | {node.output[0] for node in constants}
    known |= {one.name for one in weights} | {one.values.name for one in sparse}

    arrays = whole.values | (feeds or {})
    lacking = [name for name in needed if name not in known]
    fed = _still_varying(lacking, whole.varying | set(feeds or ()), arrays, feeding)
    weights += [tensor_of(name, arrays[name]) for name in lacking if name not in fed]
    inputs = [_info(whole, name, arrays[name], feeding) for name in fed]
    listed = {value.name for value in source.input}
    lists_all = whole.model.ir_version < _FIRST_IR_WITH_PLAIN_WEIGHTS
    inputs += [info_of_tensor(one) for one in weights if lists_all or one.name in listed]

    sinks = _sinks(whole, nodes, needed)
    outputs = [_info(whole, name, arrays.get(name), feeding) for name in sinks]
    inner = made.difference(sinks)
    declared = [value for value in source.value_info if value.name in inner]
    graph = helper.make_graph(
        [*constants, *nodes], source.name or "g", inputs, outputs, weights, "", declared, sparse
    )
    piece = whole.with_model(model_like(whole.model, graph), {name: arrays[name] for name in fed})
    load_external_data(piece.graph, whole.folder)
    return piece


def _refuse_too_large(weights: Sequence[Proto]) -> None:
    entries = [entry for tensor in weights for entry in tensor.external_data]
    if sum(int(entry.value) for entry in entries if entry.key == "length") > _MOST_BYTES:
        raise NotMade("it does not fit in one file")


def _still_varying(names: list[str], varying: set[str], arrays: Feeds, feeding: str) -> list[str]:
    """Returns the values that become inputs. The others become constants."""
    fed = [name for name in names if name in varying]
    if feeding != Feeding.ONLY_FLOATS:
        return fed
    return [name for name in fed if arrays[name].dtype.kind == "f"] or fed[:1]


def _sinks(whole: Piece, nodes: Sequence[Proto], needed: Iterable[str]) -> list[str]:
    """Any other output would keep a runtime from fusing the nodes around it."""
    needed = set(needed)
    outputs = set(whole.graph.outputs)
    was_used = outputs.union(*whole.needs)
    sinks = []
    for node in nodes:
        names = list(filter(None, node.output))
        wanted = [name for name in names if name in was_used or name not in whole.makers]
        sinks += [name for name in wanted or names[:1] if name in outputs or name not in needed]
    return sinks


def _info(whole: Piece, name: str, array: Array | None, feeding: str) -> Proto:
    """An input with no rank would fail for that reason."""
    kind = whole.types.get(name)
    if array is None or (kind is not None and not kind.HasField("tensor_type")):
        return onnx.ValueInfoProto(name=name, type=kind)
    if feeding == Feeding.AS_DECLARED and kind is not None and kind.tensor_type.HasField("shape"):
        return onnx.ValueInfoProto(name=name, type=kind)
    return info_of_array(name, array)
