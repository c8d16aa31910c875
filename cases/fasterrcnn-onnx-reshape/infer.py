# /// script
# dependencies = ["numpy", "onnxruntime==1.18.1"]
# ///
"""Runs model.onnx on the named images, or on all three, and compares with eager PyTorch."""

import sys

import numpy as np
import onnxruntime as ort
from compare import assert_same_detections

session = ort.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
outputs = [output.name for output in session.get_outputs()]
compared, wrong = 0, []
for name in sys.argv[1:] or ["full", "crop", "busy"]:
    expected = np.load(name + ".npz")
    what = "{} ({} proposals)".format(name, expected["proposals"])
    print("running", what)
    found = dict(zip(outputs, session.run(outputs, {"input": expected["input"]})))
    try:
        assert_same_detections(found, expected, what)
        print("  {} detections, the same as PyTorch's".format(len(found["labels"])))
    except AssertionError as difference:  # go on: a later image may show the crash
        print(" ", difference)
        wrong.append(name)
    compared += len(expected["labels"])
assert not wrong, "no error, but wrong answers on: " + ", ".join(wrong)
assert compared, "PyTorch detects nothing in these images, so no value was checked"
