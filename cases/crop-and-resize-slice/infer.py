# /// script
# dependencies = ["numpy", "onnxruntime==1.14.1"]
# ///
"""Runs the model on the CPU, and compares with what TensorFlow computed."""

import numpy as np
import onnxruntime as ort

session = ort.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
(crops,) = session.run(None, {"image": np.load("input.npy")})
expected = np.load("expected.npy")
assert crops.shape == expected.shape, "wrong shape: {}".format(crops.shape)
error = np.abs(crops - expected).max()
assert error < 1e-4, "wrong values: off by {:.2g}".format(error)
print("equal to TensorFlow within {:.0e}".format(error))
