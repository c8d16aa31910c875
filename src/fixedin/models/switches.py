"""What each runtime lets a user switch off, and the lines of code that do so."""

from __future__ import annotations

import json
from collections.abc import Sequence

from fixedin.models.guest import lines

_LEVEL = "options.graph_optimization_level = ort.GraphOptimizationLevel."
_SETTINGS = {  # the mildest first
    lines.LAYOUT_OPTIMIZATIONS: f"{_LEVEL}ORT_ENABLE_EXTENDED",
    lines.EXTENDED_OPTIMIZATIONS: f"{_LEVEL}ORT_ENABLE_BASIC",
    lines.ALL_OPTIMIZATIONS: f"{_LEVEL}ORT_DISABLE_ALL",
    lines.MEMORY_REUSE: "options.enable_mem_reuse = False",
    lines.PREPACKING: 'options.add_session_config_entry("session.disable_prepacking", "1")',
}
_OF_OPENCV = {
    lines.WINOGRAD: ("net = cv2.dnn.readNetFromONNX(path)", "net.enableWinograd(False)"),
    lines.FUSION: ("net = cv2.dnn.readNetFromONNX(path)", "net.enableFusion(False)"),
    lines.NEW_ENGINE: (
        "engine = cv2.dnn.ENGINE_CLASSIC",
        "net = cv2.dnn.readNetFromONNX(path, engine=engine)",
    ),
}
_PROVIDERS = {"onnxruntime": "CPUExecutionProvider", "onnxruntime_gpu": "CUDAExecutionProvider"}


def switches_of(runtime: str) -> list[str]:
    """Returns them less onnxruntime's named optimizers, which only its binary lists."""
    if runtime in _PROVIDERS:
        return list(_SETTINGS)
    return list(_OF_OPENCV) if runtime == "opencv" else []


def code_without(runtime: str, off: Sequence[str]) -> tuple[str, ...]:
    """`off` is one switch, or some named optimizers."""
    if runtime == "opencv":
        return _OF_OPENCV[off[0]]
    providers = f'providers=["{_PROVIDERS[runtime]}"]'
    if off[0] in _SETTINGS:
        session = f"session = ort.InferenceSession(path, options, {providers})"
        return "options = ort.SessionOptions()", _SETTINGS[off[0]], session
    session = f"session = ort.InferenceSession(path, {providers}, disabled_optimizers=off)"
    return f"off = {json.dumps(list(off))}", session
