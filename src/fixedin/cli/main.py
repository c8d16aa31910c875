# PYTHON_ARGCOMPLETE_OK
"""The entry point. It imports almost nothing until Ctrl-C is in hand."""

from __future__ import annotations

import os
import signal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    _on_interrupt(_leave)
    _open_closed_streams()
    from fixedin.cli import dispatch

    try:
        _on_interrupt(_unwind)
        status = dispatch.run(list(sys.argv[1:] if argv is None else argv))
        _on_interrupt(_leave)
    except KeyboardInterrupt:
        _leave()
    return status


def _on_interrupt(handler: Callable[..., None] | signal.Handlers) -> None:
    # SIGINT too: a shell starts background jobs with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _unwind(*_: object) -> None:
    # Clean-up is brief and bounded. A second Ctrl-C must not leave containers behind.
    _on_interrupt(signal.SIG_IGN)
    raise KeyboardInterrupt


def _leave(*_: object) -> NoReturn:
    try:
        os.write(2, b"fixedin: interrupted. Finished runs are kept.\n")
    finally:
        os._exit(INTERRUPTED)  # containers are gone; a thread stuck on the network need not end


def _open_closed_streams() -> None:
    """After `>&-` Python has no stdout, and the next file that is opened would take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
