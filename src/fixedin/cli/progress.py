"""Progress on stderr: a live display on a terminal, plain lines elsewhere."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result, Verdict
from fixedin.text import one_line

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text


class PlainProgress(Monitor):
    def note(self, text: str) -> None:
        sys.stderr.write(one_line(text, 1000) + "\n")

    def finished(self, trial: Trial, result: Result, done: int, total: int) -> None:
        if not result.cached:
            self.note(f"{f'[{done}/{total}] ' if total > 1 else ''}{_ending(trial, result)}")

    @contextmanager
    def task(self, text: str, announce: bool = True) -> Iterator[Callable[[str], None]]:
        if announce:
            self.note(text)
        yield lambda news: self.note(f"  {news}")


class LiveProgress(Monitor):
    """Shows the tasks under way, and leaves the terminal alone when there are none."""

    def __init__(self) -> None:
        super().__init__()
        self._tasks: dict[object, tuple[str, str, float]] = {}
        self._count = ""
        self._live: Live | None = None
        self._switch = threading.Lock()

    def note(self, text: str) -> None:
        with self._switch:
            if self._live:
                self._live.console.out(one_line(text, 1000), highlight=False)
            else:
                print(one_line(text, 1000), file=sys.stderr)

    def finished(self, trial: Trial, result: Result, done: int, total: int) -> None:
        self._count = one_line(f"{done}/{total} done; {_ending(trial, result)}")

    @contextmanager
    def task(self, text: str, announce: bool = True) -> Iterator[Callable[[str], None]]:
        key, began = object(), time.monotonic()

        def news(latest: str) -> None:
            self._tasks[key] = (text, latest, began)

        with self._switch:
            news("")
            self._live = self._live or self._start()
        try:
            yield news
        finally:
            with self._switch:
                del self._tasks[key]
                if not self._tasks and self._live:
                    self._live.stop()
                    self._live = None

    def _start(self) -> Live:
        from rich.console import Console
        from rich.live import Live

        live = Live(
            console=Console(stderr=True),
            get_renderable=self._render,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        live.start(refresh=True)
        return live

    def _render(self) -> Text:
        from rich.text import Text

        lines = [
            one_line(f"{time.monotonic() - began:.0f}s {text}{f': {news}' if news else ''}")
            for text, news, began in list(self._tasks.values())
        ]
        return Text("\n".join(filter(None, [self._count, *lines])), no_wrap=True, overflow="crop")


def _ending(trial: Trial, result: Result) -> str:
    is_yet_to_be_compared = trial.comparison and result.verdict is Verdict.PASS
    return f"{trial.label}: {'ran' if is_yet_to_be_compared else result.verdict}"


def progress() -> Monitor:
    live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return LiveProgress() if live else PlainProgress()
