# /// script
# dependencies = ["numpy", "tensorrt==8.6.0"]
#
# [tool.fixedin]
# gpu = true
# ///
"""Runs the model on TensorRT, and compares with what TensorFlow computed.

Goes through onnxruntime's TensorRT provider where onnxruntime-gpu is installed, and otherwise
straight through TensorRT's ONNX parser.
"""

import contextlib
import ctypes
import glob
import importlib.util
import json
import os

import numpy as np

PROVIDER = "TensorrtExecutionProvider"
TO_DEVICE, TO_HOST = 1, 2  # cudaMemcpyKind


def load_from_wheel(package, library):
    """NVIDIA's wheels are not on the loader's path. Once loaded, a library is found by name."""
    for folder in importlib.util.find_spec("nvidia").submodule_search_locations:
        for path in glob.glob(os.path.join(folder, package, "lib", library + ".so.*")):
            return ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    raise SystemExit("no installed wheel has " + library)


def load_cuda(for_onnxruntime):
    cudart = load_from_wheel("cuda_runtime", "libcudart")
    load_from_wheel("cublas", "libcublasLt")
    load_from_wheel("cublas", "libcublas")
    load_from_wheel("cudnn", "libcudnn")
    load_from_wheel("cudnn", "libcudnn_ops_infer")
    if for_onnxruntime:
        load_from_wheel("cufft", "libcufft")
        load_from_wheel("curand", "libcurand")
    cudart.cudaGetErrorString.restype = ctypes.c_char_p

    def call(function, *arguments):
        status = getattr(cudart, function)(*arguments)
        if status:
            raise SystemExit("{}: {}".format(function, cudart.cudaGetErrorString(status).decode()))

    return call


@contextlib.contextmanager
def parsing():
    """A segfault has no message, so only one between these two lines counts as the bug."""
    print("TensorRT has started, and is parsing the model", flush=True)
    try:
        yield
    finally:
        print("TensorRT's parser has returned", flush=True)


def through_parser(trt, cuda, image):
    logger = trt.Logger(trt.Logger.WARNING)
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH))
    parser = trt.OnnxParser(network, logger)
    with open("model.onnx", "rb") as file:
        model = file.read()
    logger.min_severity = trt.Logger.VERBOSE  # names each node as it is parsed
    with parsing():
        parsed = parser.parse(model)
    logger.min_severity = trt.Logger.WARNING
    errors = [str(parser.get_error(number)) for number in range(parser.num_errors)]
    assert parsed, "the parser refused the model: " + "; ".join(errors)

    source, target = network.get_input(0).name, network.get_output(0).name
    profile = builder.create_optimization_profile()
    profile.set_shape(source, image.shape, image.shape, image.shape)
    config = builder.create_builder_config()
    config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    assert plan is not None, "TensorRT could not build an engine"
    runtime = trt.Runtime(logger)
    engine = runtime.deserialize_cuda_engine(plan)
    context = engine.create_execution_context()
    context.set_input_shape(source, image.shape)

    crops = np.full(tuple(context.get_tensor_shape(target)), np.nan, np.float32)
    on_device = {}
    for name, array in ((source, image), (target, crops)):
        on_device[name], size = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes)
        cuda("cudaMalloc", ctypes.byref(on_device[name]), size)
        cuda("cudaMemcpy", on_device[name], array.ctypes, size, TO_DEVICE)
    cuda("cudaDeviceSynchronize")
    names = [engine.get_tensor_name(number) for number in range(engine.num_io_tensors)]
    ran = context.execute_v2([on_device[name].value for name in names])
    assert ran, "TensorRT could not run the engine"
    cuda("cudaMemcpy", crops.ctypes, on_device[target], ctypes.c_size_t(crops.nbytes), TO_HOST)
    return crops


def through_provider(trt, image):
    # onnxruntime looks for these by name as it is imported, and needs their symbols to be global.
    for library in ("libnvinfer", "libnvinfer_plugin"):
        ctypes.CDLL("{}.so.{}".format(library, trt.__version__.split(".")[0]), ctypes.RTLD_GLOBAL)
    import onnxruntime as ort
    from onnxruntime.datasets import get_example

    def open_session(path):
        options = ort.SessionOptions()
        options.enable_profiling = True
        return ort.InferenceSession(path, options, providers=[PROVIDER, "CUDAExecutionProvider"])

    # A control, so that a crash while the provider starts is not taken for the bug.
    sample = image[0, :3, :4, :5].copy()
    sigmoid = run_on_tensorrt_only(open_session(get_example("sigmoid.onnx")), sample)
    assert np.allclose(sigmoid, 1 / (1 + np.exp(-sample)), atol=1e-3), "the control is wrong"

    with parsing():  # the batch size is open, so no engine is built before the first run
        session = open_session("model.onnx")
    return run_on_tensorrt_only(session, image)


def run_on_tensorrt_only(session, array):
    """onnxruntime falls back without failing: as it starts, node by node, and when a run fails."""
    if PROVIDER not in session.get_providers():
        raise SystemExit("onnxruntime fell back to {}".format(session.get_providers()))
    session.disable_fallback()
    (result,) = session.run(None, {session.get_inputs()[0].name: array})
    with open(session.end_profiling()) as file:
        events = [event.get("args", {}) for event in json.load(file)]
    ran = {(each["op_name"], each["provider"]) for each in events if "provider" in each}
    ran = {(operator, provider) for operator, provider in ran if not operator.startswith("Memcpy")}
    if {provider for _, provider in ran} != {PROVIDER}:
        places = ", ".join("{} on {}".format(*each) for each in sorted(ran))
        raise SystemExit("not wholly on TensorRT: " + places)
    return result


def main():
    has_onnxruntime = importlib.util.find_spec("onnxruntime") is not None
    cuda = load_cuda(has_onnxruntime)
    import tensorrt as trt

    print(
        "TensorRT", trt.__version__, "through", "onnxruntime" if has_onnxruntime else "its parser"
    )
    cuda("cudaFree", None)  # starts CUDA: fails without a driver or a GPU
    image, expected = np.load("input.npy"), np.load("expected.npy")
    crops = through_provider(trt, image) if has_onnxruntime else through_parser(trt, cuda, image)
    assert crops.shape == expected.shape, "wrong shape: {}".format(crops.shape)
    error = np.abs(crops - expected).max()
    assert error < 1e-3, "wrong values: off by {:.2g}".format(error)
    print("equal to TensorFlow within {:.0e}".format(error))


if __name__ == "__main__":
    main()
