"""The connection to Docker or Podman, and a container's life from creation to removal."""

from __future__ import annotations

import os
import socket
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException, ImageNotFound

from fixedin.engines.docker_traits import Traits, podman_address
from fixedin.engines.protocol import GRACE_SECONDS, SHM_BYTES, Container, Started
from fixedin.engines.watching import read, watch
from fixedin.errors import Fixable, LabError, Unavailable
from fixedin.monitor import Monitor, Once
from fixedin.outcomes import Outcome
from fixedin.storage.base import HOSTNAME, Bases
from fixedin.storage.cache import Cache, is_alive
from fixedin.text import one_line

OWNER_LABEL = "fixedin.owner"
_MAX_TASKS = 8192
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy")
_FAILURES = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)


@contextmanager
def failures_as_lab_errors(product: str = "Docker") -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        detail = str(error.explanation if isinstance(error, APIError) else error)
        if "could not select device driver" in detail:
            raise Unavailable("needs a GPU: Docker lacks the NVIDIA Container Toolkit") from None
        if "unresolvable CDI devices" in detail:
            advice = "run `sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`"
            raise Unavailable(f"needs a GPU: {advice}") from None
        if "bind source path does not exist" in detail:
            raise LabError(
                "The Docker engine cannot see this machine's files, so it is probably remote. "
                "Use --baked, or --engine bwrap."
            ) from None
        raise LabError(f"{product} failed: {one_line(detail)}") from None


def as_root_owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mtime = int(member.mtime)
    member.mode &= 0o1777 if member.isdir() else 0o755
    return member


def _connect(name: str) -> Any:
    options: dict[str, Any] = {"timeout": 10, "max_pool_size": 64}
    if name == "podman":
        api: Any = docker.APIClient(podman_address(), **options)
    else:
        api = docker.from_env(**options).api
    api.timeout = 600
    # Nothing is pulled. docker-py would run the credential helpers, and send every login.
    api._set_auth_headers = lambda headers: None
    return api


def _not_answering(name: str, error: Exception) -> Fixable:
    if name == "podman":
        scope = "sudo systemctl" if os.getuid() == 0 else "systemctl --user"
        problem = f"Podman does not answer at {podman_address()}"
        return Fixable(problem, f"{scope} enable --now podman.socket")
    address = os.environ.get("DOCKER_HOST", "its usual socket")
    if "Permission" in str(error):
        fix = 'sudo usermod -aG docker "$USER" && newgrp docker'
        return Fixable(f"Docker refuses this user at {address}", fix)
    fix = "open -a Docker" if sys.platform == "darwin" else "sudo systemctl start docker"
    return Fixable(f"Docker does not answer at {address}", fix)


class Daemon:
    def __init__(self, name: str, cache: Cache, bases: Bases, monitor: Monitor) -> None:
        """`name` is "docker" or "podman", and says only where to connect."""
        self.name = name
        self.title = name.capitalize()
        self._cache = cache
        self._bases = bases
        self._monitor = monitor
        self._images: Once[str] = Once()
        try:
            self.api = _connect(name)
            self.traits = Traits.read(self.api.info(), self.api.version())
            self._remove_orphans()
        except _FAILURES as error:
            raise _not_answering(name, error) from None

    def image_id(self, name: str) -> str | None:
        with failures_as_lab_errors(self.title):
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
        self,
        image: str,
        job: Container,
        command: list[str],
        host: dict[str, Any],
        user_namespace: str | None = None,
        **options: Any,
    ) -> Iterator[str]:
        """A created container, always removed."""
        # The supervisor enforces the memory limit, as under bubblewrap; the cgroup is a backstop.
        memory = (job.limits.memory_mb * 5 // 4 + 256) << 20
        gpus = [self.traits.gpu_request] if job.gpu else None
        variables = dict(job.variables) | options.pop("environment", {})
        if self.traits.is_podman:  # it would pass on its own, with any password in them
            variables = dict.fromkeys((*_PROXIES, *map(str.upper, _PROXIES)), "") | variables
        if job.gpu:
            variables["NVIDIA_DRIVER_CAPABILITIES"] = "compute,utility"
        self._monitor.check()
        with failures_as_lab_errors(self.title):
            config = self.api.create_host_config(
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=self.traits.security_options,
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=_MAX_TASKS,
                shm_size=SHM_BYTES,
                log_config={"type": "none"},
                device_requests=gpus,
                init=False,
                **host,
            )
            if user_namespace:
                config["UsernsMode"] = user_namespace  # docker-py refuses Podman's values
            created: str = self.api.create_container(
                image,
                entrypoint=command,
                command=[],
                environment=variables,
                hostname=HOSTNAME,
                working_dir="/work",
                labels={OWNER_LABEL: f"{socket.gethostname()}:{self._cache.scratch()}"},
                healthcheck={"test": ["NONE"]} if job.base else None,
                use_config_proxy=False,  # else proxy passwords enter the container
                host_config=config,
                **options,
            )["Id"]
            try:
                yield created
            finally:
                self._remove(created)

    @contextmanager
    def attached(self, created: str) -> Iterator[Started]:
        """The created container starts when it is first read."""
        attached = _Attached(self, created)
        try:
            yield attached
        finally:
            attached.close()

    def watch(self, created: str, job: Container) -> Outcome:
        """Starts a created container under the supervisor, and reads it to its end."""
        with self.attached(created) as started:
            return watch(started, job.limits, self._monitor).outcome

    def output_of(self, created: str, job: Container) -> str:
        """Starts a created container that has no supervisor, and returns all that it prints."""
        with self.attached(created) as started:
            text = read(started, job.limits, self._monitor).text
        self.api.wait(created, timeout=GRACE_SECONDS)
        return text

    def _import_default(self) -> str:
        base = self._bases.default()
        name = f"fixedin/base:{base.digest[:12]}"
        with self._cache.mutex("docker-base"), failures_as_lab_errors(self.title):
            if self.image_id(name) is None:
                with self._monitor.task(f"importing {name}"), self._cache.temporary() as folder:
                    with tarfile.open(folder / "base.tar", "w") as archive:
                        archive.add(base.root, ".", filter=as_root_owned)
                    # The tag goes in the repository's name, since Podman ignores a separate one.
                    said = self.api.import_image_from_file(str(folder / "base.tar"), name)
                if self.image_id(name) is None:
                    raise LabError(f"{self.title} could not import the base: {one_line(said)}")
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


class _Attached:
    def __init__(self, daemon: Daemon, created: str) -> None:
        self._daemon = daemon
        self._created = created
        self._stream = daemon.api.attach(created, stream=True, demux=True)
        self._has_started = False
        self._is_killed = False

    def read(self) -> tuple[bytes, bytes] | None:
        with failures_as_lab_errors(self._daemon.title):
            if not self._has_started:
                self._has_started = True
                self._daemon.api.start(self._created)
            piece = None if self._is_killed else next(self._stream, None)
        if piece is None:
            return None
        output, report = piece
        return output or b"", report or b""

    def kill(self) -> None:
        self._is_killed = True
        with suppress(*_FAILURES):
            self._daemon.api.kill(self._created)
        self.close()

    def ran_out_of_memory(self) -> bool:
        api = self._daemon.api
        with failures_as_lab_errors(self._daemon.title):
            api.wait(self._created, timeout=GRACE_SECONDS)
            return bool(api.inspect_container(self._created)["State"]["OOMKilled"])

    def close(self) -> None:
        with suppress(OSError, *_FAILURES):
            self._stream.close()
