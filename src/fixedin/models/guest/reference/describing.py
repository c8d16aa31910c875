"""The step that tells what a model is, and which inputs would be made. It needs only onnx."""

from __future__ import annotations

import json
import os
from collections import Counter
from typing import Any

from .. import lines
from ..lines import Unusable
from ..values import Feeds
from .given import read_given
from .graphs import Graph, node_in_words
from .inputs import MadeInput, plan_inputs
from .reading import external_files, opsets, read_model
from .sizes import UsualSizes

Json = dict[str, Any]


def read_task(task: Json, folder: str) -> tuple[Graph, list[MadeInput], Feeds]:
    """Returns the model, its inputs, and the outputs that the user expects."""
    given = task["given"]
    graph = read_model(os.path.join(folder, task["file"]))
    made = inputs_for(graph, task, folder, UsualSizes())
    if not given["expected"]:
        return graph, made, {}
    if lacking := [one.name for one in made if not one.is_given]:
        raise Unusable(
            f"--expected: needs the inputs that give it. Put '{lacking[0]}' in a file for --input."
        )
    path = os.path.join(folder, given["expected"])
    return graph, made, read_given(path, "--expected", graph.outputs)


def inputs_for(graph: Graph, task: Json, folder: str, usual: UsualSizes) -> list[MadeInput]:
    given = task["given"]
    file = given["input"] and os.path.join(folder, given["input"])
    return plan_inputs(graph, file, dict(given["shapes"]), usual)


def main(task: Json, folder: str) -> None:
    graph, made, _ = read_task(task, folder)
    operators = Counter(node.op_type for node in graph.nodes)
    description = {
        "ir_version": graph.model.ir_version,
        "opsets": opsets(graph),
        "producer": f"{graph.model.producer_name} {graph.model.producer_version}".strip(),
        "operators": dict(operators.most_common()),
        "inputs": [_input_json(one) for one in made],
        "outputs": graph.outputs,
        "random": sorted(set(map(node_in_words, graph.random_outputs.values()))),
        "external_data": external_files(graph),
    }
    print(lines.DESCRIPTION + json.dumps(description))


def _input_json(made: MadeInput) -> Json:
    return {
        "name": made.name,
        "type": made.dtype.name,
        "shape": made.shape,
        "values": made.values,
        "sizes": made.sizes,
    }
