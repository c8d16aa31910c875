import numpy as np
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

features = np.arange(20, dtype=np.float32).reshape(10, 2)
forest = RandomForestClassifier(n_estimators=2, random_state=0).fit(features, features[:, 0] > 8)
exported = to_onnx(forest, features[:1])
print([output.name for output in exported.graph.output])
