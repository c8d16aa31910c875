# /// script
# dependencies = ["numpy", "opencv-python==4.7.0.72"]
# ///
"""Runs the exported model in cv2.dnn, and compares with what PyTorch computed."""

import cv2
import numpy as np

net = cv2.dnn.readNetFromONNX("model.onnx")
net.setInput(np.load("input.npy"))
enlarged, expected = net.forward(), np.load("expected.npy")
assert enlarged.shape == expected.shape, "wrong shape: {}".format(enlarged.shape)
error = np.abs(enlarged - expected).max()
assert error < 1e-4, "wrong values: off by {:.2f}".format(error)
