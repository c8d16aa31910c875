"""Runs one step as PID 1 of its container, holds it to its limits, and says how it ended.

An exit status cannot tell a segfault from exit(139), so the step is a child whose wait status is
read here. The step's output goes to stdout; stderr carries only this report.

Usage: python -IS supervisor.py SECONDS MEMORY_MB PROCESSES DISK_MB FILES COMMAND...
"""

# `signal` imports `enum`, which would double this script's start-up time.
import _signal  # type: ignore[import-not-found]
import os
import resource
import sys
import time

TICK = 0.02
PAGE = os.sysconf("SC_PAGE_SIZE")


def start(command: "list[str]", disk_bytes: int) -> int:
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
        os.execv(command[0], command)
    except Exception as error:
        os.write(report, "cannot start the step: {}\n".format(error).encode())
    finally:
        os._exit(127)


def read(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


def memory_exceeds(limit: int, pids: "list[str]") -> bool:
    shared_memory = os.statvfs("/dev/shm")
    used = (shared_memory.f_blocks - shared_memory.f_bfree) * shared_memory.f_frsize
    private = 0
    for pid in pids:
        fields = read("/proc/{}/statm".format(pid)).split()
        private += (int(fields[1]) - int(fields[2])) * PAGE if fields else 0
    if used + private <= limit or len(pids) == 1:
        return used + private > limit
    # Forked children share pages, which the quick sum counts once for each of them.
    shares = [
        int(line.split()[1]) * 1024
        for pid in pids
        for line in read("/proc/{}/smaps_rollup".format(pid)).splitlines()
        if line.startswith("Pss_Anon:")
    ]
    return used + (sum(shares) if shares else private) > limit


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


def supervise(arguments: "list[str]") -> str:
    seconds, command = float(arguments[0]), arguments[5:]
    memory_mb, processes, disk_mb, files = map(int, arguments[1:5])
    if os.getpid() != 1:
        raise SystemExit("the supervisor must be PID 1 of a container")
    os.makedirs(os.environ["HOME"], exist_ok=True)
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGCHLD])
    began = disk_checked = time.monotonic()
    child = start(command, disk_mb << 20)
    while True:
        _signal.sigtimedwait([_signal.SIGCHLD], TICK)
        status = reap(child)
        now = time.monotonic()
        if status is not None or now - disk_checked > 1:
            if disk_exceeds(disk_mb << 20, files):
                return "disk 0"
            disk_checked = time.monotonic()
        if status is not None:
            if os.WIFSIGNALED(status):
                return "signal {}".format(os.WTERMSIG(status))
            return "exit {}".format(os.WEXITSTATUS(status))
        pids = [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]
        if len(pids) > processes:
            return "processes 0"
        if memory_exceeds(memory_mb << 20, pids):
            return "memory 0"
        if now - began > seconds:
            return "timeout 0"


if __name__ == "__main__":
    ending = supervise(sys.argv[1:])
    os.write(2, "fixedin-report {}\n".format(ending).encode())
    os._exit(0)  # the kernel ends whatever the step left running
