"""The same nodes on smaller tensors."""

from __future__ import annotations

import numpy as np
from onnx import numpy_helper

from ..reference.graphs import Proto
from ..values import Array
from .names import graphs_within
from .pieces import Piece, tensor_of, with_shapes_as_computed

_MOST_IN_A_SHAPE = 8
_ATTRIBUTES_WITH_SIZES = {"group", "kernel_shape", "shape", "split", "hidden_size"}


def sizes_in(piece: Piece) -> list[int]:
    """Returns the sizes of its inputs' and its constants' axes, the largest first."""
    shapes = [array.shape for array in piece.feeds.values()]
    shapes += [tensor.dims for tensor in piece.graph.tensors]
    return sorted({int(size) for shape in shapes for size in shape}, reverse=True)


def resized(piece: Piece, old: int, new: int) -> Piece:
    """Every axis of the old size gets the new one, and so does each shape that names it."""
    feeds = {name: _resized(array, old, new) for name, array in piece.feeds.items()}
    smaller = piece.with_model(piece.copy_of_model(), feeds)
    for tensor in smaller.graph.tensors:
        array = _resized(numpy_helper.to_array(tensor), old, new)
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


def _resized(array: Array, old: int, new: int) -> Array:
    """It is cut from the end of each axis."""
    array = np.array(array[tuple(slice(new if size == old else None) for size in array.shape)])
    if array.dtype not in (np.int32, np.int64):
        return array
    is_a_shape = array.ndim <= 1 and array.size <= _MOST_IN_A_SHAPE
    if is_a_shape and (array == old).any():
        return np.where(array == old, new, array).astype(array.dtype)
    may_be_indices = not is_a_shape and array.size and new <= array.max() < old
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
