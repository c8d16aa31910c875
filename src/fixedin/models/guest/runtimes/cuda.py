"""What the GPU runtimes need of CUDA: its libraries from wheels, and memory from its driver."""

import ctypes
import glob
import os
import sysconfig
from contextlib import suppress
from typing import Any

from ..values import Array
from . import NoResult

os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # by default, float32 is rounded to 10 bits


def load_libraries_of_wheels() -> None:
    """NVIDIA's wheels are not on the loader's path. Once loaded, a library is found by name."""
    pattern = os.path.join(sysconfig.get_paths()["purelib"], "nvidia/*/lib/libcu*.so.*")
    for path in sorted(glob.glob(pattern)) * 2:  # the second round has those that need another
        with suppress(OSError):
            ctypes.CDLL(path, ctypes.RTLD_GLOBAL)


class Device:
    """The first GPU, in the context that CUDA's runtime uses too."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def upload(self, array: Array) -> int:
        address = ctypes.c_uint64()
        self._call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(max(array.nbytes, 1)))
        self._call("cuMemcpyHtoD_v2", address, array.ctypes, ctypes.c_size_t(array.nbytes))
        return address.value

    def download(self, address: int, array: Array) -> None:
        size = ctypes.c_size_t(array.nbytes)
        self._call("cuMemcpyDtoH_v2", array.ctypes, ctypes.c_uint64(address), size)

    def free(self, address: int) -> None:
        self._call("cuMemFree_v2", ctypes.c_uint64(address))

    def wait(self) -> None:
        """A kernel's own failure shows here, and is the runtime's."""
        status = self._driver.cuCtxSynchronize()
        if status:
            raise RuntimeError("CUDA error {}".format(status))

    def _call(self, function: str, *arguments: Any) -> None:
        status = getattr(self._driver, function)(*arguments)
        if status:
            raise NoResult("CUDA's {} gave the error {}".format(function, status))
