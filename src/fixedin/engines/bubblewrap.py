"""The bubblewrap engine: containers on any Linux that allows user namespaces, with no daemon."""

from __future__ import annotations

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from fixedin.engines.protocol import GRACE_SECONDS, SHM_BYTES, Capture, Container
from fixedin.errors import Fixable, LabError, Unavailable
from fixedin.monitor import Monitor
from fixedin.outcomes import Outcome
from fixedin.outside import host, nvidia
from fixedin.outside.conda import Conda
from fixedin.outside.processes import call, kill_group
from fixedin.storage.base import HOSTNAME, UID, Bases
from fixedin.storage.cache import Cache
from fixedin.text import one_line

_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"),
    *("--uid", str(UID), "--gid", str(UID), "--hostname", HOSTNAME, "--clearenv"),
]
_WSL_DRIVERS = "/usr/lib/wsl"  # its libcuda loads the real one from there
_APPARMOR_LIMIT = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Bubblewrap:
    name = "bwrap"

    def __init__(self, cache: Cache, conda: Conda, bases: Bases, monitor: Monitor) -> None:
        if sys.platform != "linux":
            raise LabError("bubblewrap runs on Linux only")
        self.memory_mb = host.memory_mb()
        self._bases = bases
        self._monitor = monitor

        def fetch(target: Path) -> None:
            with monitor.task("fetching bubblewrap"), cache.mutex("conda"):
                conda.install(["bubblewrap >=0.10"], target, "/usr")

        folder = cache.entry("tools", f"bubblewrap-{host.architecture()}", fetch)
        self._program = self._working([folder / "bin/bwrap", Path("/usr/bin/bwrap")])

    def base_id(self, base: str | None) -> str:
        if base is not None:
            raise Unavailable(f"the base {base} is a Docker image, and needs --engine docker")
        return self._bases.default().digest

    def run(self, container: Container) -> Outcome:
        command = [*self._sandbox(container), "--as-pid-1", "--", *container.supervised]
        deadline = time.monotonic() + container.limits.timeout + GRACE_SECONDS
        capture = Capture()
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={},
            start_new_session=True,
        ) as process:
            try:
                with self._monitor.on_stop(lambda: kill_group(process)):
                    for output, report in _streams(process, deadline):
                        capture.feed(output, report)
                        if capture.flooded:
                            break
            finally:
                kill_group(process)
        return capture.outcome(container.limits)

    def shell(self, container: Container) -> int:
        term = ["--setenv", "TERM", "xterm"]
        command = [*self._sandbox(container), *term, "--", *container.command]
        return subprocess.run(command, env={}, check=False).returncode

    def _working(self, programs: list[Path]) -> str:
        """Where AppArmor limits user namespaces, the system's own copy may be the allowed one."""
        refusals = []
        root = self._bases.default().root
        for program in filter(Path.exists, programs):
            trial = [str(program), *_ISOLATION, "--ro-bind", str(root), "/", "--proc", "/proc"]
            done = call([*trial, "/usr/bin/true"], self._monitor, timeout=60)
            if done.status == 0:
                return str(program)
            refusals.append(one_line(done.stderr))
        raise Fixable(f"bubblewrap cannot make a container ({refusals[0]})", _how_to_allow())

    def _sandbox(self, container: Container) -> list[str]:
        command = [self._program, *_ISOLATION, "--ro-bind", str(self._bases.default().root), "/"]
        command += ["--proc", "/proc", "--dev", "/dev"]
        command += ["--size", str(SHM_BYTES), "--tmpfs", "/dev/shm"]
        # As under Docker: libraries count cores here. The rest of /sys describes the host.
        command += ["--tmpfs", "/sys", "--ro-bind-try", *["/sys/devices/system"] * 2]
        for source, inside, writable in container.mounts:
            command += ["--bind" if writable else "--ro-bind", str(source), inside]
        if container.gpu:
            command += gpu_arguments(nvidia.devices(), nvidia.driver())
        for name, value in container.variables.items():
            command += ["--setenv", name, value]
        return [*command, "--remount-ro", "/dev", "--remount-ro", "/sys", "--chdir", "/work"]


def _how_to_allow() -> str:
    """The command that lets this user make user namespaces."""
    if _APPARMOR_LIMIT.exists() and _APPARMOR_LIMIT.read_text().strip() != "0":
        return "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
    return "sudo sysctl -w user.max_user_namespaces=15000"


def gpu_arguments(devices: list[Path], driver: nvidia.Driver | None) -> list[str]:
    """Hands over the device nodes and the driver's libraries. CUDA itself comes from wheels."""
    libraries = driver.libraries if driver else {}
    if not devices or "libcuda.so.1" not in libraries:
        raise Unavailable("needs a GPU: found no /dev/nvidia* with its libcuda.so.1")
    arguments = ["--tmpfs", "/opt/driver", "--setenv", "LD_LIBRARY_PATH", "/opt/driver"]
    for folder in ("/sys/bus", "/sys/devices", "/sys/module", _WSL_DRIVERS):
        arguments += ["--ro-bind-try", folder, folder]
    for device in devices:
        arguments += ["--dev-bind", str(device), str(device)]
    for name, path in libraries.items():
        arguments += ["--ro-bind", str(path), f"/opt/driver/{name}"]
    return arguments


def _streams(process: subprocess.Popen[bytes], deadline: float) -> Iterator[tuple[bytes, bytes]]:
    assert process.stdout and process.stderr
    with selectors.DefaultSelector() as selector:
        for stream in (process.stdout, process.stderr):
            selector.register(stream, selectors.EVENT_READ)
        while selector.get_map():
            if time.monotonic() > deadline:
                raise LabError("The container did not end at its time limit.")
            for key, _ in selector.select(timeout=1):
                data = os.read(key.fd, 1 << 16)
                if not data:
                    selector.unregister(key.fileobj)
                yield (data, b"") if key.fileobj is process.stdout else (b"", data)
