# /// script
# dependencies = ["numpy", "onnxruntime==1.18.1"]
# ///
"""Runs each detector alone, then the merged model, and compares with numpy."""

import sys

import numpy as np
import onnxruntime as ort

random = np.random.RandomState(0)


def scene(objects):
    """Ten boxes heaped on a few far-apart objects, and the scores that should be kept."""
    owner = np.arange(10) % objects
    boxes = np.array([0, 0, 10, 10]) + 100 * owner[:, None] + random.rand(10, 4)
    scores = random.uniform(0.6, 1, 10).astype(np.float32)
    best = sorted((scores[owner == each].max() for each in range(objects)), reverse=True)
    return boxes[None].astype(np.float32), scores[None, None], [*best, scores[0]]


def run(path, outputs, **inputs):
    options = ort.SessionOptions()
    options.enable_mem_reuse = "--no-mem-reuse" not in sys.argv
    if "--parallel" in sys.argv:
        options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(outputs, inputs)


first, second = scene(3), scene(5)
threshold = np.array([0.1], np.float32)
for boxes, scores, expected in (first, second):
    (kept,) = run("alone.onnx", ["kept"], boxes=boxes, scores=scores, threshold=threshold)
    np.testing.assert_array_equal(kept, expected, "wrong values from one model alone")

first_kept, second_kept = run(
    "merged.onnx",
    ["first_kept", "second_kept"],
    first_boxes=first[0],
    first_scores=first[1],
    first_threshold=threshold,
    second_boxes=second[0],
    second_scores=second[1],
)
np.testing.assert_array_equal(first_kept, first[2], "wrong values")
np.testing.assert_array_equal(second_kept, second[2], "wrong values")
