from onnxruntime.quantization import QuantType

print(QuantType.QInt8)
