"""What worker threads share: a stop flag, progress, and work that is done once."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

from fixedin.errors import Interrupted
from fixedin.model import Trial
from fixedin.outcomes import Result

T = TypeVar("T")

# Held around a late import in a worker. Two threads can otherwise meet a half-imported package.
LATE_IMPORT = threading.RLock()


class Monitor:
    """Carries progress up to the user and Ctrl-C down to the workers. This one is silent."""

    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._resumed: threading.Thread | None = None
        self._guard = threading.Lock()
        self._on_stop: list[Callable[[], object]] = []
        self.warnings: list[str] = []
        self._findings: set[str] = set()

    def note(self, text: str) -> None:
        """Tells the user what the lab is doing."""

    def warn(self, text: str) -> None:
        """Tells the user, once, of something that bears on the answer. It joins `notes` too."""
        with self._guard:
            if text in self.warnings:
                return
            self.warnings.append(text)
        self.note(text)

    def found(self, text: str) -> None:
        """Tells the user, once, of a part of the answer as soon as it is known."""
        if text not in self._findings:
            self._findings.add(text)
            self.note(f"found: {text}")

    def finished(self, trial: Trial, result: Result, done: int, total: int) -> None:
        """A trial has its result, and is number `done` of its batch."""

    @contextmanager
    def task(self, text: str, announce: bool = True) -> Iterator[Callable[[str], None]]:
        """Shows work that takes time, and yields a function that takes news of it."""
        yield lambda _news: None

    def stop(self) -> None:
        with self._guard:
            self._stopped.set()
            callbacks = list(self._on_stop)
        for callback in callbacks:
            callback()

    def resume(self) -> None:
        """Lets the clean-up after a stop wait for locks and start programs."""
        self._resumed = threading.current_thread()

    def check(self, wait: float = 0) -> None:
        if self._resumed is threading.current_thread():
            time.sleep(wait)
        elif self._stopped.wait(wait):
            raise Interrupted

    @contextmanager
    def on_stop(self, callback: Callable[[], object]) -> Iterator[None]:
        """Runs `callback` on Ctrl-C. What the block saw after that is never used."""
        with self._guard:
            self._on_stop.append(callback)
        try:
            self.check()
            yield
        finally:
            with self._guard:
                self._on_stop.remove(callback)
            self.check()


class Once(Generic[T]):
    """Computes each key once. Other threads wait, and get the same value or the same error."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._futures: dict[Hashable, Future[T]] = {}

    def has(self, key: Hashable) -> bool:
        """Says whether its computation has begun."""
        return key in self._futures

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        with self._guard:
            future = self._futures.setdefault(key, mine)
        if future is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                mine.set_exception(error)
        return future.result()
