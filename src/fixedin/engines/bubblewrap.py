"""The bubblewrap engine: containers on any Linux that allows user namespaces, with no daemon."""

from __future__ import annotations

import os
import selectors
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fixedin.engines.protocol import SHM_BYTES, Container, Started
from fixedin.engines.watching import watch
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
        # A sandbox dies with the thread that started it, and may have to outlive the one that asks.
        self._parent = ThreadPoolExecutor(1)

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
        with self.start(container) as started:
            return watch(started, container.limits, self._monitor).outcome

    @contextmanager
    def start(self, container: Container) -> Iterator[Started]:
        command = [*self._sandbox(container), "--as-pid-1", "--", *container.supervised]
        self._monitor.check()
        with self._parent.submit(_spawn, command).result() as process:
            try:
                yield _Sandbox(process)
            finally:
                kill_group(process)

    def hand_over(self, container: Container) -> None:
        """The step's user is this user outside, and so owns them already."""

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


def _spawn(command: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={},
        start_new_session=True,
    )


class _Sandbox:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout and process.stderr
        self._process = process
        self._selector = selectors.PollSelector()
        for stream in (process.stdout, process.stderr):
            self._selector.register(stream, selectors.EVENT_READ)

    def read(self) -> tuple[bytes, bytes] | None:
        while self._selector.get_map():
            for key, _ in self._selector.select():
                if data := os.read(key.fd, 1 << 16):
                    return (data, b"") if key.fileobj is self._process.stdout else (b"", data)
                self._selector.unregister(key.fileobj)
        return None

    def kill(self) -> None:
        kill_group(self._process)

    def ran_out_of_memory(self) -> bool:
        return False  # it has no cgroup, so only the supervisor can tell
