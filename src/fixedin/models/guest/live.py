"""The step that keeps one runtime imported, and runs each model that the lab asks about.

Each run is a child process, so a crash ends only that run.
"""

import gc
import io
import json
import os
import signal
import sys
import time
import traceback
from functools import partial
from typing import Any

import numpy as np

from . import lines, running, values
from .runtimes import THREADS
from .serving import Json, serve

_OUTPUT = "/tmp/output"
_MOST_OUTPUT = 1 << 20
_SURVIVE_A_FORK = ("onnxruntime", "opencv")  # the others start threads, or CUDA


def main(task: Json, folder: str) -> None:
    kind = running.runtime_class(task)
    if task["runtime"] in _SURVIVE_A_FORK and THREADS == 1:
        running.try_a_plain_model(kind)  # a runtime's first model costs far more than the next
    _warm_up()
    serve(partial(_answer, kind, folder))


def _warm_up() -> None:
    """What a child imports for itself, it imports on every run."""
    file = io.BytesIO()
    np.savez(file, np.zeros(1))
    file.seek(0)
    values.read_arrays(file)


def _answer(kind: Any, folder: str, question: Json) -> Json:
    if "task" not in question:
        return {"optimizers": kind.optimizers() if hasattr(kind, "optimizers") else []}
    child = os.fork()
    if child == 0:
        _run(kind, folder, question)
    began = time.monotonic()
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        seconds = time.monotonic() - began
        if ended:
            return _ending(status, seconds, is_late=seconds > question["seconds"])
        if seconds > question["seconds"]:
            os.kill(child, signal.SIGKILL)
        time.sleep(lines.pause_after(seconds))


def _run(kind: Any, folder: str, question: Json) -> None:
    status = 1
    try:
        output = os.open(_OUTPUT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        for stream in (1, 2):
            os.dup2(output, stream)
        if question["new_python"]:
            os.execv(sys.executable, [sys.executable, sys.argv[0], question["task"]])
        gc.disable()  # a collection would copy the parent's pages
        running.try_the_model(kind, json.loads(question["task"]), folder)
        status = 0
    except SystemExit:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


def _ending(status: int, seconds: float, is_late: bool) -> Json:
    with open(_OUTPUT, "rb") as file:
        output = file.read()[-_MOST_OUTPUT:].decode(errors="replace")
    if os.WIFEXITED(status):
        kind, number = "exit", os.WEXITSTATUS(status)
    else:
        kind, number = "timeout" if is_late else "signal", os.WTERMSIG(status)
    return {"output": output, "kind": kind, "number": number, "seconds": seconds}
