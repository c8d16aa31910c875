import numpy as np
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

shape = [1, 4, 1, 1]
graph = helper.make_graph(
    [helper.make_node("LRN", ["x"], ["y"], size=3, alpha=3.0, beta=1.0, bias=1.0)],
    "normalize",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
    [helper.make_tensor_value_info("y", TensorProto.FLOAT, shape)],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
x = np.arange(1, 5, dtype=np.float32).reshape(shape)
(y,) = ReferenceEvaluator(model).run(None, {"x": x})
print("last channel:", round(float(y[0, 3, 0, 0]), 3))  # ought to be 4 / (1 + 9 + 16)
