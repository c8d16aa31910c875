import numpy as np
from scipy.spatial.transform import Rotation

vertices = np.arange(6.0).reshape(2, 3)
vertices.setflags(write=False)
quarter_turn = Rotation.from_euler("x", 90, degrees=True)
print(quarter_turn.apply(vertices).round(3).tolist())
