"""Progress on stderr. A terminal gets a few lines that change, and a log one line a finding."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result, Verdict
from fixedin.text import one_line

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_MOST_SILENT_SECONDS = 60  # some CI services end a job that prints nothing
_MOST_TASKS_SHOWN = 4


class PlainProgress(Monitor):
    def __init__(self, lists_cells: bool) -> None:
        """With `lists_cells`, each trial's verdict is a finding, as in a matrix."""
        super().__init__()
        self._lists_cells = lists_cells
        self._last_said = time.monotonic()

    def note(self, text: str) -> None:
        self._last_said = time.monotonic()
        sys.stderr.write(one_line(text, 1000) + "\n")

    def finished(self, trial: Trial, result: Result, done: int, total: int) -> None:
        if result.cached:
            return
        if self._lists_cells:
            self.note(f"[{done}/{total}] {_ending(trial, result)}")
        else:
            self._break_silence(_ending(trial, result))

    @contextmanager
    def task(self, text: str, announce: bool = True) -> Iterator[Callable[[str], None]]:
        if announce:
            self.note(text)
        yield lambda news: self._break_silence(f"{text}: {news}")

    def _break_silence(self, latest: str) -> None:
        if time.monotonic() - self._last_said > _MOST_SILENT_SECONDS:
            self.note(f"still working; the last step was {latest}")


@dataclass
class _Task:
    text: str
    began: float
    news: str = ""

    @property
    def line(self) -> str:
        news = f": {self.news}" if self.news else ""
        return one_line(f"{time.monotonic() - self.began:3.0f} s  {self.text}{news}")


class LiveProgress(Monitor):
    """Shows the tasks under way, and leaves the terminal alone when there are none."""

    def __init__(self, lists_cells: bool) -> None:
        super().__init__()
        self._lists_cells = lists_cells
        self._tasks: dict[object, _Task] = {}
        self._latest = ""
        self._live: Live | None = None
        self._switch = threading.Lock()

    def note(self, text: str) -> None:
        with self._switch:
            if self._live:
                self._live.console.out(one_line(text, 1000), highlight=False)
            else:
                print(one_line(text, 1000), file=sys.stderr)

    def finished(self, trial: Trial, result: Result, done: int, total: int) -> None:
        count = f"{done} of {total} done; " if self._lists_cells else ""
        self._latest = one_line(f"{count}last result: {_ending(trial, result)}")

    @contextmanager
    def task(self, text: str, announce: bool = True) -> Iterator[Callable[[str], None]]:
        key, task = object(), _Task(text, time.monotonic())

        def news(latest: str) -> None:
            task.news = latest

        with self._switch:
            self._tasks[key] = task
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

        oldest_by_text: dict[str, _Task] = {}
        for task in list(self._tasks.values()):
            oldest_by_text.setdefault(task.text, task)
        lines = [task.line for task in oldest_by_text.values()][:_MOST_TASKS_SHOWN]
        return Text("\n".join(filter(None, [*lines, self._latest])), no_wrap=True, overflow="crop")


def _ending(trial: Trial, result: Result) -> str:
    is_yet_to_be_compared = trial.comparison and result.verdict is Verdict.PASS
    return f"{trial.label}: {'ran' if is_yet_to_be_compared else result.verdict}"


def progress(lists_cells: bool) -> Monitor:
    is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return LiveProgress(lists_cells) if is_live else PlainProgress(lists_cells)
