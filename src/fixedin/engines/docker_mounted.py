"""The Docker engine: one base image, with Python, packages and case mounted into it."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from docker.types import Mount

from fixedin.engines.docker_daemon import Daemon, failures_as_lab_errors
from fixedin.engines.docker_terminal import interact
from fixedin.engines.protocol import Container
from fixedin.outcomes import Outcome
from fixedin.storage.base import HOSTS, UID, passwd


class MountedDocker:
    name = "docker"

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    def base_id(self, base: str | None) -> str:
        return self._daemon.base_id(base)

    def run(self, container: Container) -> Outcome:
        with self._created(container, container.supervised) as created:
            return self._daemon.watch(created, container)

    def shell(self, container: Container) -> int:
        tty = os.isatty(0) and os.isatty(1)
        options = {"tty": tty, "stdin_open": True, "environment": {"TERM": "xterm"}}
        with self._created(container, list(container.command), **options) as created:
            return interact(self._daemon.api, created, tty)

    @cached_property
    def _rootless(self) -> bool:
        with failures_as_lab_errors():
            return "name=rootless" in self._daemon.api.info().get("SecurityOptions", [])

    def _user(self, job: Container) -> tuple[int, int]:
        """Whoever can write to the working folder, and is not the host's root."""
        if os.getuid() != 0:
            return (0, 0) if self._rootless else (os.getuid(), os.getgid())
        if job.maintenance:
            return 0, 0
        for top in (job.folder / "work", job.folder / "tmp"):
            for path in (top, *top.rglob("*")):
                os.lchown(path, UID, UID)
        return UID, UID

    def _created(
        self, job: Container, command: list[str], **options: Any
    ) -> AbstractContextManager[str]:
        uid, gid = self._user(job)
        mounts = job.mounts
        for name, text in (("passwd", passwd(uid, gid)), ("hosts", HOSTS)):
            (job.folder / name).write_text(text)
            mounts.append((job.folder / name, f"/etc/{name}", False))
        # Not `volumes=`, which would silently mount an empty folder for one that is not there.
        host = {
            "mounts": [
                Mount(inside, str(source), type="bind", read_only=not writable)
                for source, inside, writable in mounts
            ]
        }
        image = self._daemon.base_image(job.base)
        # Setting up even Docker's "none" network doubles the start, and copies in the host's
        # resolv.conf. Without it there is still a private loopback, but no /etc/hosts.
        options |= {"user": f"{uid}:{gid}", "network_disabled": True}
        return self._daemon.container(image, job, command, host, **options)
