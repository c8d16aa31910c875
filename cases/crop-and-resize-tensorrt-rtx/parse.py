# /// script
# dependencies = ["tensorrt-rtx-cu12-bindings==1.7.1.116", "tensorrt-rtx-cu12-libs==1.7.1.116"]
# ///
"""Parses model.onnx with TensorRT for RTX, and builds an engine, on the CPU.

The engine is not run, since that needs a GPU. So its shape is checked, and its values are not.
"""

import json
from importlib.metadata import version

import tensorrt_rtx_bindings as trt


class Logger(trt.ILogger):
    def __init__(self):
        trt.ILogger.__init__(self)
        self.verbose = False

    def log(self, severity, message):
        if self.verbose or int(severity) <= int(trt.ILogger.WARNING):
            print(message, flush=True)


def parse(path):
    """The network, and the parser, which owns its weights."""
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    with open(path, "rb") as file:
        parsed = parser.parse(file.read())
    logger.log(trt.ILogger.INFO, "the parser has returned")
    errors = [parser.get_error(number).desc() for number in range(parser.num_errors)]
    assert parsed, "the parser refused the model: " + "; ".join(errors)
    return network, parser


bindings, libraries = version("tensorrt-rtx-cu12-bindings"), version("tensorrt-rtx-cu12-libs")
assert bindings == libraries, "bindings {} do not match libraries {}".format(bindings, libraries)
logger = Logger()
builder = trt.Builder(logger)
parse("plain.onnx")
print("TensorRT for RTX {} parses a plain model".format(bindings), flush=True)

logger.verbose = True  # a segfault has no message, so the log must say which node it came in
network, parser = parse("model.onnx")
logger.verbose = False

with open("shapes.json") as file:
    batch, expected = json.load(file)
shape = list(network.get_output(0).shape)
assert shape == expected, "wrong shape: {}".format(shape)
profile = builder.create_optimization_profile()
profile.set_shape(network.get_input(0).name, batch, batch, batch)
config = builder.create_builder_config()
config.add_optimization_profile(profile)
engine = builder.build_serialized_network(network, config)
assert engine is not None, "no engine could be built"
print("an engine was built, and not run")
