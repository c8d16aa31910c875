import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
<ir_version: 8, opset_import: ["" : 13]>
stretch (float[1, 1, 1, 4] x) => (float[1, 1, 1, 7] y)
<float scale = {1.0}, int8 zero = {0}, int64[4] size = {1, 1, 1, 7}>
{
    packed = QuantizeLinear(x, scale, zero)
    unpacked = DequantizeLinear(packed, scale, zero)
    wide = Resize<mode = "linear">(unpacked, , , size)
    repacked = QuantizeLinear(wide, scale, zero)
    y = DequantizeLinear(repacked, scale, zero)
}
""")
row = np.array([[[[1, 9, 2, 7]]]], dtype=np.float32)


def infer(level):
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    session = ort.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session.run(None, {"x": row})[0].ravel()


plain = infer(ort.GraphOptimizationLevel.ORT_DISABLE_ALL)
optimized = infer(ort.GraphOptimizationLevel.ORT_ENABLE_ALL)
print(plain, optimized)
print("largest difference:", np.abs(plain - optimized).max())
