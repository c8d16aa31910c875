# /// script
# dependencies = ["numpy", "onnx==1.16.0", "onnxruntime==1.17.3"]
#
# [tool.fixedin]
# title = "onnxruntime rejects the IR version that onnx 1.16 writes by default"
# issue = "https://github.com/microsoft/onnxruntime/issues/20559"
# signature = 'Unsupported model IR version: \d+, max supported IR version: \d+'
# images = ["onnxruntime-1.1[5-9]", "onnx-ort"]
# optional = true
# ///
"""A model fresh from onnx.helper should load in onnxruntime.

ir_version is deliberately left at onnx's default: that is the bug.
"""

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper

graph = helper.make_graph(
    [helper.make_node("Abs", ["a"], ["b"])],
    "magnitude",
    [helper.make_tensor_value_info("a", TensorProto.FLOAT, [2])],
    [helper.make_tensor_value_info("b", TensorProto.FLOAT, [2])],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])

session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
assert session.run(None, {"a": np.array([1, -2], np.float32)})[0].tolist() == [1, 2]
