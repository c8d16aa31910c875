# /// script
# dependencies = ["numpy", "onnx", "onnxruntime==1.16.0"]
#
# [tool.fixedin]
# title = "The CPU wheel refuses a session with no providers argument"
# issue = "https://github.com/microsoft/onnxruntime/issues/17631"
# signature = "ValueError: This ORT build has \\['AzureExecutionProvider'"
# images = ["onnxruntime-1.1[5-7]"]
# optional = true
# ///
"""The CPU wheel should open a session without being told which provider to use."""

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper

graph = helper.make_graph(
    [helper.make_node("Neg", ["a"], ["b"])],
    "negate",
    [helper.make_tensor_value_info("a", TensorProto.FLOAT, [2])],
    [helper.make_tensor_value_info("b", TensorProto.FLOAT, [2])],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])
model.ir_version = 6

session = ort.InferenceSession(model.SerializeToString())
assert session.run(None, {"a": np.array([1, -2], np.float32)})[0].tolist() == [-1, 2]
