"""Who may run now: steps are admitted by cores, by memory and by the GPU."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from fixedin.model import Limits
from fixedin.monitor import Monitor


class Admission:
    def __init__(self, jobs: int, memory_mb: int, monitor: Monitor) -> None:
        self._capacity = (jobs, memory_mb, 1)
        self._free = list(self._capacity)
        self._monitor = monitor
        self._changed = threading.Condition()
        self._queue: deque[object] = deque()

    @contextmanager
    def admit(self, limits: Limits, gpu: bool) -> Iterator[None]:
        """First come, first served. A step that asks for more than there is runs alone."""
        asked = (limits.threads, limits.memory_mb, int(gpu))
        needs = [min(pair) for pair in zip(asked, self._capacity, strict=True)]
        ticket = object()
        with self._changed:
            self._queue.append(ticket)
            try:
                while self._queue[0] is not ticket or not self._fits(needs):
                    self._monitor.check()
                    self._changed.wait(0.1)
            finally:
                self._queue.remove(ticket)
            self._take(needs, 1)
        try:
            yield
        finally:
            with self._changed:
                self._take(needs, -1)

    def _fits(self, needs: list[int]) -> bool:
        return all(need <= free for need, free in zip(needs, self._free, strict=True))

    def _take(self, needs: list[int], sign: int) -> None:
        self._free = [free - sign * need for need, free in zip(needs, self._free, strict=True)]
        self._changed.notify_all()
