"""Helper programs on the host, which Ctrl-C ends at once."""

from __future__ import annotations

import errno
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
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


def check_disk(done: Finished) -> None:
    """Raises if the program failed for a full disk, which says nothing about what it was asked."""
    for number in (errno.ENOSPC, errno.EDQUOT):
        if done.status and os.strerror(number) in done.stderr:
            raise OSError(number, os.strerror(number))


def kill_group(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def after(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Does `action` if the block has not ended by then."""
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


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
        kill = partial(kill_group, process)
        try:
            with after(timeout, kill), monitor.on_stop(kill):
                for raw in process.stderr:
                    lines.append(redacted(raw.decode(errors="replace")))
                    if on_line:
                        on_line(lines[-1].strip())
                process.wait()
        finally:
            kill()
        if process.returncode < 0:
            program = os.path.basename(command[0])  # noqa: PTH119
            raise LabError(f"{program} was killed, or took more than {timeout:.0f} s.")
        stdout.seek(0)
        return Finished(process.returncode, stdout.read().decode(errors="replace"), "".join(lines))
