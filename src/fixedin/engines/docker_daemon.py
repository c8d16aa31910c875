"""The connection to Docker, and a container's life from creation to removal."""

from __future__ import annotations

import os
import socket
import tarfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException, ImageNotFound

from fixedin.engines.protocol import GRACE_SECONDS, SHM_BYTES, Capture, Container
from fixedin.errors import LabError, Unavailable
from fixedin.monitor import Monitor, Once
from fixedin.outcomes import Outcome
from fixedin.storage.base import HOSTNAME, Bases
from fixedin.storage.cache import Cache, is_alive
from fixedin.text import one_line

OWNER_LABEL = "fixedin.owner"
_MAX_TASKS = 8192
_FAILURES = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)


@contextmanager
def failures_as_lab_errors() -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        detail = str(error.explanation if isinstance(error, APIError) else error)
        if "could not select device driver" in detail:
            raise Unavailable("needs a GPU: Docker lacks the NVIDIA Container Toolkit") from None
        if "bind source path does not exist" in detail:
            raise LabError(
                "The Docker engine cannot see this machine's files, so it is probably remote. "
                "Use --baked, or --engine bwrap."
            ) from None
        raise LabError(f"Docker failed: {one_line(detail)}") from None


def as_root_owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mtime = int(member.mtime)
    member.mode &= 0o1777 if member.isdir() else 0o755
    return member


class Daemon:
    def __init__(self, cache: Cache, bases: Bases, monitor: Monitor) -> None:
        self._cache = cache
        self._bases = bases
        self._monitor = monitor
        self._images: Once[str] = Once()
        try:
            self.api: Any = docker.from_env(timeout=10, max_pool_size=64).api
            self.api.timeout = 600
            self._remove_orphans()
        except _FAILURES as error:
            denied = "Permission" in str(error)
            address = os.environ.get("DOCKER_HOST", "its usual socket")
            problem = "refuses this user (join the docker group)" if denied else "does not answer"
            raise LabError(f"Docker {problem} at {address}") from None

    def image_id(self, name: str) -> str | None:
        with failures_as_lab_errors():
            try:
                return str(self.api.inspect_image(name)["Id"])
            except ImageNotFound:
                return None

    def base_id(self, base: str | None) -> str:
        return self._bases.default().digest if base is None else self.base_image(base)

    def base_image(self, base: str | None) -> str:
        """The Docker image of a base. The default one is imported; none is ever pulled."""

        def find() -> str:
            if base is None:
                return self._import_default()
            if found := self.image_id(base):
                return found
            raise Unavailable(f"the base {base} is not in Docker: build it, or docker pull {base}")

        return self._images.get(base, find)

    @contextmanager
    def container(
        self, image: str, job: Container, command: list[str], host: dict[str, Any], **options: Any
    ) -> Iterator[str]:
        """A created container, always removed."""
        # The supervisor enforces the memory limit, as under bubblewrap; the cgroup is a backstop.
        memory = (job.limits.memory_mb * 5 // 4 + 256) << 20
        gpus = [docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])] if job.gpu else None
        variables = dict(job.variables) | options.pop("environment", {})
        if job.gpu:
            variables["NVIDIA_DRIVER_CAPABILITIES"] = "compute,utility"
        self._monitor.check()
        with failures_as_lab_errors():
            config = self.api.create_host_config(
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=_MAX_TASKS,
                shm_size=SHM_BYTES,
                log_config={"type": "none"},
                device_requests=gpus,
                init=False,
                **host,
            )
            created: str = self.api.create_container(
                image,
                entrypoint=command,
                command=[],
                environment=variables,
                hostname=HOSTNAME,
                working_dir="/work",
                labels={OWNER_LABEL: f"{socket.gethostname()}:{self._cache.scratch()}"},
                healthcheck={"test": ["NONE"]},
                use_config_proxy=False,  # else proxy passwords enter the container
                host_config=config,
                **options,
            )["Id"]
            try:
                yield created
            finally:
                self._remove(created)

    def watch(self, created: str, job: Container) -> Outcome:
        """Starts a created container and reads it to its end."""
        capture = Capture()
        stream = self.api.attach(created, stream=True, demux=True)

        def abandon() -> None:
            with suppress(*_FAILURES):
                self.api.kill(created)
            with suppress(OSError, *_FAILURES):
                stream.close()

        with _after(job.limits.timeout + GRACE_SECONDS, abandon), self._monitor.on_stop(abandon):
            try:
                self.api.start(created)
                self._monitor.check()
                for output, report in stream:
                    capture.feed(output or b"", report or b"")
                    if capture.flooded:
                        break
            finally:
                with suppress(OSError, *_FAILURES):
                    stream.close()
        if capture.flooded:
            return capture.outcome(job.limits)
        self.api.wait(created, timeout=GRACE_SECONDS)
        state = self.api.inspect_container(created)["State"]
        return capture.outcome(job.limits, out_of_memory=state["OOMKilled"])

    def _import_default(self) -> str:
        base = self._bases.default()
        name = f"fixedin/base:{base.digest[:12]}"
        with self._cache.mutex("docker-base"), failures_as_lab_errors():
            if self.image_id(name) is None:
                with self._monitor.task(f"importing {name}"), self._cache.temporary() as folder:
                    with tarfile.open(folder / "base.tar", "w") as archive:
                        archive.add(base.root, ".", filter=as_root_owned)
                    repository, tag = name.split(":")
                    said = self.api.import_image_from_file(
                        str(folder / "base.tar"), repository, tag
                    )
                if self.image_id(name) is None:
                    raise LabError(f"Docker could not import the base: {one_line(said)}")
        return name

    def _remove_orphans(self) -> None:
        """Containers whose lab, on this machine, was killed before it could remove them."""
        for found in self.api.containers(all=True, filters={"label": OWNER_LABEL}):
            machine, _, scratch = found["Labels"][OWNER_LABEL].partition(":")
            # A lab in another mount namespace has a cache that cannot be seen from here.
            is_in_sight = machine == socket.gethostname() and os.path.isdir(Path(scratch).parent)  # noqa: PTH112
            if is_in_sight and not is_alive(Path(scratch)):
                self._remove(found["Id"])

    def _remove(self, created: str) -> None:
        with suppress(*_FAILURES):  # if the engine has stopped, the next lab removes it
            self.api.remove_container(created, force=True, v=True)


@contextmanager
def _after(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
