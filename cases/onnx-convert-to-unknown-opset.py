# /// script
# dependencies = ["onnx==1.11.0"]
#
# [tool.fixedin]
# title = "Converting to an opset that does not exist is a segfault"
# issue = "https://github.com/onnx/onnx/issues/4178"
# signature = 'SIGSEGV'
# images = ["onnx"]
# optional = true
# ///
"""Asking for an opset newer than this onnx knows should raise, not kill Python."""

import onnx.defs
from onnx import TensorProto, helper, version_converter

graph = helper.make_graph(
    [helper.make_node("Relu", ["a"], ["b"])],
    "rectify",
    [helper.make_tensor_value_info("a", TensorProto.FLOAT, [1, 4])],
    [helper.make_tensor_value_info("b", TensorProto.FLOAT, [1, 4])],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)])
model.ir_version = 4

try:
    version_converter.convert_version(model, onnx.defs.onnx_opset_version() + 1)
except RuntimeError as error:
    print("refused:", error)
else:
    raise AssertionError("converted to an opset that does not exist")
