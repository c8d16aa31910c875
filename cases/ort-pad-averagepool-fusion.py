# /// script
# dependencies = ["numpy", "onnx", "onnxruntime==1.19.2"]
#
# [tool.fixedin]
# title = "Fusing Pad into AveragePool drops the padding from the average"
# issue = "https://github.com/microsoft/onnxruntime/issues/22177"
# signature = 'AssertionError: the corner average leaves out the padding'
# optional = true
# ///
"""Zeros added by a Pad node must count in the average taken by the next node."""

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

border = numpy_helper.from_array(np.array([0, 0, 1, 1, 0, 0, 1, 1], np.int64), "border")
graph = helper.make_graph(
    [
        helper.make_node("Pad", ["image", "border"], ["framed"]),
        helper.make_node("AveragePool", ["framed"], ["blurred"], kernel_shape=[3, 3], pads=[0] * 4),
    ],
    "box_blur",
    [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 1, 4, 4])],
    [helper.make_tensor_value_info("blurred", TensorProto.FLOAT, [1, 1, 4, 4])],
    [border],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])
model.ir_version = 6

session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
image = np.random.RandomState(0).uniform(1, 9, (4, 4)).astype(np.float32)
blurred = session.run(None, {"image": image[None, None]})[0][0, 0]
framed = np.pad(image, 1, "constant")
expected = [[framed[y : y + 3, x : x + 3].mean() for x in range(4)] for y in range(4)]
unframed = abs(blurred[0, 0] - image[:2, :2].mean()) < 1e-4
assert not unframed, "the corner average leaves out the padding"
np.testing.assert_allclose(blurred, expected, rtol=1e-5)
