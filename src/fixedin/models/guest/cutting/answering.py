"""The step that stays alive, and writes each smaller model that the lab asks for.

It writes the files that the reference step would. The lab keeps them, so a restart loses nothing.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import onnx

from .. import lines, values
from ..reference.agreement import Closeness
from ..reference.graphs import Graph
from ..reference.implementations import IMPLEMENTATIONS
from ..running import try_a_plain_model
from ..runtimes.onnxruntime import OnnxRuntime
from ..serving import Json, serve
from ..values import Tolerance
from .cuts import cut
from .inlining import hollowed, inlined
from .outline import outline
from .pieces import NotMade, Piece
from .private import own_data, renamed, with_other_data
from .smaller import resized

_CHANGES: dict[str, Callable[..., Piece]] = {
    "cut": cut,
    "inline": inlined,
    "hollow": hollowed,
    "resize": resized,
    "rename": renamed,
    "replace": with_other_data,
}


def main(task: Json, folder: str) -> None:
    try_a_plain_model(OnnxRuntime)  # once, and not in each child that records values
    serve(Cutter(task, folder).answer)


class Cutter:
    def __init__(self, task: Json, folder: str) -> None:
        self._folder = folder
        self._path = os.path.join(folder, task["file"])
        self._model = onnx.load(self._path, format="protobuf", load_external_data=False)
        given = task["given"]
        self._closeness = Closeness.of(Graph(self._model), given["rtol"], given["atol"])
        self._last_values: dict[str, values.Feeds] = {}  # which need not be recorded again
        self._whole = lru_cache(1)(self._read_whole)
        self._piece = lru_cache(2)(self._read_piece)

    def answer(self, question: Json) -> Json:
        try:
            piece = self._piece(question["folder"], question["sample"])
            if question["do"] == "outline":
                return outline(piece)
            if question["do"] == "list":
                return {"names": own_data(piece)}
            return self._write(_CHANGES[question["do"]](piece, *question["with"]))
        except Exception as error:  # a change is only a proposal, and a model may be of any kind
            return {"error": str(error) if isinstance(error, NotMade) else repr(error)}

    def _read_piece(self, name: str, sample: int) -> Piece:
        whole = self._whole(sample)
        if not name:
            return whole
        folder = os.path.join(self._folder, name)
        model = onnx.load(os.path.join(folder, lines.SMALL_MODEL))
        piece = whole.with_model(model, _sample(folder, 0)[1], whole.reference.seconds)
        if os.path.basename(name) in self._last_values:
            piece.values = self._last_values[os.path.basename(name)]
        return piece

    def _read_whole(self, sample: int) -> Piece:
        """Its values come from the first plain implementation that gives the right outputs."""
        plan, feeds = _sample(self._folder, sample)
        expected = values.read_arrays(os.path.join(self._folder, lines.expected_file(sample)))
        checks = zip(plan["outputs"], expected, plan["samples"][sample]["checks"])
        right = [(name, array, Tolerance(*one["tolerance"])) for name, array, one in checks if one]
        problems = []
        for implementation in (one for one in IMPLEMENTATIONS if one.is_plain):
            piece = Piece(self._model, feeds, self._path, implementation)
            try:
                computed = piece.values
            except NotMade as problem:
                problems.append(str(problem))
                continue
            if not any(values.mismatch(computed[name], *rest) for name, *rest in right):
                return piece
            problems.append(f"{implementation.name} does not give the right outputs")
        raise NotMade("; ".join(problems))

    def _write(self, piece: Piece) -> Json:
        outputs = piece.graph.outputs
        is_compared = [
            name in piece.values and name not in piece.graph.random_outputs for name in outputs
        ]
        expected = [
            piece.values[name] if compared else np.zeros(0)
            for name, compared in zip(outputs, is_compared)
        ]
        checks = [
            {"tolerance": self._closeness.to(array, ()), "doubt": None} if compared else None
            for array, compared in zip(expected, is_compared)
        ]
        plan = {
            "inputs": list(piece.feeds),
            "outputs": outputs,
            "samples": [{"about": lines.RECORDED, "checks": checks}],
            "external_data": [],
            "fault": None,
            "loads": True,
            "unchecked": None,
        }
        content = piece.model.SerializeToString()
        model_file, plan_file, inputs_file, expected_file = map(os.path.basename, lines.SMALL_FILES)
        with open(model_file, "wb") as file:
            file.write(content)
        with open(plan_file, "w") as text_file:
            json.dump(plan, text_file)
        np.savez(inputs_file, *piece.feeds.values())
        np.savez(expected_file, *expected)
        digest = hashlib.sha256(content)
        for array in piece.feeds.values():
            digest.update(repr(array.shape).encode() + array.tobytes())
        nodes = sum(node.op_type != "Constant" for node in piece.graph.nodes)
        name = digest.hexdigest()[:16]
        self._last_values = {name: piece.values}
        return {"digest": name, "nodes": nodes}


def _sample(folder: str, number: int) -> tuple[Json, values.Feeds]:
    with open(os.path.join(folder, lines.PLAN)) as file:
        plan = json.load(file)
    arrays = values.read_arrays(os.path.join(folder, lines.inputs_file(number)))
    return plan, dict(zip(plan["inputs"], arrays))
