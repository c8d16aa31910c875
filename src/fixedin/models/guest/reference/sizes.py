"""The shape of each input. A symbolic size has one value for each name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..lines import Unusable
from .given import choices
from .graphs import Graph, Proto, attribute

Shape = tuple[int, ...]
Declared = list[int | str]  # a size that is open has a name

_PAST = 4
_VOLUME_SIDE = 32
_AUDIO_SAMPLES = 16_000
_WHISPER_FRAMES = 3000
_UNNAMED = "axis {} of {}"


@dataclass(frozen=True)
class Size:
    value: int
    why: str


@dataclass(frozen=True)
class UsualSizes:
    batch: int = 1
    sequence: int = 16
    side: int = 224  # of an image


# A model may leave a size open, and yet take only one value. These are then tried in turn.
OTHER_SIZES = (
    UsualSizes(batch=2),
    *(UsualSizes(sequence=length) for length in (1, 512, 256)),
    *(UsualSizes(side=side) for side in (256, 64, 48, 32, 384, 512, 640)),
)


def declared_shape(value: Proto) -> Declared | None:
    """Returns None if the model does not give even the rank."""
    if not value.type.tensor_type.HasField("shape"):
        return None
    shape: Declared = []
    for axis, dim in enumerate(value.type.tensor_type.shape.dim):
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            shape.append(dim.dim_value)
        elif re.search(r"[A-Za-z]", dim.dim_param) and dim.dim_param != "None":
            shape.append(dim.dim_param)
        else:
            shape.append(_UNNAMED.format(axis, value.name))
    return shape


class Sizes:
    def __init__(
        self,
        graph: Graph,
        asked: Mapping[str, Sequence[int]],
        of_arrays: Mapping[str, Shape],
        usual: UsualSizes,
    ) -> None:
        """`asked` is from --shape, by an input's name or a size's. `of_arrays` is from --input."""
        self.declared = {value.name: declared_shape(value) for value in graph.inputs}
        self._graph = graph
        self._usual = usual
        self._whole: dict[str, Shape] = {}
        self._open = [size for shape in self.declared.values() for size in shape or ()]
        self._chosen: dict[str, Size] = {}
        for name, shape in of_arrays.items():
            self._take(name, shape, "--input")
        for name, sizes in asked.items():
            self._take_asked(name, tuple(sizes))
        for guess in (self._by_a_weight, self._by_its_name):
            for name, declared in self.declared.items():
                for axis, size in enumerate(declared or ()):
                    if isinstance(size, str) and (found := guess(name, axis, size)):
                        self._chosen.setdefault(size, found)

    def shape(self, name: str) -> Shape:
        declared = self.declared[name]
        if name in self._whole:
            return self._whole[name]
        if declared is None:
            raise Unusable(
                f"it gives no shape for its input '{name}'. Add e.g. --shape {name}=1x3x224x224."
            )
        return tuple(size if isinstance(size, int) else self._size(size).value for size in declared)

    def reasons(self, name: str) -> list[str]:
        if name in self._whole:
            return []
        open_sizes = [size for size in self.declared[name] or () if isinstance(size, str)]
        sizes = {size: self._size(size) for size in open_sizes}
        return [f"{text} is {size.value}, {size.why}" for text, size in sizes.items()]

    def _size(self, name: str) -> Size:
        if name in self._chosen:
            return self._chosen[name]
        parts = [part.strip() for part in name.split("+")]
        if len(parts) == 1:  # the total of a decoder's lengths
            parts = ["past_sequence_length", "sequence_length"]
        total = 0
        for part in parts:
            total += int(part) if part.isdigit() else self._chosen.get(part, Size(0, "")).value
        return Size(total or self._usual.sequence, "the sum of other sizes")

    def _take_asked(self, name: str, sizes: Shape) -> None:
        if not name and len(self.declared) == 1:
            (name,) = self.declared
        if name in self.declared:
            self._take(name, sizes, "--shape")
        elif name in self._open and len(sizes) == 1:
            self._chosen[name] = Size(sizes[0], "from --shape")
        else:
            advice = choices(name, list(self.declared))
            raise Unusable(f"--shape: the model has no input '{name}'. {advice}")

    def _take(self, name: str, shape: Shape, flag: str) -> None:
        declared = self.declared[name]
        if self._whole.setdefault(name, shape) != shape:
            raise Unusable(f"--shape: --input gives '{name}' another shape. Leave one out.")
        if declared is None:
            return
        fixed = [(size, own) for size, own in zip(declared, shape) if isinstance(size, int)]
        if len(declared) != len(shape) or any(size != own for size, own in fixed):
            takes = in_words(["?" if isinstance(size, str) else size for size in declared])
            raise Unusable(
                f"{flag}: gives '{name}' the shape {in_words(shape)}, and the model takes {takes}. "
                "Give a shape that fits that."
            )
        for size, own in zip(declared, shape):
            if isinstance(size, str):
                self._chosen.setdefault(size, Size(own, f"as in '{name}' from {flag}"))

    def _by_a_weight(self, name: str, axis: int, size: str) -> Size | None:
        is_last = axis == len(self.declared[name] or ()) - 1
        for node, place in self._graph.users(name):
            weight = self._graph.shape_of_weight(node.input[1]) if node.input[1:] else None
            if place != 0 or weight is None or len(weight) < 2:
                continue
            why = f"as the weights of a {node.op_type} need"
            if node.op_type == "Conv" and axis == 1:
                return Size(weight[1] * attribute(node, "group", 1), why)
            if node.op_type == "MatMul" and is_last:
                return Size(weight[-2], why)
            if node.op_type == "Gemm" and is_last and not attribute(node, "transA"):
                return Size(weight[attribute(node, "transB", 0)], why)
        return None

    def _by_its_name(self, name: str, axis: int, size: str) -> Size | None:
        """Returns None for a sum of other sizes."""
        rank = len(self.declared[name] or ())
        is_unnamed = size == _UNNAMED.format(axis, name)
        word = "" if is_unnamed else size.lower()
        if "+" in word or "total_seq" in word:
            return None
        is_a_state = rank == 3 and re.fullmatch(r".*(?:state|hidden).*|[hc]\W?[0n]?", name)
        is_first = rank > 1 and axis == (1 if is_a_state and is_unnamed else 0)
        if "batch" in word or (is_first and "seq" not in word):
            return Size(self._usual.batch, "as a batch")
        if "past" in word:
            return Size(_PAST, "as a short history")
        if "seq" in word and any(str(other).endswith("+ 1") for other in self._open):
            return Size(1, "since the model takes one token at a time")
        if name == "input_features" and axis == rank - 1:
            return Size(_WHISPER_FRAMES, "as Whisper needs")
        if re.search(r"input_values|audio|wav|speech|signal", name.lower()) and rank <= 2:
            return Size(_AUDIO_SAMPLES, "as a second of sound")
        if "channel" in word or (rank == 4 and axis == 1 and self._is_open_throughout(name)):
            return Size(3, "as an image's channels")
        if re.search(r"height|width", word) or (rank == 4 and "seq" not in word):
            return Size(self._usual.side, "as an image's side")
        if rank == 5:
            return Size(_VOLUME_SIDE, "as a volume's side")
        return Size(self._usual.sequence, "as a short sequence")

    def _is_open_throughout(self, name: str) -> bool:
        """If the last size is fixed, as in 1x?x?x3, the channels come last."""
        return isinstance((self.declared[name] or [0])[-1], str)


def in_words(shape: Sequence[int | str]) -> str:
    return "x".join(map(str, shape)) or "a scalar"
