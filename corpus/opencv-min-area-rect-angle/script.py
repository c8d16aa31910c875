import cv2
import numpy as np

corners = np.array([[10, 0], [50, 30], [44, 38], [4, 8]], dtype=np.int32)
_, _, angle = cv2.minAreaRect(corners)
print("angle:", round(angle))  # ought to lie in [-90, 0)
