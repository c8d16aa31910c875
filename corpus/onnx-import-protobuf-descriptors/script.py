from onnx import helper

node = helper.make_node("Relu", ["x"], ["y"])
print(node.op_type)
