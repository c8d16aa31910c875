# /// script
# dependencies = ["numpy", "opencv-python==4.2.0.32"]
# ///
"""Runs the exported model in cv2.dnn, and compares with what PyTorch computed."""

import cv2
import numpy as np

net = cv2.dnn.readNetFromONNX("model.onnx")
net.setInput(np.load("input.npy"))
doubled, expected = net.forward(), np.load("expected.npy")
assert doubled.shape == expected.shape, "wrong shape: {}".format(doubled.shape)
assert np.array_equal(doubled, expected), "wrong values"
