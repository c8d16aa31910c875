"""What the runner asks of an engine, and what all engines share."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from fixedin.model import Limits
from fixedin.outcomes import STDERR_HEADING, Outcome
from fixedin.storage import compilers, environments, programs, pythons
from fixedin.storage.base import HOME

MAX_OUTPUT_MB = 32
MAX_PROCESSES = 256
MAX_DISK_MB = 4096
MAX_FILES = 10_000
SHM_BYTES = 1 << 30
GRACE_SECONDS = 60  # past the step's own limit, after which the engine is taken to be stuck

TEST_REPORT = ".tests"  # in /tmp
TURNS = ".turns"  # there too: the pipe on which the supervisor is asked for another run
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


class Started(Protocol):
    """A container that runs, or that starts when it is first read."""

    def read(self) -> tuple[bytes, bytes] | None:
        """Waits for more of its stdout and stderr. Returns None once it has ended."""

    def kill(self) -> None:
        """Ends it, from any thread."""

    def ran_out_of_memory(self) -> bool:
        """Says whether the kernel ended one of its processes. It waits for the container's end."""


@runtime_checkable
class MountingEngine(Engine, Protocol):
    """An engine whose containers see the lab's folders, so that one can serve several runs."""

    def start(self, container: Container) -> AbstractContextManager[Started]:
        """The container is gone when the block ends."""

    def hand_over(self, container: Container) -> None:
        """Gives the step's user the files that were put into a started container's folders."""
