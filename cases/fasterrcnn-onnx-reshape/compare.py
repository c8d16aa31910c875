"""Compares onnxruntime's detections with PyTorch's."""

import numpy as np

BOX_TOLERANCE = 0.05  # pixels
SCORE_TOLERANCE = 1e-3


def assert_same_detections(found, expected, what):
    """Each detection needs a partner of its own. Order is free: close scores may swap places."""
    free = np.ones(len(found["labels"]), bool)
    for box, label, score in zip(expected["boxes"], expected["labels"], expected["scores"]):
        partners = np.flatnonzero(
            free
            & (found["labels"] == label)
            & (np.abs(found["scores"] - score) < SCORE_TOLERANCE)
            & (np.abs(found["boxes"] - box) < BOX_TOLERANCE).all(axis=1)
        )
        free[partners[:1]] = False
    matched, wanted = np.count_nonzero(~free), len(expected["labels"])
    if not matched == wanted == len(free):
        raise AssertionError(
            "wrong detections for {}: {} of PyTorch's {} are among the {} found".format(
                what, matched, wanted, len(free)
            )
        )
