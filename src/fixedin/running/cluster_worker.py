"""What a Dask worker does for the lab: runs one trial with its own engine and store."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fixedin.errors import Interrupted, LabError
from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.outcomes import Result, Verdict
from fixedin.outside import host
from fixedin.running.runner import Runner, result_of
from fixedin.running.services import Options, Services

_ABANDONED_SECONDS = 3600  # a client that was killed never says that it has finished


@dataclass(frozen=True)
class Order:
    run_id: str
    options: Options
    trial: Trial
    locks: list[Lock]
    repeat: int
    fixedin: str = version("fixedin")


@dataclass
class _Client:
    """One client's run, kept between its trials so that they share steps as local ones do."""

    services: Services
    runner: Runner
    busy: int = 0
    used: float = field(default_factory=time.monotonic)


_clients: dict[str, _Client] = {}
_guard = threading.Lock()


def run(order: Order, files: Mapping[str, bytes]) -> Result:
    if order.fixedin != Order.fixedin:
        problem = f"A worker has fixedin {Order.fixedin}, not {order.fixedin}. Install the same."
        return Result(Verdict.ERROR, problem)
    if not all(lock.platform.startswith(host.architecture()) for lock in order.locks):
        return Result(Verdict.ERROR, f"A worker is {host.architecture()}, unlike the client.")
    if order.trial.needs_gpu and not host.gpu():
        return Result(Verdict.UNAVAILABLE, "needs a GPU")
    try:
        with _serving(order) as client:
            for sha256, content in files.items():
                client.services.files.receive(sha256, content)
            return client.runner.run(order.trial, order.locks, order.repeat)
    except (LabError, OSError) as problem:
        return result_of(problem)
    except Interrupted:
        return Result(Verdict.ERROR, "interrupted")


def finish(run_id: str) -> None:
    with _guard:
        if client := _clients.get(run_id):
            client.services.monitor.stop()
            client.used = -_ABANDONED_SECONDS
        _close_idle()


@contextmanager
def _serving(order: Order) -> Iterator[_Client]:
    import distributed

    dask: Any = distributed
    with _guard:
        if order.run_id not in _clients:
            os.umask(0o022)
            services = Services(Lab(Path.cwd()), order.options, Monitor())
            threads = dask.get_worker().state.nthreads
            _clients[order.run_id] = _Client(services, Runner(services, threads))
        client = _clients[order.run_id]
        client.busy += 1
    try:
        yield client
    finally:
        with _guard:
            client.busy -= 1
            client.used = client.used if client.used < 0 else time.monotonic()
            _close_idle()


def _close_idle() -> None:
    for run_id, client in list(_clients.items()):
        if not client.busy and time.monotonic() - client.used > _ABANDONED_SECONDS:
            del _clients[run_id]
            client.runner.steps.close()
            client.services.close()
