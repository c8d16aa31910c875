"""The values of each input: what the user gave, or else seeded ones that fit its use."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from ..lines import Unusable
from ..values import Array, Feeds
from .given import MOST_MIB, as_declared, read_given
from .graphs import Graph, Proto, attribute
from .sizes import Shape, Sizes, UsualSizes, in_words

Fill = Callable[[Any, int], Any]  # from a random generator and the sample's number

# Values in [0, 1) alone would hide a wrong padding before MaxPool.
_FLOATS: dict[str, Callable[[Any, Shape], Array]] = {
    "inputs of both signs": lambda random, shape: random.standard_normal(shape),
    "negative inputs": lambda random, shape: -0.05 - np.abs(random.standard_normal(shape)),
    "inputs from 0 to 1": lambda random, shape: random.uniform(0.05, 1, shape),
}
_TABLES_BY_PLACE = {"EmbedLayerNormalization": {0: 2, 1: 4}, "GatherBlockQuantized": {1: 0}}
_GATHERS = ("Gather", "GatherElements")
_TAKE_INDICES = {
    **dict.fromkeys([*_GATHERS, "GatherND", "ScatterND", "ScatterElements", "Scatter"], 1),
    "RoiAlign": 2,
    "OneHot": 0,
}
_MOST_IN_A_SETTING = 4  # values


@dataclass(frozen=True)
class MadeInput:
    name: str
    dtype: np.dtype
    shape: Shape
    values: str  # in words
    fill: Fill
    varies: bool = False  # from sample to sample
    is_given: bool = False
    sizes: tuple[str, ...] = ()  # why each open size has its value


@dataclass(frozen=True)
class Sample:
    about: str
    feeds: Feeds


def plan_inputs(
    graph: Graph, given_file: str | None, shapes: dict[str, Shape], usual: UsualSizes
) -> list[MadeInput]:
    dtypes = {value.name: _dtype_of(value) for value in graph.inputs}
    for output in graph.model.graph.output:
        if output.type.tensor_type.elem_type:
            _dtype_of(output, "output")  # no runtime's Python interface could return any other
    given = read_given(given_file, "--input", list(dtypes)) if given_file else {}
    given = {name: as_declared(array, name, dtypes[name]) for name, array in given.items()}
    sizes = Sizes(graph, shapes, {name: array.shape for name, array in given.items()}, usual)
    _check_size(sizes, dtypes)
    made = []
    for name, dtype in dtypes.items():
        shape = sizes.shape(name)
        if name in given:
            values, fill, varies = _always(given[name], "from --input")
        else:
            values, fill, varies = _guess(graph, sizes, name, dtype)
        reasons = tuple(sizes.reasons(name))
        made.append(MadeInput(name, dtype, shape, values, fill, varies, name in given, reasons))
    return made


def samples(made: list[MadeInput]) -> list[Sample]:
    if any(one.varies and one.dtype.kind == "f" for one in made):
        abouts = list(_FLOATS)
    elif any(one.varies for one in made):
        abouts = [f"sample {number}" for number in range(1, len(_FLOATS) + 1)]
    else:
        abouts = ["your inputs" if any(one.is_given for one in made) else "the made inputs"]
    found = []
    for number, about in enumerate(abouts):
        random = np.random.RandomState(number)  # unlike a Generator's, its stream never changes
        feeds = {}
        for one in made:
            feeds[one.name] = np.broadcast_to(one.fill(random, number), one.shape).astype(
                one.dtype, "C"
            )
        found.append(Sample(about, feeds))
    return found


def _dtype_of(value: Proto, role: str = "input") -> np.dtype:
    kind = value.type.tensor_type.elem_type
    if kind == onnx.TensorProto.STRING:
        return np.dtype(str)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind) if kind else None
    if dtype is None or dtype.kind not in "biuf" or dtype.isbuiltin != 1:
        what = dtype.name if dtype else (value.type.WhichOneof("value") or "no type")
        raise Unusable(
            f"its {role} '{value.name}' is no plain numpy array, but {what.removesuffix('_type')}. "
            "Write a script that runs the model, and give that."
        )
    return dtype


def _check_size(sizes: Sizes, dtypes: dict[str, np.dtype]) -> None:
    counts = {name: math.prod(sizes.shape(name)) * (dtypes[name].itemsize or 16) for name in dtypes}
    if sum(counts.values()) > MOST_MIB << 20:
        name = max(counts, key=counts.__getitem__)
        raise Unusable(
            f"its inputs would be too large, at {sum(counts.values()) >> 20:,} MiB, and the limit "
            f"is {MOST_MIB} MiB. '{name}' has the shape {in_words(sizes.shape(name))}. Give a "
            "smaller --shape, or write a script that runs the model."
        )


def _always(value: Any, words: str) -> tuple[str, Fill, bool]:
    return words, lambda random, number: value, False


def _between(low: int, high: int, shape: Shape, why: str = "") -> tuple[str, Fill, bool]:
    words = f"random, from {low} to {high}" + (f", {why}" if why else "")
    return words, lambda random, number: random.randint(low, high + 1, shape, np.int64), True


def _guess(graph: Graph, sizes: Sizes, name: str, dtype: np.dtype) -> tuple[str, Fill, bool]:
    word, shape = name.lower(), sizes.shape(name)
    is_a_setting = math.prod(shape) <= _MOST_IN_A_SETTING
    if dtype.kind == "U":
        return "random words", lambda random, _: random.choice(["one", "two", "six"], shape), True
    if "mask" in word:
        return _always(1, "all 1, as a mask")
    if dtype.kind == "b":
        return _always(1, "true") if math.prod(shape) == 1 else _between(0, 1, shape)
    if dtype.kind != "f":
        return _integers(graph, sizes, name, dtype)
    if is_a_setting and re.search(r"scale|speed|temperature|alpha|ratio|factor|penalty", word):
        return _always(1, "all 1, as a setting")
    if math.prod(shape) == 1 and len(sizes.declared) > 1:
        return _always(0.5, "0.5, as a threshold or a share")
    fills = list(_FLOATS.values())
    words = "random: of both signs, all negative, and from 0 to 1"
    return words, lambda random, number: fills[number](random, shape), True


def _integers(graph: Graph, sizes: Sizes, name: str, dtype: np.dtype) -> tuple[str, Fill, bool]:
    word, shape = name.lower(), sizes.shape(name)
    users = graph.users_of_its_values(name)
    rows = min(filter(None, (_rows_indexed(graph, *user) for user in users)), default=None)
    if re.search(r"token_type|segment", word):
        return _always(0, "all 0, as for one sentence")
    if "position" in word and shape:
        return _always(np.arange(shape[-1]) % (rows or shape[-1] or 1), "0, 1, 2 and so on")
    if rows:
        most = min(rows - 1, np.iinfo(dtype).max)
        return _between(0, most, shape, f"since it indexes a table of {rows} rows")
    if re.search(r"len(?:gth)?s?(?:_|$)", word) and (longest := _sequence_beside(sizes, name)):
        return _always(longest[1], f"{longest[1]}, the length of '{longest[0]}'")
    if re.fullmatch(r"sr|sampl\w*_rate", word):
        return _always(16_000, "16000, as a sample rate")
    if any(_TAKE_INDICES.get(node.op_type) == place for node, place in users):
        return _always(0, "all 0, since it indexes something of unknown size")
    if dtype.itemsize == 1:
        return _between(np.iinfo(dtype).min, np.iinfo(dtype).max, shape)
    if math.prod(shape) <= _MOST_IN_A_SETTING:
        return _always(1, "all 1, as a setting")
    return _between(1, 9, shape)


def _rows_indexed(graph: Graph, node: Proto, place: int) -> int | None:
    is_gather = node.op_type in _GATHERS and place == 1
    table = 0 if is_gather else _TABLES_BY_PLACE.get(node.op_type, {}).get(place)
    if table is None or table >= len(node.input):
        return None
    shape = graph.shape_of_weight(node.input[table])
    axis = attribute(node, "axis", 0)
    return shape[axis] if shape and -len(shape) <= axis < len(shape) else None


def _sequence_beside(sizes: Sizes, name: str) -> tuple[str, int] | None:
    """Returns the first input that has an axis after its batch, and the length along it."""
    for other, declared in sizes.declared.items():
        shape = sizes.shape(other)
        if other != name and len(shape) > 1:
            open_axes = [axis for axis, size in enumerate(declared or ()) if isinstance(size, str)]
            return other, max((shape[axis] for axis in open_axes), default=shape[1])
    return None
