import numpy
import onnxruntime
from skl2onnx import to_onnx
from sklearn.preprocessing import StandardScaler

rows = numpy.array([[0, 0, 3], [1, 1, 0], [0, 2, 1]], dtype=numpy.float32)
scaler = StandardScaler().fit(rows)
model = to_onnx(scaler, rows, target_opset=15)
(scaled,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"X": rows})
assert numpy.allclose(scaled, scaler.transform(rows), atol=1e-5)
