"""Who may run now: steps are admitted by cores, by the memory that they use, and by the GPU."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fixedin.monitor import Monitor


@dataclass(eq=False)
class Claim:
    threads: int
    memory_mb: int  # what the step is expected to use, which may be far below its limit
    gpu: bool = False
    had_company: bool = False  # whether another step ran beside it


class Admission:
    def __init__(
        self, jobs: int, memory_mb: int, available_mb: Callable[[], int], monitor: Monitor
    ) -> None:
        self._jobs = jobs
        self.memory_mb = memory_mb
        self._available_mb = available_mb
        self._monitor = monitor
        self._changed = threading.Condition()
        self._waiting: deque[Claim] = deque()
        self._running: list[Claim] = []

    @contextmanager
    def admit(self, claim: Claim) -> Iterator[None]:
        """First come, first served. A step that asks for more than there is runs alone."""
        with self._changed:
            self._waiting.append(claim)
            try:
                while self._waiting[0] is not claim or not self._fits(claim):
                    self._monitor.check()
                    self._changed.wait(0.1)
            finally:
                self._waiting.remove(claim)
                self._changed.notify_all()
            for other in self._running:
                other.had_company = claim.had_company = True
            self._running.append(claim)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(claim)
                self._changed.notify_all()

    def _fits(self, claim: Claim) -> bool:
        if not self._running:
            return True
        together = [*self._running, claim]
        return (
            sum(other.threads for other in together) <= self._jobs
            and sum(other.memory_mb for other in together) <= self.memory_mb
            and sum(other.gpu for other in together) <= 1
            and claim.memory_mb <= self._available_mb()
        )
