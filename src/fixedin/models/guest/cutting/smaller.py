"""The same nodes on smaller tensors."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto, numpy_helper

from ..reference.graphs import Proto
from ..values import Array
from .names import graphs_within
from .pieces import Piece, tensor_of, with_shapes_as_computed

_MOST_IN_A_SHAPE = 8
_ATTRIBUTES_WITH_SIZES = {"group", "kernel_shape", "shape", "split", "hidden_size"}


def sizes_in(piece: Piece) -> list[int]:
    """Returns the sizes of its inputs' and its constants' axes, the largest first."""
    shapes = [array.shape for array in piece.feeds.values()]
    shapes += [tensor.dims for tensor in piece.graph.tensors if not _is_a_shape(tensor)]
    return sorted({int(size) for shape in shapes for size in shape}, reverse=True)


def resized(piece: Piece, old: int, new: int) -> Piece:
    """Every axis of the old size gets the new one, and so does each shape that names it."""
    feeds = {name: _resized(array, old, new) for name, array in piece.feeds.items()}
    smaller = piece.with_model(piece.copy_of_model(), feeds)
    for tensor in smaller.graph.tensors:
        array = numpy_helper.to_array(tensor)
        if _is_a_shape(tensor):
            array = np.where(array == old, new, array).astype(array.dtype)
        else:
            array = _resized(array, old, new)
        tensor.CopyFrom(tensor_of(tensor.name, array))
    for node in smaller.graph.nodes:
        for one in node.attribute:
            if one.name in _ATTRIBUTES_WITH_SIZES:
                _resize_attribute(one, old, new)
    top = smaller.model.graph
    for graph in (top, *graphs_within(top)):
        for value in graph.input:
            _resize_info(value, old, new)
        for value in (*graph.output, *graph.value_info):
            _forget_sizes(value)
    return with_shapes_as_computed(smaller)


def _is_a_shape(tensor: Proto) -> bool:
    """Or pads, or axes."""
    has_integers = tensor.data_type in (TensorProto.INT32, TensorProto.INT64)
    return has_integers and len(tensor.dims) <= 1 and sum(tensor.dims) <= _MOST_IN_A_SHAPE


def _resized(array: Array, old: int, new: int) -> Array:
    """It is cut from the end of each axis."""
    array = np.array(array[tuple(slice(new if size == old else None) for size in array.shape)])
    may_be_indices = array.dtype in (np.int32, np.int64) and new <= array.max(initial=0) < old
    return array % new if may_be_indices else array


def _resize_attribute(attribute: Proto, old: int, new: int) -> None:
    if attribute.i == old:
        attribute.i = new
    attribute.ints[:] = [new if size == old else size for size in attribute.ints]


def _resize_info(value: Proto, old: int, new: int) -> None:
    for dim in value.type.tensor_type.shape.dim:
        if dim.dim_value == old:
            dim.dim_value = new


def _forget_sizes(value: Proto) -> None:
    for dim in value.type.tensor_type.shape.dim:
        if not dim.dim_param:
            dim.Clear()
