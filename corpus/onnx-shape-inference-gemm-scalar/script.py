from onnx import TensorProto, helper, shape_inference

shapes = {"a": [3, 2], "b": [], "c": [3]}
inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
gemm = helper.make_node("Gemm", ["a", "b", "c"], ["y"], transB=1, broadcast=1)
graph = helper.make_graph([gemm], "scalar_operand", inputs, [])
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 6)])
shape_inference.infer_shapes(model)
print("inference returned")
