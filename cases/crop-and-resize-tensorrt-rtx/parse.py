# /// script
# dependencies = [
#     "numpy",
#     "onnx",
#     "tensorrt-rtx-cu12-bindings==1.7.1.116",
#     "tensorrt-rtx-cu12-libs==1.7.1.116",
# ]
# ///
"""Parses model.onnx with TensorRT for RTX, and builds an engine, on the CPU.

The engine is not run, since that needs a GPU. So its shape is checked, and its values are not.
"""

from importlib.metadata import version

import numpy as np
import tensorrt_rtx_bindings as trt
from onnx import TensorProto, helper, numpy_helper


class Logger(trt.ILogger):
    def __init__(self):
        trt.ILogger.__init__(self)
        self.verbose = False

    def log(self, severity, message):
        if self.verbose or int(severity) <= int(trt.ILogger.WARNING):
            print(message, flush=True)


def plain_model():
    """One Slice whose `starts` is a vector, as ONNX asks."""
    bounds = [
        numpy_helper.from_array(np.array([value], np.int64), name)
        for name, value in (("starts", 0), ("ends", 1), ("axes", 0))
    ]
    graph = helper.make_graph(
        [helper.make_node("Slice", ["rows", "starts", "ends", "axes"], ["first"])],
        "plain",
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, [10, 4])],
        [helper.make_tensor_value_info("first", TensorProto.FLOAT, [1, 4])],
        bounds,
    )
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def parse(model):
    """The network, and the parser, which owns its weights."""
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    parsed = parser.parse(model)
    logger.log(trt.ILogger.INFO, "the parser has returned")
    errors = [parser.get_error(number).desc() for number in range(parser.num_errors)]
    assert parsed, "the parser refused the model: " + "; ".join(errors)
    return network, parser


bindings, libraries = version("tensorrt-rtx-cu12-bindings"), version("tensorrt-rtx-cu12-libs")
assert bindings == libraries, "bindings {} do not match libraries {}".format(bindings, libraries)
logger = Logger()
builder = trt.Builder(logger)
parse(plain_model())
print("TensorRT for RTX {} parses a plain model".format(bindings), flush=True)

logger.verbose = True  # a segfault has no message, so the log must say which node it came in
with open("model.onnx", "rb") as file:
    network, parser = parse(file.read())
logger.verbose = False

shape, expected = tuple(network.get_output(0).shape), np.load("expected.npy").shape
assert shape == expected, "wrong shape: {}".format(shape)
batch = np.load("input.npy").shape
profile = builder.create_optimization_profile()
profile.set_shape(network.get_input(0).name, batch, batch, batch)
config = builder.create_builder_config()
config.add_optimization_profile(profile)
engine = builder.build_serialized_network(network, config)
assert engine is not None, "no engine could be built"
print("an engine was built, and not run")
