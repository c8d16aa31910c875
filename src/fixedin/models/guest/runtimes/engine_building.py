"""Parsing a model and building an engine, which TensorRT and TensorRT for RTX do alike."""

from typing import Any, List

from ..values import Feeds


def error_logger(trt: Any, errors: List[str]) -> Any:
    """A failed build gives its reason only to the logger."""

    class ErrorLogger(trt.ILogger):  # type: ignore[misc]
        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.ERROR):
                errors.append(message)

    return ErrorLogger()


class EngineBuilder:
    def __init__(self, trt: Any) -> None:
        self.errors: List[str] = []
        self.logger = error_logger(trt, self.errors)
        self._trt = trt

    def build(self, path: str, sample: Feeds) -> Any:
        """Returns the serialized engine, for the shapes of the sample."""
        trt = self._trt
        builder = trt.Builder(self.logger)
        is_implicit_by_default = trt.__name__ == "tensorrt" and trt.__version__.startswith("8.")
        network = builder.create_network(1 if is_implicit_by_default else 0)
        parser = trt.OnnxParser(network, self.logger)
        if not parser.parse_from_file(path):
            found = [parser.get_error(number).desc() for number in range(parser.num_errors)]
            raise RuntimeError("; ".join(found or self.errors))
        profile = builder.create_optimization_profile()
        for number in range(network.num_inputs):
            tensor = network.get_input(number)
            array = sample[tensor.name]
            if tensor.is_shape_tensor:
                profile.set_shape_input(tensor.name, *[array.ravel().tolist()] * 3)
            elif -1 in tuple(tensor.shape):
                profile.set_shape(tensor.name, *[array.shape] * 3)
        config = builder.create_builder_config()
        config.add_optimization_profile(profile)
        engine = builder.build_serialized_network(network, config)
        if engine is None:
            raise RuntimeError("no engine could be built: " + "; ".join(self.errors))
        return engine
