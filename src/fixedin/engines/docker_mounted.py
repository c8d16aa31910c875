"""The Docker and Podman engine: one base image, with Python, packages and case mounted into it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from docker.types import Mount

from fixedin.engines.docker_daemon import Daemon
from fixedin.engines.docker_terminal import interact
from fixedin.engines.docker_users import ChosenUser, User
from fixedin.engines.protocol import Container, Mounts, Started
from fixedin.errors import LabError
from fixedin.model import Limits
from fixedin.outcomes import Outcome
from fixedin.storage.base import HOSTS, passwd
from fixedin.storage.cache import Cache
from fixedin.text import one_line


class MountedDocker:
    def __init__(self, daemon: Daemon, cache: Cache, is_tried_again: bool = False) -> None:
        """Raises LabError if the daemon cannot run a container."""
        self.name = daemon.name
        self.memory_mb = daemon.traits.memory_mb
        self._daemon = daemon
        self._cache = cache
        self._chosen = ChosenUser(cache, daemon.traits)
        if is_tried_again:
            self._chosen.forget()
        self._user = self._chosen.get(self._try)

    def base_id(self, base: str | None) -> str:
        return self._daemon.base_id(base)

    def run(self, container: Container) -> Outcome:
        with self._supervised(container) as created:
            return self._daemon.watch(created, container)

    @contextmanager
    def start(self, container: Container) -> Iterator[Started]:
        with self._supervised(container) as created, self._daemon.attached(created) as started:
            yield started

    def hand_over(self, container: Container) -> None:
        if os.getuid() == 0:
            _hand_over(container.folder, self._user)

    def shell(self, container: Container) -> int:
        tty = os.isatty(0) and os.isatty(1)
        options: dict[str, Any] = {"tty": tty, "stdin_open": True, "environment": {"TERM": "xterm"}}
        with self._created(container, list(container.command), self._user, **options) as created:
            return interact(self._daemon.api, created, tty)

    @contextmanager
    def _supervised(self, container: Container) -> Iterator[str]:
        try:
            with self._created(container, container.supervised, self._user) as created:
                yield created
        except LabError:
            self._chosen.forget()  # the next command then sees whether this daemon still works
            raise

    def _try(self, user: User) -> None:
        """A step must be able to write to its folder, and the lab must own what it wrote."""
        with self._cache.temporary() as folder:
            work = folder / "work"
            work.mkdir()
            job = Container((), Path(), Path(), Path(), folder, Limits())
            command = ["/bin/sh", "-c", "echo > /work/written"]
            with self._created(job, command, user, [(work, "/work", True)]) as created:
                said = self._daemon.output_of(created, job)
            written = work / "written"
            if not written.exists() or os.getuid() not in (0, written.stat().st_uid):
                reason = one_line(said) or "its files do not reach this user"
                raise LabError(f"{self._daemon.title} cannot run a container here: {reason}")

    def _created(
        self,
        job: Container,
        command: list[str],
        user: User,
        only: Mounts | None = None,
        **options: Any,
    ) -> AbstractContextManager[str]:
        if os.getuid() == 0 and job.maintenance:
            user = User(0, 0, user.namespace)
        elif os.getuid() == 0:
            _hand_over(job.folder, user)
        mounts = only or job.mounts
        if self._daemon.traits.is_podman and not only:
            # It would put an empty folder there, and the base's /var/tmp is a link to /tmp.
            mounts.append((job.folder / "tmp", "/var/tmp", True))
        for name, text in (("passwd", passwd(user.uid, user.gid)), ("hosts", HOSTS)):
            (job.folder / name).write_text(text)
            mounts.append((job.folder / name, f"/etc/{name}", False))
        # Not `volumes=`, which would silently mount an empty folder for one that is not there.
        binds = [
            Mount(inside, str(source), type="bind", read_only=not writable)
            for source, inside, writable in mounts
        ]
        image = self._daemon.base_image(job.base)
        # Setting up even Docker's "none" network doubles the start, and copies in the host's
        # resolv.conf. Without it there is still a private loopback, but no /etc/hosts.
        options |= {"user": f"{user.uid}:{user.gid}", "network_disabled": True}
        host = {"mounts": binds}
        return self._daemon.container(image, job, command, host, user.namespace, **options)


def _hand_over(folder: Path, user: User) -> None:
    """Root's steps do not run as root, so their user gets the folders that they write to."""
    for top in filter(Path.exists, (folder / "work", folder / "tmp")):
        for path in (top, *top.rglob("*")):
            os.lchown(path, user.uid, user.gid)
