import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

graph = helper.make_graph(
    [helper.make_node("MatMul", ["x", "w"], ["y"], name="dense")],
    "dense",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 4])],
    [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 4])],
    [numpy_helper.from_array(np.eye(4, dtype=np.float32), "w")],
)
model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])

with tempfile.TemporaryDirectory() as folder:
    full, small = Path(folder) / "full.onnx", Path(folder) / "small.onnx"
    onnx.save(model, str(full))
    quantize_dynamic(full, small, optimize_model=True)
    print([node.op_type for node in onnx.load(str(small)).graph.node])
