"""The step that writes the standard's operator tests, each as a small model. It needs only onnx."""

from __future__ import annotations

import io
import json
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

from .. import lines, values
from ..values import Array, Tolerance
from .describing import Json
from .graphs import Graph

_LEAST_ATOL = 1e-5  # as for any model. The standard's 1e-7 fails on the last digit of a float32


def main(task: Json, folder: str) -> None:
    with warnings.catch_warnings(action="ignore"):  # some tests overflow on purpose
        cases = collect_testcases()
    listed: list[Json] = []
    with zipfile.ZipFile(lines.TESTS, "w") as archive:
        for case in cases:
            name = case.name.removeprefix("test_")
            is_expanded = lines.EXPANDED in name  # it follows the test that it was made from
            op = listed[-1]["op"] if is_expanded else case.model.graph.node[0].op_type
            ((inputs, outputs),) = case.data_sets
            inputs, outputs = list(map(_as_numpy, inputs)), list(map(_as_numpy, outputs))
            is_plain = all(array.dtype.isbuiltin != 2 for array in _arrays([*inputs, *outputs]))
            listed.append({"name": name, "op": op, "has_numpy_types": is_plain})
            if is_plain:
                for file, content in zip(lines.SMALL_FILES, _files(case, inputs, outputs)):
                    archive.writestr(zipfile.ZipInfo(f"{name}/{file}"), content)
        archive.writestr(zipfile.ZipInfo(lines.LIST_OF_TESTS), json.dumps(listed))


def _as_numpy(value: Any) -> Any:
    """Returns an array, a list of them for a sequence, or None for an optional that is empty."""
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if isinstance(value, list):
        return list(map(_as_numpy, value))
    return None if value is None else np.asarray(value)


def _arrays(nested: Sequence[Any]) -> Iterator[Array]:
    for value in nested:
        if isinstance(value, list):
            yield from _arrays(value)
        elif value is not None:
            yield value


def _files(case: Any, inputs: list[Any], outputs: list[Any]) -> tuple[bytes, ...]:
    """They are in the order of SMALL_FILES."""
    graph = Graph(case.model)
    names = [one.name for one in case.model.graph.input]
    fed = {name: value for name, value in zip(names, inputs) if value is not None}
    check = {"tolerance": Tolerance(case.rtol, max(case.atol, _LEAST_ATOL)), "doubt": None}
    checks = [None if name in graph.random_outputs else check for name in graph.outputs]
    plan = {
        "inputs": list(fed),
        "sequences": {name: len(value) for name, value in fed.items() if isinstance(value, list)},
        "tests_its_types": True,
        "outputs": graph.outputs,
        "samples": [{"about": lines.OF_THE_TEST, "checks": checks}],
        "external_data": [],
        "fault": None,
        "loads": True,
        "unchecked": "its values are random" if graph.random_outputs else None,
    }
    return (
        case.model.SerializeToString(),
        json.dumps(plan).encode(),
        _saved(list(_arrays(inputs))),
        _saved(outputs),
    )


def _saved(arrays: Sequence[Any]) -> bytes:
    file = io.BytesIO()
    np.savez(file, *map(values.as_array, arrays))
    return file.getvalue()
