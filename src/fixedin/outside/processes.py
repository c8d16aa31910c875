"""Helper programs on the host, which Ctrl-C ends at once."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from fixedin.errors import LabError
from fixedin.monitor import Monitor


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str  # with credentials masked


def redacted(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "***@", text)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def call(
    command: Sequence[str],
    monitor: Monitor,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
    stdin: IO[bytes] | None = None,
) -> Finished:
    """Runs a program to its end. `on_line` gets each line of its stderr as it comes."""
    monitor.check()
    lines = []
    with (
        tempfile.TemporaryFile() as stdout,
        subprocess.Popen(
            command,
            stdin=stdin or subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,  # the terminal's Ctrl-C would look like a failure
        ) as process,
    ):
        assert process.stderr
        deadline = threading.Timer(timeout, kill_group, [process])
        deadline.daemon = True
        deadline.start()
        try:
            with monitor.on_stop(lambda: kill_group(process)):
                for raw in process.stderr:
                    lines.append(redacted(raw.decode(errors="replace")))
                    if on_line:
                        on_line(lines[-1].strip())
                process.wait()
        finally:
            deadline.cancel()
            kill_group(process)
        if process.returncode < 0:
            program = os.path.basename(command[0])  # noqa: PTH119
            raise LabError(f"{program} was killed, or took more than {timeout:.0f} s.")
        stdout.seek(0)
        return Finished(process.returncode, stdout.read().decode(errors="replace"), "".join(lines))
