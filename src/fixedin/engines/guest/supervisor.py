"""Runs one step as PID 1 of its container, holds it to its limits, and says how it ended.

An exit status cannot tell a segfault from exit(139), so the step is a child whose wait status is
read here. The step's output goes to stdout; stderr carries only this report.

Usage: python -IS supervisor.py SECONDS MEMORY_MB PROCESSES DISK_MB FILES STREAMS COMMAND...

STREAMS is "mixed", or else the line after which the step's stderr is to follow its stdout.

If /tmp/.turns is a pipe, each byte on it starts the step again, as a new process. That is offered
only while the runs have left nothing in the container that a later one could notice.
"""

# `signal` imports `enum`, which would double this script's start-up time.
import _signal  # type: ignore[import-not-found]
import os
import resource
import sys
import time

TICK = 0.02
HELD_BACK = "/tmp/.stderr"
STARTED = "/tmp/.started"
TURNS = "/tmp/.turns"
MEMORY_FOLDERS = ("/dev", "/dev/shm", "/dev/mqueue", "/run")
KERNEL_TABLES = (
    *("/proc/sysvipc/shm", "/proc/sysvipc/sem", "/proc/sysvipc/msg"),
    *("/proc/net/tcp", "/proc/net/tcp6"),  # a closed port stays taken for a minute
    *("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"),
)


def check_access() -> None:
    """A step that cannot use its folders would fail, and that would look like the bug."""
    for folder in ("/work", "/tmp"):
        if not os.access(folder, os.W_OK | os.X_OK):
            raise OSError("its user cannot write to {}".format(folder))
    if not os.access("/case", os.R_OK | os.X_OK):
        raise OSError("its user cannot read /case")
    has_gpu = any(name.startswith(("nvidia", "dxg")) for name in os.listdir("/dev"))
    if "FIXEDIN_GPU" in os.environ and not has_gpu:
        raise OSError("the engine gave it no GPU")
    os.makedirs(os.environ["HOME"], exist_ok=True)


def start(command: "list[str]", disk_bytes: int, is_mixed: bool) -> int:
    pid = os.fork()
    if pid:
        return pid
    report = os.dup(2)  # closed by a successful exec
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(1, 2)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (disk_bytes + 1, disk_bytes + 1))
        check_access()
        if not is_mixed:
            os.dup2(os.open(HELD_BACK, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), 2)
        os.execv(command[0], command)
    except Exception as error:
        os.write(report, "fixedin-unstarted {}\n".format(error).encode())
    finally:
        os._exit(127)


def read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def kilobytes(name: str, pids: "list[str]", *keys: str) -> "list[int]":
    lines = (line for pid in pids for line in read("/proc/{}/{}".format(pid, name)).splitlines())
    return [int(line.split()[1]) for line in lines if line.startswith(keys)]


def memory_exceeds(limit_mb: int, pids: "list[str]") -> bool:
    """Pages of files do not count, since the kernel can drop them."""
    shm = os.statvfs("/dev/shm")
    in_shm = (shm.f_blocks - shm.f_bfree) * shm.f_frsize >> 10
    room = (limit_mb << 10) - max([in_shm, *kilobytes("status", pids, "RssShmem:")])
    if sum(kilobytes("status", pids, "RssAnon:", "VmSwap:")) <= room:
        return False
    # Forked children share pages, which that quick sum counts once for each of them.
    shares = kilobytes("smaps_rollup", pids, "Pss_Anon:", "SwapPss:") if pids[1:] else []
    return sum(shares or kilobytes("status", pids, "RssAnon:", "VmSwap:")) > room


def disk_exceeds(most_bytes: int, most_files: int) -> bool:
    size = count = 0
    for top in ("/work", "/tmp"):
        for parent, folders, files in os.walk(top):
            count += len(files) + len(folders)
            for name in files:
                try:
                    size += os.lstat(os.path.join(parent, name)).st_size
                except OSError:
                    pass
            if size > most_bytes or count > most_files:
                return True
    return False


def reap(child: int) -> "int | None":
    """The child's wait status, once it has one. As PID 1, this also collects orphans."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return status
        if pid == 0:
            return None


def script_start(began: float, now: float) -> float:
    """When Python had started, if sitecustomize.py noted it. The step could have changed that."""
    try:
        started = float(os.read(os.open(STARTED, os.O_RDONLY | os.O_NONBLOCK), 100))
    except (OSError, ValueError):
        return began
    return started if began < started < now else began


def supervise(arguments: "list[str]") -> "tuple[str, float]":
    """How the step ended, and after how many seconds."""
    seconds, command = float(arguments[0]), arguments[6:]
    memory_mb, processes, disk_mb, files = map(int, arguments[1:5])
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGCHLD])
    began = disk_checked = time.monotonic()
    child = start(command, disk_mb << 20, arguments[5] == "mixed")
    while True:
        _signal.sigtimedwait([_signal.SIGCHLD], TICK)
        status = reap(child)
        now = time.monotonic()
        if status is not None or now - disk_checked > 1:
            if disk_exceeds(disk_mb << 20, files):
                return "disk 0", now - began
            disk_checked = time.monotonic()
        if status is not None:
            if os.WIFSIGNALED(status):
                return "signal {}".format(os.WTERMSIG(status)), now - began
            return "exit {}".format(os.WEXITSTATUS(status)), now - script_start(began, now)
        pids = [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]
        if len(pids) > processes:
            return "processes 0", now - began
        if memory_exceeds(memory_mb, pids):
            return "memory 0", now - began
        if now - began > seconds:
            return "timeout 0", now - began


def append_stderr(heading: str) -> None:
    """The step could have put anything in the file's place, so reading must not wait."""
    try:
        with open(os.open(HELD_BACK, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            left = os.fstat(file.fileno()).st_size
            if left:
                sys.stdout.buffer.write("\n{}\n".format(heading).encode())
            for _ in range(0, left, 1 << 20):
                sys.stdout.buffer.write(file.read(1 << 20))
            sys.stdout.buffer.flush()
    except OSError:
        pass


def open_turns() -> "tuple[int, bytes]":
    """Returns the lab's pipe and the mark that ends a run's output, or no mark for a single run.

    A pipe does not reach into a virtual machine, and then nothing can be read from it.
    """
    try:
        pipe = os.open(TURNS, os.O_RDONLY | os.O_NONBLOCK)
        os.unlink(TURNS)
        mark = os.read(pipe, 100)
        os.set_blocking(pipe, True)
    except OSError:
        return -1, b""
    return pipe, mark


def end_leftovers() -> None:
    try:
        os.kill(-1, _signal.SIGKILL)
        while True:
            os.wait()
    except (ProcessLookupError, ChildProcessError):
        pass


def lasting_state() -> "list[object]":
    """Describes what a run can leave behind, besides the files that the lab removes."""
    state: list[object] = [read(path) for path in KERNEL_TABLES]
    state.append(os.get_blocking(1))
    for folder in (*MEMORY_FOLDERS, "/work", "/tmp"):
        try:
            state.append(os.stat(folder).st_mode)
            state.append(sorted(os.listdir(folder)) if folder in MEMORY_FOLDERS else None)
            state.append(os.listxattr(folder))
        except OSError as error:
            state.append(error.errno)
    return state


def main(arguments: "list[str]") -> None:
    if os.getpid() != 1:
        raise SystemExit("the supervisor must be PID 1 of a container")
    pipe, mark = open_turns()
    at_first = lasting_state() if mark else None
    while True:
        ending, took = supervise(arguments)
        if arguments[5] != "mixed":
            append_stderr(arguments[5])
        peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
        report = "fixedin-report {} {} {:.4f}\n".format(ending, peak_mb, took).encode()
        ended_by_itself = ending.startswith(("exit", "signal")) and ending != "signal 9"
        if mark and ended_by_itself:
            end_leftovers()
        if not (mark and ended_by_itself and lasting_state() == at_first):
            os.write(2, report)
            return
        os.write(1, mark)
        os.write(2, report + b"fixedin-waits\n")
        if not os.read(pipe, 1):  # the lab has closed the pipe, or has died
            return


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # the kernel ends whatever the step left running
