"""What the runner asks of an engine, and what all engines share."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from fixedin.errors import LabError
from fixedin.model import Limits
from fixedin.outcomes import STDERR_HEADING, Outcome, Stop
from fixedin.storage import compilers, environments, programs, pythons
from fixedin.storage.base import HOME
from fixedin.text import clipped, one_line

MAX_OUTPUT_MB = 32
MAX_PROCESSES = 256
MAX_DISK_MB = 4096
MAX_FILES = 10_000
SHM_BYTES = 1 << 30
GRACE_SECONDS = 60  # past the step's own limit, after which the engine is taken to be stuck

TEST_REPORT = ".tests"  # in /tmp
CONDA_LIBRARIES = f"{environments.MOUNT}/lib"

GUEST_SCRIPTS = Path(__file__).with_name("guest")
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
    *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
)
_GPU_CHOICE = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")

Mounts = list[tuple[Path, str, bool]]


@dataclass(frozen=True)
class Container:
    """One container to run. `folder` holds its `case`, `work` and `tmp` folders."""

    command: tuple[str, ...]
    python: Path
    environment: Path
    guest: Path
    folder: Path
    limits: Limits
    base: str | None = None
    gpu: bool = False
    maintenance: bool = False  # the lab's own job, which may write to Python and the packages
    stderr_apart: bool = False
    timed: bool = False
    traced: bool = False
    reports_tests: bool = False
    notes_lookups: bool = False
    given: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # more variables
    compilers: Path | None = None
    tools: Path | None = None  # git, sed and grep
    most_files: int = MAX_FILES

    @property
    def mounts(self) -> Mounts:
        """Each folder on the host, its place inside, and whether it is writable."""
        tools = [(self.compilers, compilers.MOUNT, False)] if self.compilers else []
        if self.tools:
            tools.append((self.tools, programs.TOOLS_MOUNT, False))
        return [
            (self.python, pythons.MOUNT, self.maintenance),
            (self.environment, environments.MOUNT, self.maintenance),
            (self.guest, "/lab", False),
            *tools,
            (self.folder / "case", "/case", False),
            (self.folder / "work", "/work", True),
            (self.folder / "tmp", "/tmp", True),
        ]

    @property
    def supervised(self) -> list[str]:
        limits = (
            self.limits.timeout,
            self.limits.memory_mb,
            MAX_PROCESSES,
            MAX_DISK_MB,
            self.most_files,
        )
        supervisor = [f"{pythons.MOUNT}/bin/python3", "-ISB", "/lab/supervisor.py"]
        streams = STDERR_HEADING if self.stderr_apart else "mixed"
        return [*supervisor, *map(str, limits), streams, *self.command]

    @property
    def variables(self) -> Mapping[str, str]:
        variables = dict.fromkeys(_THREAD_VARIABLES, str(self.limits.threads)) | {
            "PATH": f"{environments.MOUNT}/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": HOME,
            "USER": "lab",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "PYTHONFAULTHANDLER": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "FIXEDIN_IMPORTS": "/tmp/.imports",
        }
        if self.gpu:
            variables |= {name: os.environ[name] for name in _GPU_CHOICE if name in os.environ}
            variables["FIXEDIN_GPU"] = "1"  # the supervisor checks that one arrived
        variables |= dict(self.given)

        def add(name: str, value: str, separator: str) -> None:
            variables[name] = separator.join(filter(None, [value, variables.get(name)]))

        if self.tools:
            variables["PATH"] += f":{programs.TOOLS_MOUNT}/bin"
        if (self.environment / programs.FOLDER).is_dir():
            add("LD_LIBRARY_PATH", CONDA_LIBRARIES + (":/opt/driver" if self.gpu else ""), ":")
        if self.timed:
            add("PYTHONPATH", "/lab/timing", ":")
        if self.traced:
            add("PYTHONPATH", "/lab/tracing", ":")
        if self.reports_tests:
            add("PYTHONPATH", "/lab/testing", ":")
            add("PYTEST_ADDOPTS", "-p fixedin_tests", " ")
        if self.notes_lookups:  # first on the path, since it starts any other sitecustomize.py
            add("PYTHONPATH", "/lab/lookups", ":")
        return variables


class Engine(Protocol):
    name: str
    memory_mb: int  # of the machine on which its containers run

    def base_id(self, base: str | None) -> str:
        """Names the content of a base (None: the default). Raises Unavailable if it is missing."""

    def run(self, container: Container) -> Outcome:
        """Runs the command under the supervisor. Raises LabError if the engine fails."""

    def shell(self, container: Container) -> int:
        """Runs the command on the user's terminal, with no time limit."""


class Capture:
    """A container's two streams, kept within bounds, and their meaning."""

    def __init__(self) -> None:
        self._output = bytearray()
        self._report = bytearray()
        self.flooded = False

    def feed(self, output: bytes = b"", report: bytes = b"") -> None:
        self._report += report[: 1 << 16] if len(self._report) < 1 << 16 else b""
        self._output += b"" if self.flooded else output
        self.flooded = len(self._output) > MAX_OUTPUT_MB << 20

    @property
    def text(self) -> str:
        return (self._output + self._report).decode(errors="replace")

    def outcome(self, limits: Limits, out_of_memory: bool = False) -> Outcome:
        output = self._output.decode(errors="replace")
        if self.flooded:
            ending = f"output limit of {MAX_OUTPUT_MB} MiB exceeded"
            return Outcome(clipped(output, 1 << 20), ending=ending, stop=Stop.OUTPUT)
        if out_of_memory:
            return Outcome(output, ending="out of memory", stop=Stop.MEMORY)
        report = self._report.decode(errors="replace")
        if unstarted := re.search(r"^fixedin-unstarted (.*)", report, re.M):
            raise LabError(
                f"The container cannot start the step: {one_line(unstarted[1])}. "
                "Run `fixedin doctor`, with --gpu if the step needs one."
            )
        match = re.search(r"^fixedin-report (\w+) (\d+) (\d+) ([\d.]+)\n\Z", report, re.M)
        if match is None:
            detail = one_line(report or output[-400:]) or "it was stopped from outside"
            raise LabError(f"The container ended without a result: {detail}")
        outcome = replace(ended(output, match[1], int(match[2]), limits), peak_mb=int(match[3]))
        return outcome if outcome.stop else replace(outcome, script_seconds=float(match[4]))


def ended(output: str, kind: str, number: int, limits: Limits) -> Outcome:
    """`kind` is "exit", with the status as `number`, or the value of a `Stop`."""
    if kind == "exit":
        return Outcome(output, exit_code=number)
    endings = {
        Stop.SIGNAL: f"killed by {_signal_name(number)}",
        Stop.TIMEOUT: f"timed out after {limits.timeout:g} s",
        Stop.MEMORY: "out of memory",
        Stop.PROCESSES: f"process limit of {MAX_PROCESSES} exceeded",
        Stop.DISK: f"file limit of {MAX_DISK_MB} MiB or {MAX_FILES} files exceeded",
    }
    stop = Stop(kind)
    ending = endings[stop]
    if stop is Stop.SIGNAL and number == signal.SIGKILL:
        stop = Stop.KILLED
    return Outcome(output, ending=ending, stop=stop)


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
