"""TensorRT on a GPU, from 8.5 on."""

from typing import Any, List

import numpy as np

from ..values import Feeds
from . import NoResult, cuda
from .engine_building import EngineBuilder

cuda.load_libraries_of_wheels()

import tensorrt as trt  # noqa: E402  # it looks for them as it is imported


class TensorRt:
    can_run = True

    def load(self, path: str, sample: Feeds) -> None:
        self.device = cuda.Device()
        self.builder = EngineBuilder(trt)
        self.runtime = trt.Runtime(self.builder.logger)
        self.engine = self.runtime.deserialize_cuda_engine(self.builder.build(path, sample))
        self.context = self.engine.create_execution_context()
        if self.context is None:
            raise NoResult("TensorRT could not start the engine, as when the GPU's memory is full")

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        engine, context = self.engine, self.context
        names = [engine.get_tensor_name(number) for number in range(engine.num_io_tensors)]
        arrays = {}
        for name in filter(feeds.__contains__, names):
            arrays[name] = np.array(feeds[name], self._type_of(name), order="C")
            context.set_input_shape(name, arrays[name].shape)
        addresses = {}
        for name in [*arrays, *outputs]:
            if name not in arrays:
                arrays[name] = np.zeros(self._shape_of(name), self._type_of(name))
            if engine.get_tensor_location(name) == trt.TensorLocation.HOST:
                context.set_tensor_address(name, arrays[name].ctypes.data)
            else:
                addresses[name] = self.device.upload(arrays[name])
                context.set_tensor_address(name, addresses[name])
        if not context.execute_async_v3(0):
            raise RuntimeError("; ".join(self.builder.errors))
        self.device.wait()
        for name, address in addresses.items():
            if name in outputs:
                self.device.download(address, arrays[name])
            self.device.free(address)
        return [arrays[name] for name in outputs]

    def substance(self, error: str) -> str:
        return error

    def _type_of(self, name: str) -> Any:
        kind = self.engine.get_tensor_dtype(name)
        return bool if kind == trt.bool else trt.nptype(kind)  # 8.5 asks numpy for np.bool

    def _shape_of(self, output: str) -> List[int]:
        shape = list(self.context.get_tensor_shape(output))
        if -1 in shape:
            raise NoResult("the size of the output '{}' is known only after a run".format(output))
        return shape


RUNTIME = TensorRt
