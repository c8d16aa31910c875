# /// script
# dependencies = ["numpy", "onnx==1.13.1"]
# ///
"""Writes what parse.py checks against: a plain model, and TensorFlow's shapes."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# One Slice whose `starts` is a vector, as ONNX asks.
bounds = [
    numpy_helper.from_array(np.array([value], np.int64), name)
    for name, value in (("starts", 0), ("ends", 1), ("axes", 0))
]
graph = helper.make_graph(
    [helper.make_node("Slice", ["rows", "starts", "ends", "axes"], ["first"])],
    "plain",
    [helper.make_tensor_value_info("rows", TensorProto.FLOAT, [10, 4])],
    [helper.make_tensor_value_info("first", TensorProto.FLOAT, [1, 4])],
    bounds,
)
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "plain.onnx")

with open("shapes.json", "w") as file:
    json.dump([np.load("input.npy").shape, np.load("expected.npy").shape], file)
