import onnx
import onnx.parser
from onnxconverter_common import float16

model = onnx.parser.parse_model("""
<ir_version: 8, opset_import: ["" : 15]>
masked (float[4] x, int64[4] mask) => (float[4] y) {
    weights = Cast<to = 1>(mask)
    y = Mul(x, weights)
}
""")
for number, node in enumerate(model.graph.node):
    node.name = f"step{number}"
onnx.checker.check_model(float16.convert_float_to_float16(model), full_check=True)
