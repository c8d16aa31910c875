"""Keeping a container after a run, so that the step's repeats need not start another.

Each repeat is a new process, with folders that are filled anew. The supervisor ends the container
if a run leaves anything else behind.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from fixedin.engines.protocol import TURNS, Container, MountingEngine, Started
from fixedin.engines.watching import watch
from fixedin.errors import LabError
from fixedin.outcomes import Outcome
from fixedin.running.jobs import Job
from fixedin.running.laying_out import Installation, fill_working_folders, laid_out
from fixedin.running.overlays import overlaid
from fixedin.running.services import Services
from fixedin.storage.cache import empty_folder

_KEPT_FOR_EACH_JOB = 3  # a search confirms releases that it ran a few steps earlier


class SharedContainer:
    def __init__(self, services: Services, job: Job, installation: Installation) -> None:
        self.waits = False  # for another run
        self._services = services
        self._job = job
        self._started: Started | None = None
        self._pipe = -1
        self._end_mark = b"\0" + os.urandom(16).hex().encode()
        with ExitStack() as exits:
            folder = exits.enter_context(services.cache.temporary())
            self.container = laid_out(services, job, installation, folder)
            self.exits = exits.pop_all()

    def run(self) -> Outcome:
        engine = self._services.engine()
        container = self.container if self._started else self._with_its_overlay()
        self.waits = False
        began = time.monotonic()
        if not isinstance(engine, MountingEngine) or not self._job.may_share_a_container:
            outcome = engine.run(container)
        else:
            started = self._next_turn(engine, container)
            watched = watch(started, container.limits, self._services.monitor, self._end_mark)
            outcome, self.waits = watched.outcome, watched.waits
        return replace(outcome, seconds=round(time.monotonic() - began, 3))

    def empty(self) -> bool:
        """Removes the files of the last run, and says whether that worked."""
        return all(empty_folder(self.container.folder / name) for name in ("work", "tmp"))

    def refill(self) -> None:
        fill_working_folders(self._services, self._job, self.container.folder)

    def _with_its_overlay(self) -> Container:
        stored, overlay = self.container, self._job.placed.overlay
        if overlay is None:
            return stored
        copy = overlaid(stored.environment, overlay, self._services.files, stored.folder / "env")
        return replace(stored, environment=copy)

    def _next_turn(self, engine: MountingEngine, container: Container) -> Started:
        if self._started:
            engine.hand_over(container)
            os.write(self._pipe, b"\n")
            return self._started
        with suppress(OSError):  # some file systems have no pipes, and then it runs once
            path = container.folder / "tmp" / TURNS
            os.mkfifo(path)
            self._pipe = os.open(path, os.O_RDWR)
            self.exits.callback(os.close, self._pipe)
            os.write(self._pipe, self._end_mark)
        self._started = self.exits.enter_context(engine.start(container))
        return self._started


class SharedContainers:
    def __init__(self, services: Services, jobs: int) -> None:
        self._services = services
        self._most = _KEPT_FOR_EACH_JOB * jobs
        self._guard = threading.Lock()
        self._waiting: list[tuple[Hashable, SharedContainer]] = []  # the longest unused first
        self._removing = ThreadPoolExecutor(self._most)
        self._is_closed = False

    @contextmanager
    def lent(self, job: Job, key: str, installation: Installation) -> Iterator[SharedContainer]:
        """`key` is the same for a step's repeats, and for nothing else."""
        # The cache may have dropped these folders and made them again, since they were mounted.
        mounted = installation.python.stat().st_ino, installation.environment.stat().st_ino
        identity = key, mounted, job.timed
        earlier = self._take(identity)
        shared = earlier or SharedContainer(self._services, job, installation)
        with ExitStack() as on_failure:
            on_failure.push(shared.exits)
            if earlier:
                earlier.refill()
            yield shared
            if shared.waits and shared.empty() and self._keep(identity, shared):
                on_failure.pop_all()

    def close(self) -> None:
        with self._guard:
            self._is_closed = True
            self._remove_down_to(0)
        self._removing.shutdown()

    def _take(self, identity: Hashable) -> SharedContainer | None:
        with self._guard:
            for number, (its_identity, shared) in enumerate(self._waiting):
                if its_identity == identity:
                    del self._waiting[number]
                    return shared
        return None

    def _keep(self, identity: Hashable, shared: SharedContainer) -> bool:
        with self._guard:
            if self._is_closed:
                return False
            self._waiting.append((identity, shared))
            self._remove_down_to(self._most)
        return True

    def _remove_down_to(self, count: int) -> None:
        while len(self._waiting) > count:
            _, shared = self._waiting.pop(0)
            self._removing.submit(_remove, shared)


def _remove(shared: SharedContainer) -> None:
    with suppress(LabError):  # if the engine has stopped, the next command removes it
        shared.exits.close()
