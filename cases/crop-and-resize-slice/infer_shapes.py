# /// script
# dependencies = ["numpy", "onnx", "onnxruntime==1.14.1", "sympy"]
#
# [tool.fixedin]
# hold = false  # each onnxruntime does both the shape inference and the run
# ///
"""Runs the symbolic shape inference that onnxruntime's TensorRT provider asks for."""

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference


def counter_shapes(model):
    loops = [node for node in model.graph.node if node.op_type == "Loop"]
    counters = [loop.attribute[0].g.input[0].type.tensor_type for loop in loops]
    return [[dim.dim_value for dim in counter.shape.dim] for counter in counters]


model = onnx.load("model.onnx")
before = counter_shapes(model)
model = SymbolicShapeInference.infer_shapes(model, auto_merge=True)
for old, new in zip(before, counter_shapes(model)):
    print("the Loop's counter had shape {}, and now has {}".format(old, new))
onnx.save(model, "model.onnx")
