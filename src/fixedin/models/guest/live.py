"""The step that keeps one runtime imported, and runs each model that the lab asks about.

A child process does the runs. After a crash or a time-out, a new one is forked.
"""

import ctypes
import json
import os
import signal
import sys
import time
import traceback
import zipfile
from multiprocessing import Pipe
from typing import Any, Dict, List, NoReturn, Optional

from . import lines, running
from .runtimes import THREADS
from .serving import Json, serve

_OUTPUT = "/tmp/output"
_UNPACKED = "/tmp/test"
_MOST_OUTPUT = 1 << 20
_M_PERTURB = -6  # glibc then fills new memory with the inverse of a byte
_NAN_BYTE = 0xFF
_SURVIVE_A_FORK = ("onnxruntime", "opencv")  # the others start threads, or CUDA


def main(task: Json, folder: str) -> None:
    kind = running.runtime_class(task)
    if task["runtime"] in _SURVIVE_A_FORK and THREADS == 1:
        running.try_a_plain_model(kind)  # a runtime's first model costs far more than the next
    serve(LiveRuntime(kind, folder).answer)


class LiveRuntime:
    def __init__(self, kind: Any, folder: str) -> None:
        self._kind = kind
        self._folder = folder
        self._child = 0
        self._connection: Any = None
        self._tests: Optional[zipfile.ZipFile] = None

    def answer(self, question: Json) -> Json:
        if "task" not in question:
            lists_them = hasattr(self._kind, "optimizers")
            return {"optimizers": self._kind.optimizers() if lists_them else []}
        if "tests" in question:
            return {"endings": self._run_tests(question)}
        return self._run(question)

    def _run_tests(self, question: Json) -> List[List[Json]]:
        """Returns each test's endings. One that gives values runs again with other bytes in its
        memory, since some releases read what they never wrote, and so pass by luck.
        """
        os.makedirs(os.path.join(_UNPACKED, lines.HANDED_ON), exist_ok=True)
        task = json.dumps(dict(json.loads(question["task"]), folder=_UNPACKED))
        unpacked = dict(question, task=task, tests=None)
        first = self._endings(question["tests"], unpacked)
        passing = [test for test in first if first[test]["number"] == 0]
        wrong = [test for test in first if lines.WRONG in first[test]["output"]]
        second = self._endings(passing, dict(unpacked, fill=_NAN_BYTE))
        second.update(self._endings(wrong, dict(unpacked, fill=0)))
        return [[one[test] for one in (first, second) if test in one] for test in first]

    def _endings(self, tests: List[str], question: Json) -> Dict[str, Json]:
        """One child runs them all, which is quick. But a test may damage its memory, so each that
        fails as it runs, or crashes, runs again in a child of its own.
        """
        endings = {test: self._run_test(test, question) for test in tests}
        for test in tests:
            if _may_be_anothers_fault(endings[test]):
                self._end_child()
                endings[test] = self._run_test(test, question)
        self._end_child()
        return endings

    def _run_test(self, test: str, question: Json) -> Json:
        if self._tests is None:
            self._tests = zipfile.ZipFile(os.path.join(self._folder, lines.TESTS))
        for name in lines.SMALL_FILES:
            with open(os.path.join(_UNPACKED, name), "wb") as file:
                file.write(self._tests.read(test + "/" + name))
        return self._run(question)

    def _run(self, question: Json) -> Json:
        if not self._child:
            self._fork()
        began = time.monotonic()
        self._connection.send(question)
        ending = self._ending(question["seconds"])
        with open(_OUTPUT, "rb") as file:
            output = file.read()[-_MOST_OUTPUT:].decode(errors="replace")
        return dict(ending, output=output, seconds=time.monotonic() - began)

    def _fork(self) -> None:
        self._connection, its_end = Pipe()
        os.set_inheritable(its_end.fileno(), True)  # a new Python holds it open too, until it ends
        open(_OUTPUT, "w").close()
        self._child = os.fork()
        if self._child == 0:
            self._connection.close()
            _work(self._kind, self._folder, its_end)
        its_end.close()

    def _end_child(self) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)
            os.waitpid(self._child, 0)
            self._child = 0

    def _ending(self, seconds: float) -> Json:
        is_late = not self._connection.poll(seconds)
        if is_late:
            os.kill(self._child, signal.SIGKILL)
        else:
            try:
                return {"kind": "exit", "number": self._connection.recv()}
            except (EOFError, OSError):
                pass
        _, status = os.waitpid(self._child, 0)
        self._child = 0
        if os.WIFEXITED(status):
            return {"kind": "exit", "number": os.WEXITSTATUS(status)}
        return {"kind": "timeout" if is_late else "signal", "number": os.WTERMSIG(status)}


def _may_be_anothers_fault(ending: Json) -> bool:
    if ending["kind"] != "exit":
        return True
    return bool(ending["number"] and lines.RUNNING in ending["output"])


def _work(kind: Any, folder: str, connection: Any) -> NoReturn:
    try:
        while True:
            question = connection.recv()
            with open(_OUTPUT, "w") as output:
                for stream in (1, 2):
                    os.dup2(output.fileno(), stream)
            if "fill" in question:
                ctypes.CDLL(None).mallopt(_M_PERTURB, ~question["fill"])
            if question["new_python"]:
                os.execv(sys.executable, [sys.executable, sys.argv[0], question["task"]])
            connection.send(_status_of_a_run(kind, json.loads(question["task"]), folder))
    finally:
        os._exit(1)


def _status_of_a_run(kind: Any, task: Json, folder: str) -> int:
    try:
        running.try_the_model(kind, task, folder)
    except SystemExit:
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0
