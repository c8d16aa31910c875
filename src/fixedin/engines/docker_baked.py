"""The Docker engine for baked images. Files travel over the API, so the daemon may be remote."""

from __future__ import annotations

import io
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from docker.errors import NotFound
from docker.types import Mount

from fixedin.digests import digest_of
from fixedin.engines.baking import ImageBuilder
from fixedin.engines.docker_daemon import Daemon, as_root_owned
from fixedin.engines.protocol import TEST_REPORT, Container
from fixedin.errors import BadInput
from fixedin.outcomes import Outcome
from fixedin.storage.base import HOSTNAME, UID
from fixedin.storage.cache import remove_tree

_COPIED = ("/lab", "/case", "/work", "/tmp")
# Left alone, Docker would copy in its machine's name servers and search domains.
_NAMES = {"extra_hosts": {HOSTNAME: "127.0.0.1"}, "dns": ["127.0.0.1"], "dns_search": ["."]}


class BakedDocker:
    name = "docker-baked"

    def __init__(self, daemon: Daemon, builder: ImageBuilder) -> None:
        self.memory_mb = daemon.traits.memory_mb
        self._daemon = daemon
        self._builder = builder

    def base_id(self, base: str | None) -> str:
        return digest_of(self._daemon.base_id(base), self._builder.recipe)

    def run(self, container: Container) -> Outcome:
        image = self._builder.bake(container.python, container.environment, container.base)
        if container.tools:
            image = self._builder.with_tools(image, container.tools)
        host = {"mounts": [Mount(inside, None) for inside in _COPIED]}  # volumes, removed with it
        with self._daemon.container(
            image, container, container.supervised, host | _NAMES, user=f"{UID}:{UID}"
        ) as created:
            for source, inside, writable in container.mounts:
                if inside in _COPIED:
                    self._upload(created, source, inside, writable, container.folder / "in.tar")
            outcome = self._daemon.watch(created, container)
            if outcome.exit_code == 0:
                self._download(created, container.folder / "work", container.folder / "out.tar")
            if container.reports_tests:
                self._download_report(created, container.folder / "tmp" / TEST_REPORT)
            return outcome

    def shell(self, container: Container) -> int:
        raise BadInput("--baked: for a shell in a baked image, use `docker run -it IMAGE bash`.")

    def _upload(self, created: str, source: Path, inside: str, writable: bool, via: Path) -> None:
        def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
            member = as_root_owned(member)
            if writable:
                member.uid = member.gid = UID
            return member

        with tarfile.open(via, "w", dereference=True) as archive:
            archive.add(source, ".", filter=owned)
        with via.open("rb") as file:
            self._daemon.api.put_archive(created, inside, file)

    def _download_report(self, created: str, target: Path) -> None:
        with suppress(NotFound):
            packed = b"".join(self._daemon.api.get_archive(created, f"/tmp/{TEST_REPORT}")[0])
            with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
                member = archive.getmember(TEST_REPORT)
                if member.isreg() and (content := archive.extractfile(member)):
                    target.write_bytes(content.read())

    def _download(self, created: str, work: Path, via: Path) -> None:
        chunks = self._daemon.api.get_archive(created, "/work")[0]
        with via.open("wb") as file:
            file.writelines(chunks)
        remove_tree(work)
        work.mkdir()
        with tarfile.open(via) as archive:
            for member in archive.getmembers():
                parts = PurePosixPath(member.name).parts[1:]
                if member.isdir() or not parts or ".." in parts:
                    continue
                if member.issym() and member.linkname.startswith("/work/"):
                    member.linkname = "../" * len(parts) + member.linkname[1:]
                try:
                    content = archive.extractfile(member)  # a link is looked up in the archive
                except (KeyError, RecursionError):
                    content = None
                if content:
                    target = work.joinpath(*parts)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    target.chmod(0o755 if member.isreg() and member.mode & 0o100 else 0o644)
