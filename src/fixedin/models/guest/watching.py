"""Runs a script, and keeps each model that it gives a runtime, with the inputs that it feeds.

Usage: python watching.py SCRIPT [ARGUMENT...]. It exits 0 however the script ends.
"""

import hashlib
import importlib
import json
import os
import runpy
import sys
from contextlib import suppress
from typing import Any, Dict

FOLDER = ".fixedin/watched"  # in the working folder
LOG = FOLDER + "/log"  # a line of JSON for each load and each run
MOST_KEPT = 8  # the last ones, since the failure comes last


class Watcher:
    def __init__(self) -> None:
        self.home = os.getcwd()
        self.count = 0
        os.makedirs(FOLDER)

    def file_of(self, model: Any) -> str:
        """Returns the model's name among the step's files. One that is elsewhere is copied."""
        suffix = ".onnx"
        if isinstance(model, (str, os.PathLike)):
            path = os.path.abspath(os.fspath(model))
            suffix = os.path.splitext(path)[1]  # OpenCV reads other formats too
            for top in (self.home, "/case"):
                if path.startswith(top + "/"):
                    return os.path.relpath(path, top)
            with open(path, "rb") as original:
                model = original.read()
        name = "{}/{}{}".format(FOLDER, hashlib.sha256(bytes(model)).hexdigest()[:12], suffix)
        with open(os.path.join(self.home, name), "wb") as file:
            file.write(bytes(model))
        return name

    def note(self, runtime: str, model: str, feeds: Dict[str, Any]) -> None:
        import numpy as np

        self.count += 1
        inputs = "{}/{}.npz".format(FOLDER, self.count % MOST_KEPT) if feeds else None
        if inputs:
            np.savez(os.path.join(self.home, inputs), **feeds)
        with open(os.path.join(self.home, LOG), "a") as log:
            log.write(json.dumps({"runtime": runtime, "model": model, "inputs": inputs}) + "\n")


def watch_onnxruntime(watcher: Watcher) -> None:
    session = importlib.import_module("onnxruntime").InferenceSession
    load, run = session.__init__, session.run

    def watched_load(self: Any, path_or_bytes: Any, *args: Any, **kwargs: Any) -> None:
        with suppress(Exception):
            self.watched_model = watcher.file_of(path_or_bytes)
            watcher.note("onnxruntime", self.watched_model, {})
        load(self, path_or_bytes, *args, **kwargs)

    def watched_run(self: Any, output_names: Any, input_feed: Any, *args: Any, **kw: Any) -> Any:
        with suppress(Exception):
            watcher.note("onnxruntime", self.watched_model, input_feed)
        return run(self, output_names, input_feed, *args, **kw)

    session.__init__, session.run = watched_load, watched_run


class WatchedNet:
    """Stands for a cv2.dnn.Net, whose own methods cannot be replaced."""

    def __init__(self, net: Any, model: str, watcher: Watcher) -> None:
        self._net, self._model, self._watcher = net, model, watcher
        self._feeds: Dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._net, name)

    def setInput(self, blob: Any, name: str = "", *args: Any, **kwargs: Any) -> None:
        self._feeds[name or "arr_0"] = blob
        self._net.setInput(blob, name, *args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            self._watcher.note("opencv", self._model, self._feeds)
        return self._net.forward(*args, **kwargs)


def watch_opencv(watcher: Watcher) -> None:
    dnn = importlib.import_module("cv2").dnn

    def watched(read: Any) -> Any:
        def watched_read(*args: Any, **kwargs: Any) -> Any:
            model = watcher.file_of([*args, *kwargs.values()][0])
            watcher.note("opencv", model, {})
            return WatchedNet(read(*args, **kwargs), model, watcher)

        return watched_read

    dnn.readNet, dnn.readNetFromONNX = watched(dnn.readNet), watched(dnn.readNetFromONNX)


def run_script() -> None:
    watcher = Watcher()
    del sys.argv[0]
    sys.path[0] = os.path.dirname(sys.argv[0])
    for watch in (watch_onnxruntime, watch_opencv):
        with suppress(Exception):  # it is not installed
            watch(watcher)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    if os.fork():
        os.wait()
    else:
        run_script()
