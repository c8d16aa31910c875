# /// script
# dependencies = ["numpy", "onnx", "opencv-python==4.6.0.66"]
#
# [tool.fixedin]
# title = "cv2.dnn cannot load Clip with its bounds as inputs"
# issue = "https://github.com/opencv/opencv/issues/22247"
# signature = 'node_proto\.input_size\(\) == 1'
# images = ["opencv-4.[4-8]"]
# optional = true
# ///
"""From opset 11, Clip takes its bounds as inputs; cv2.dnn should honour them."""

import os
import tempfile

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

graph = helper.make_graph(
    [helper.make_node("Clip", ["a", "low", "high"], ["b"])],
    "relu6",
    [helper.make_tensor_value_info("a", TensorProto.FLOAT, [1, 1, 2, 2])],
    [helper.make_tensor_value_info("b", TensorProto.FLOAT, [1, 1, 2, 2])],
    [
        numpy_helper.from_array(np.array(0, np.float32), "low"),
        numpy_helper.from_array(np.array(6, np.float32), "high"),
    ],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])
model.ir_version = 6

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "relu6.onnx")
    onnx.save(model, path)
    net = cv2.dnn.readNetFromONNX(path)
net.setInput(np.array([-3, 1, 5, 9], np.float32).reshape(1, 1, 2, 2))
clipped = net.forward().ravel().tolist()
assert clipped == [0, 1, 5, 6], "clipped to %s" % clipped
