"""Joins the user's terminal to a Docker container."""

from __future__ import annotations

import os
import signal
import socket
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from docker.errors import DockerException
from docker.utils.socket import frames_iter


def interact(api: Any, created: str, on_terminal: bool) -> int:
    streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
    attached = api.attach_socket(created, params=streams)
    connection: socket.socket = getattr(attached, "_sock", attached)
    connection.settimeout(None)
    api.start(created)

    def forward_input() -> None:
        with suppress(OSError):
            while data := os.read(0, 4096):
                connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)

    with _raw_terminal(api, created) if on_terminal else nullcontext():
        threading.Thread(target=forward_input, daemon=True).start()
        for stream, data in frames_iter(attached, on_terminal):  # type: ignore[no-untyped-call]
            target = sys.stderr.buffer if stream == 2 else sys.stdout.buffer
            target.write(data)
            target.flush()
    return int(api.wait(created)["StatusCode"])


@contextmanager
def _raw_terminal(api: Any, created: str) -> Iterator[None]:
    def resize(*_: object) -> None:
        size = os.get_terminal_size(1)
        with suppress(DockerException):
            api.resize(created, height=size.lines, width=size.columns)

    before = termios.tcgetattr(0)
    handler = signal.signal(signal.SIGWINCH, resize)
    try:
        tty.setraw(0)
        resize()
        yield
    finally:
        signal.signal(signal.SIGWINCH, handler)
        termios.tcsetattr(0, termios.TCSADRAIN, before)
