"""The runtimes that a model can be tried on. Each has a file of its name in guest/runtimes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from fixedin import names


@dataclass(frozen=True)
class Runtime:
    name: str
    packages: tuple[str, ...]  # any one of them is the runtime
    oldest: str  # where a search starts, unless it is given a range
    needs_gpu: bool = False
    extras: tuple[str, ...] = ()


_RTX = ("tensorrt-rtx-cu12", "tensorrt-rtx-cu13")
ONNXRUNTIME = Runtime("onnxruntime", ("onnxruntime",), "1.4")
RUNTIMES = (
    ONNXRUNTIME,
    Runtime("onnxruntime_gpu", ("onnxruntime-gpu",), "1.4", True, ("cuda", "cudnn")),
    Runtime("opencv", names.builds("opencv-python"), "4.1"),
    Runtime("openvino", ("openvino",), "2022.3"),
    Runtime("tensorrt_rtx", ("tensorrt-rtx", *_RTX, *(f"{name}-bindings" for name in _RTX)), "1.4"),
    Runtime(
        "tensorrt", ("tensorrt", "tensorrt-cu11", "tensorrt-cu12", "tensorrt-cu13"), "8.5", True
    ),
)
DEFAULT_SWEEPS = ("onnxruntime>=1.14", "opencv-python-headless>=4.1")
LIBRARIES = frozenset(names.library(name) for one in RUNTIMES for name in one.packages)


def runtime_of(package: str) -> Runtime | None:
    return next((runtime for runtime in RUNTIMES if package in runtime.packages), None)


def runtimes_among(requires: Iterable[str]) -> list[str]:
    """Returns the requirements that name a runtime."""
    return [text for text in requires if runtime_of(names.name_of(text))]


def searched_range(package: str) -> str:
    """Returns the releases of a runtime that the lab knows how to call; all of another package."""
    runtime = runtime_of(package)
    return f">={runtime.oldest}" if runtime else ""
