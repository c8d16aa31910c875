"""The cache folder, and the rules that let several labs share it and survive `kill -9`.

Everything is built in the running lab's own scratch folder and renamed into place, so an entry
is either whole or absent. The kernel drops a dead lab's file locks, which is how others know.
"""

from __future__ import annotations

import errno
import fcntl
import itertools
import os
import re
import shutil
import stat
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from fixedin.errors import LabError
from fixedin.monitor import Monitor

_GIVEN_BACK = "-"  # starts a line in a lab's list of leases


def cache_root() -> Path:
    if chosen := os.environ.get("FIXEDIN_CACHE"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("fixedin").resolve()


class Cache:
    def __init__(self, root: Path, monitor: Monitor) -> None:
        self.root = root
        self._monitor = monitor
        self._guard = threading.Lock()
        self._numbers = itertools.count()
        self._alive: IO[str] | None = None
        self._holders: Counter[Path] = Counter()
        self._leasing = threading.Lock()
        self.has_grown = False
        self._scratch = root / "running" / os.urandom(8).hex()

    def scratch(self) -> Path:
        """This lab's own folder, removed when it ends or by the next lab to start."""
        with self._guard:
            if self._alive is None:
                with self.mutex("running"):
                    self._scratch.parent.mkdir(exist_ok=True)
                    self._scratch.mkdir(mode=0o700)
                    alive = (self._scratch / "alive").open("a")
                    fcntl.flock(alive, fcntl.LOCK_EX)
                    self._alive = alive
                    dead = [
                        other for other in self._scratch.parent.iterdir() if not is_alive(other)
                    ]
                for folder in dead:
                    remove_tree(folder)
        return self._scratch

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        folder = self.scratch() / str(next(self._numbers))
        folder.mkdir()
        try:
            yield folder
        finally:
            remove_tree(folder)

    @contextmanager
    def mutex(self, name: str, shared: bool = False) -> Iterator[None]:
        """Held against other threads and other labs alike."""
        path = self.root / "mutexes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            while not _try_lock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
                self._monitor.check(wait=0.02)
            yield

    def lease(self, entry: Path) -> None:
        """Keeps `entry` from being pruned while this lab lives."""
        self._take([entry])

    @contextmanager
    def holding(self, entries: Sequence[Path]) -> Iterator[None]:
        """Keeps the entries from being pruned until the block ends."""
        self._take(entries)
        try:
            yield
        finally:
            with suppress(OSError):  # a lease that stays only keeps its entry for longer
                self._give_back(entries)

    def end_leases(self) -> None:
        self._give_back(list(self._holders.elements()))

    def _take(self, entries: Sequence[Path]) -> None:
        with self._leasing:
            self._log_leases([entry for entry in entries if not self._holders[entry]], sign="")
            self._holders.update(entries)

    def _give_back(self, entries: Sequence[Path]) -> None:
        with self._leasing:
            self._holders.subtract(entries)
            ended = [entry for entry in set(entries) if self._holders[entry] <= 0]
            for entry in ended:
                del self._holders[entry]
            self._log_leases(ended, sign=_GIVEN_BACK)

    def _log_leases(self, entries: Sequence[Path], sign: str) -> None:
        if not entries:
            return
        path = self.scratch() / "leases"
        # Only a new lease must wait for a pruning that is under way.
        with nullcontext() if sign else self.mutex("prune", shared=True), path.open("a") as leases:
            leases.writelines(f"{sign}{entry.parent.name}/{entry.name}\n" for entry in entries)
        for entry in entries:
            with suppress(OSError):
                os.utime(entry)  # pruning takes the longest unused first

    def size_note(self, path: Path) -> Path:
        return self.root / "notes" / "sizes" / "-".join(path.relative_to(self.root).parts)

    def forget_size(self, path: Path) -> None:
        self.size_note(path).unlink(missing_ok=True)

    @property
    def was_used(self) -> bool:
        return self._alive is not None

    def has(self, kind: str, name: str) -> bool:
        return (self.root / kind / name).is_dir()

    def free_bytes(self) -> int:
        folder = next(path for path in (self.root, *self.root.parents) if path.exists())
        return shutil.disk_usage(folder).free

    def entry(self, kind: str, name: str, fill: Callable[[Path], None]) -> Path:
        """The folder `kind/name`, which stays while this lab lives."""
        path = self.root / kind / name
        self.lease(path)
        self.build(path, fill)
        return path

    @contextmanager
    def held_entry(self, kind: str, name: str, fill: Callable[[Path], None]) -> Iterator[Path]:
        """The folder `kind/name`, which stays until the block ends."""
        path = self.root / kind / name
        with self.holding([path]):
            self.build(path, fill)
            yield path

    def build(self, path: Path, fill: Callable[[Path], None]) -> None:
        """Makes an entry that this lab holds, unless another has made it first."""
        if path.is_dir():
            return
        with self.mutex(f"{path.parent.name}-{path.name}"), self.temporary() as folder:
            if not path.is_dir():
                self.has_grown = True
                (folder / "entry").mkdir()
                fill(folder / "entry")
                path.parent.mkdir(exist_ok=True)
                (folder / "entry").rename(path)
                self.forget_size(path)

    def close(self) -> None:
        if self._alive is not None:
            remove_tree(self._scratch)
            self._alive.close()


def is_alive(scratch: Path) -> bool:
    """Whether the lab that owns this scratch folder still runs. In doubt, it does."""
    try:
        with (scratch / "alive").open() as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True


def leased_entries(root: Path) -> set[Path]:
    """Returns the entries that any living lab holds."""
    leased = set()
    for scratch in filter(is_alive, (root / "running").iterdir()):
        own: set[str] = set()
        with suppress(FileNotFoundError):
            for line in (scratch / "leases").read_text().split("\n")[:-1]:
                if line.startswith(_GIVEN_BACK):
                    own.discard(line.removeprefix(_GIVEN_BACK))
                else:
                    own.add(line)
        leased |= {root / line for line in own}
    return leased


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_whole(path: Path, data: bytes) -> None:
    """Replaces the file in one step, and leaves it alone if it would not change."""
    with suppress(OSError):
        if path.read_bytes() == data:
            return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def link_tree(source: Path | str, target: Path | str) -> None:
    """Gives `target` hard links to all files of `source`. They replace files of the same name.

    `shutil.copytree` takes three times as long, and a search makes dozens of environments.
    """
    with suppress(FileExistsError):
        os.mkdir(target)  # noqa: PTH102
    for entry in os.scandir(source):
        link = f"{target}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            link_tree(entry.path, link)
            continue
        try:
            os.link(entry.path, link, follow_symlinks=False)
        except FileExistsError:
            os.unlink(link)  # noqa: PTH108
            os.link(entry.path, link, follow_symlinks=False)


def make_accessible(folder: Path) -> None:
    """Gives the owner back any folder that a step closed with chmod. Follows no link."""
    pending = [folder]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                if mode & 0o700 != 0o700:
                    path.chmod(0o700)
                pending += path.iterdir()


def remove_tree(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            make_accessible(folder)
            shutil.rmtree(folder, ignore_errors=True)


def empty_folder(folder: Path) -> bool:
    """Removes all that is in the folder, and says whether that worked."""
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if path.is_dir() and not path.is_symlink():
                remove_tree(path)
            else:
                path.unlink()
        return not any(folder.iterdir())
    return False


def disk_failure(error: OSError) -> LabError:
    if isinstance(error, shutil.Error):
        error = _first_failure(error)
    where = f" at {error.filename}" if error.filename else ""
    advice = ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        advice = " Make room with `fixedin cache --prune 0`, or move the cache with FIXEDIN_CACHE."
    elif error.errno in (errno.EACCES, errno.EROFS, errno.ENOTDIR):
        advice = " If that is the cache, point FIXEDIN_CACHE at a folder that you can write to."
    return LabError(f"{error.strerror or error}{where}.{advice}")


def _first_failure(error: shutil.Error) -> OSError:
    """`copytree` gives a list of all that it could not copy, with each error as text."""
    if not error.args or not isinstance(error.args[0], list):
        return error
    _, target, reason = error.args[0][0]
    if match := re.match(r"\[Errno (\d+)\]", reason):
        return OSError(int(match[1]), os.strerror(int(match[1])), target)
    return OSError(reason)
