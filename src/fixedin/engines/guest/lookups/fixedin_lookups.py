"""Notes each variable, program and library that a step looks for and does not find.

A line is `KIND NAME FILE LINE`, with tabs between. Every such search reads the environment or its
PATH, so only that is watched: nothing that raises is wrapped, and tracebacks stay as they are.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOG = "/tmp/.lookups"
MOST = 2000
# The standard library's functions that search PATH: the kind, and the argument with the name.
SEARCHES = {
    "which": ("program", "cmd"),
    "_execute_child": ("program", "executable"),
    "_execvpe": ("program", "file"),
    "find_library": ("library", "name"),  # it looks for a compiler once the library is not found
}
seen: "set[str]" = set()
# A test may replace these.
os_open, os_write, os_close, access = os.open, os.write, os.close, os.access
get_exec_path = os.get_exec_path


def is_standard(frame: "Any") -> bool:
    return bool(frame.f_code.co_filename.startswith(("/opt/python/", "<frozen ", "/lab/")))


def note(kind: str, name: "Any") -> None:
    frame: Any = sys._getframe()
    while frame.f_back and is_standard(frame):
        frame = frame.f_back
    line = "\t".join([kind, os.fsdecode(name), frame.f_code.co_filename, str(frame.f_lineno)])
    if line not in seen and len(seen) < MOST and not is_standard(frame):
        seen.add(line)
        log = os_open(LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os_write(log, (line + "\n").encode(errors="replace"))
        os_close(log)


def note_search(folders: "list[str]") -> None:
    frame: Any = sys._getframe()
    kind = name = ""
    while frame and is_standard(frame):  # the outermost is what the step asked for
        if frame.f_code.co_name in SEARCHES:
            kind, argument = SEARCHES[frame.f_code.co_name]
            name = os.fsdecode(frame.f_locals[argument])
        frame = frame.f_back
    is_found = kind == "program" and any(access(top + "/" + name, os.X_OK) for top in folders)
    if kind and not is_found:
        note(kind, name)


class Variables(dict):  # type: ignore[type-arg]
    """The storage behind `os.environ`, which raises a KeyError of its own in place of this one."""

    def __getitem__(self, name: bytes) -> "Any":
        try:
            if name not in self:
                note("variable", name)
            elif name == b"PATH":
                note_search(os.fsdecode(self.get(name, b"")).split(":"))
        except Exception:  # the step must not notice
            pass
        return dict.__getitem__(self, name)

    def __reduce__(self) -> "Any":
        return dict, (self.copy(),)  # another process could not import this class


def watched_exec_path(env: "Any" = None) -> "list[str]":
    """A program that is given its own environment is not looked for in `os.environ`."""
    folders = get_exec_path(env)
    try:
        note_search(folders)
    except Exception:
        pass
    return folders


storage = Variables(vars(os.environ)["_data"])
vars(os.environ)["_data"] = vars(os.environb)["_data"] = storage
os.get_exec_path = watched_exec_path
