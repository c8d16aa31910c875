"""Notes each function and binary of the installed packages that a step uses.

A line is `WHEN LINE FILE`, where WHEN is "early" during an import, and else "late". Each is
written at once, since the step may crash or hang.
"""

import atexit
import os
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SITE = "/opt/env/lib/python{}.{}/site-packages/".format(*sys.version_info)
LOG = os.open("/tmp/.trace", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
seen_early: "set[Any]" = set()
seen_late: "set[Any]" = set()
binaries: "set[str]" = set()
imports: "list[Any]" = []


def write(when: str, line: int, path: str) -> None:
    try:
        name = os.path.normpath(path)[len(SITE) :]
        os.write(LOG, "{} {} {}\n".format(when, line, name).encode(errors="replace"))
    except OSError:  # the step closed it
        pass


def note_binaries() -> None:
    with open("/proc/self/maps", errors="replace") as maps:
        paths = {line[line.find(SITE) :].rstrip() for line in maps if SITE in line}
    for path in paths - binaries:
        binaries.add(path)
        write("early", 0, path)


def in_import(frame: "Any", event: str, _: object) -> "Any":
    if event == "return" and frame in imports:
        imports.remove(frame)
        if not imports:
            note_binaries()
    return in_import


def on_call(frame: "Any", _event: str, _: object) -> "Any":
    code = frame.f_code
    is_import = code.co_name == "<module>" and code.co_filename.startswith(SITE)
    if is_import and frame.f_globals.get("__name__") != "__main__":
        imports.append(frame)
        write("early", 0, code.co_filename)
        return in_import
    seen = seen_early if imports else seen_late
    key = code.co_filename, code.co_firstlineno
    if key not in seen:
        seen.add(key)
        if code.co_filename.startswith(SITE):
            write("early" if imports else "late", code.co_firstlineno, code.co_filename)
    if code.co_name == "_load_unlocked":  # an extension module has no frame of its own
        origin = getattr(frame.f_locals.get("spec"), "origin", None) or ""
        if origin.startswith(SITE) and origin.endswith(".so"):
            write("early", 0, origin)
    return None


atexit.register(note_binaries)
threading.settrace(on_call)
sys.settrace(on_call)
