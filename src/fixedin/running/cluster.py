"""Running trials on Dask workers. Each has its own engine and store, and shares no disk with us."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from fixedin.errors import BadInput, LabError
from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.running import cluster_worker
from fixedin.running.cluster_worker import Order
from fixedin.running.services import Options, Services
from fixedin.text import one_line

GPU = "GPU"
_WAIT_FOR_WORKERS_SECONDS = 60
_TLS_HELP = "see TLS in docs/several-machines.md"


def _security_for(dask: Any, address: str) -> Any:
    try:
        security = dask.Security()
        has_certificate = security.get_connection_args("client")["ssl_context"] is not None
    except OSError as error:
        raise BadInput(
            f"--scheduler: cannot read a file that DASK_DISTRIBUTED__COMM__TLS__* names: {error}. "
            f"Fix the path or the file; {_TLS_HELP}."
        ) from None
    if address.startswith("tls://") and not has_certificate:
        raise BadInput(
            "--scheduler: a tls:// address needs a certificate. Set DASK_DISTRIBUTED__COMM__TLS__"
            f"CA_FILE, and the same with CLIENT__CERT and CLIENT__KEY; {_TLS_HELP}."
        )
    if security.require_encryption and not address.startswith(("tls://", "wss://")):
        raise BadInput("--scheduler: your Dask settings require encryption. Write tls://host:8786.")
    return security


def _connect(dask: Any, address: str) -> Any:
    security = _security_for(dask, address)
    # A client that fails to start has to be closed now: left to the exit, it hangs there.
    client = dask.Client.__new__(dask.Client)
    try:
        client.__init__(address, timeout=10, set_as_default=False, security=security)
    except BaseException as error:
        with suppress(Exception):
            client.close()
        if isinstance(error, ValueError | TypeError):
            raise BadInput(f"--scheduler: {error}. Write e.g. tcp://host:8786.") from None
        if isinstance(error, OSError | RuntimeError):
            raise LabError(f"The Dask scheduler does not answer: {one_line(str(error))}") from None
        raise
    return client


class Cluster:
    def __init__(self, address: str, options: Options, services: Services) -> None:
        try:
            import distributed
        except ImportError:
            raise BadInput(
                "--scheduler: needs Dask. Install fixedin with its extra: pip install '.[cluster]'"
            ) from None
        logging.getLogger("distributed").setLevel(logging.ERROR)
        self._dask: Any = distributed
        self._services = services
        self._options = options
        self._run_id = os.urandom(8).hex()
        self._files: dict[str, Any] = {}
        self._homes: dict[str, str] = {}  # environment: the worker that has it
        self._client = _connect(distributed, address)
        self._check_scheduler()
        services.monitor.note(f"cluster: {len(self._workers())} workers, {self.threads} threads")

    @property
    def threads(self) -> int:
        return sum(worker["nthreads"] for worker in self._workers().values())

    @property
    def has_gpu(self) -> bool:
        return bool(self._workers(gpu=True))

    def run(
        self, trials: Sequence[tuple[int, Trial, list[Lock]]], repeat: int
    ) -> Iterator[tuple[int, Result]]:
        """Yields each trial's number and result as it ends. Dask reruns a dead worker's trials."""
        load = dict.fromkeys(self._workers(), 0.0)
        pending = {}
        for place, (number, trial, locks) in enumerate(trials):
            order = Order(self._run_id, self._options, trial, locks, repeat)
            pending[self._submit(order, load, priority=-place)] = number, trial.needs_gpu
        staffed = time.monotonic()
        while pending:
            self._services.monitor.check(wait=0.05)
            for future in [future for future in pending if future.done()]:
                yield pending.pop(future)[0], _result(future.result)
                staffed = time.monotonic()
            if pending and time.monotonic() - staffed > _WAIT_FOR_WORKERS_SECONDS:
                if self._workers(gpu=all(gpu for _, gpu in pending.values())):
                    staffed = time.monotonic()
                    continue
                for number, _ in pending.values():
                    yield number, Result(Verdict.ERROR, "The cluster has no worker for this cell.")
                return

    def close(self) -> None:
        """Also ends this run's containers on every worker."""
        with suppress(Exception):
            futures = [self._dask.Future(key, self._client) for key in self._client.futures]
            self._client.cancel(futures)
            self._client.run(cluster_worker.finish, self._run_id, on_error="ignore")
        with suppress(Exception):
            self._client.close(timeout=5)

    def _check_scheduler(self) -> None:
        """It unpickles each task, so it needs fixedin as the workers do."""
        try:
            theirs = self._client.run_on_scheduler(version, "fixedin")
        except ImportError:
            theirs = None
        if theirs != Order.fixedin:
            self.close()
            found = f"fixedin {theirs}" if theirs else "no fixedin"
            raise LabError(
                f"The Dask scheduler has {found}. Install fixedin {Order.fixedin} there, as on "
                "the workers, and start it again."
            )

    def _workers(self, gpu: bool = False) -> dict[str, Any]:
        try:
            workers: dict[str, Any] = self._client.scheduler_info(n_workers=-1)["workers"]
        except (OSError, KeyError):
            return {}
        return {at: w for at, w in workers.items() if not gpu or w["resources"].get(GPU, 0) >= 1}

    def _submit(self, order: Order, load: dict[str, float], priority: int) -> Any:
        place: dict[str, Any] = {"resources": {GPU: 1}}
        if not order.trial.needs_gpu:
            # Only a preference: an idle worker may take it, and a dead one's work moves on.
            home = self._home(order.locks[order.trial.focus].digest, load)
            place = {"workers": [home], "allow_other_workers": True} if home else {}
        files = self._files_of(order.trial)
        return self._client.submit(
            cluster_worker.run, order, files, pure=False, priority=priority, **place
        )

    def _home(self, environment: str, load: dict[str, float]) -> str | None:
        if not load:
            return None
        if self._homes.get(environment) not in load:
            self._homes[environment] = min(sorted(load), key=load.__getitem__)
        load[self._homes[environment]] += 1
        return self._homes[environment]

    def _files_of(self, trial: Trial) -> Mapping[str, Any]:
        """Each file goes to the scheduler once, as a task, so that it outlives any worker."""
        assets = {asset.sha256: asset for asset in trial.assets}
        for sha256, asset in assets.items():
            if sha256 not in self._files:
                content = self._services.files.keep(asset).read_bytes()
                key = f"file-{self._run_id}-{sha256}"
                self._files[sha256] = self._client.submit(bytes, content, key=key)
        return {sha256: self._files[sha256] for sha256 in assets}


def _result(fetch: Callable[[], Result]) -> Result:
    try:
        return fetch()
    except Exception as error:  # a killed worker, a lost scheduler, a worker without fixedin
        return Result(Verdict.ERROR, f"The cluster failed: {one_line(repr(error))}")
