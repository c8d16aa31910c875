# /// script
# dependencies = ["numpy==2.0.2", "opencv-python==4.9.0.80"]
#
# [tool.fixedin]
# title = "cv2 cannot be imported beside numpy 2"
# issue = "https://github.com/opencv/opencv/issues/25772"
# signature = '_ARRAY_API not found'
# images = ["opencv-4.[89]", "opencv-4.1[01]"]
# optional = true
# ///
"""cv2 should import and accept arrays from the numpy installed next to it."""

import cv2
import numpy as np

assert cv2.flip(np.array([[1, 2]], np.uint8), 1).tolist() == [[2, 1]]
