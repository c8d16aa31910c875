"""Bytecode for the files that steps really import.

Steps cannot write to their packages, so without this every import compiles again. A run notes
what it imported, and the next run that needs those files has them compiled first: a package that
is used once pays nothing. Environments that differ in a few packages share the rest.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from fixedin.storage import environments, pythons
from fixedin.storage.files import left_in

_MAX_LIST_BYTES = 4 << 20


def note_imports(environment: Path, tmp: Path) -> None:
    """Adds the list that a step left in its /tmp. It is the step's file, so it is not trusted."""
    lines = set(left_in(tmp / ".imports", _MAX_LIST_BYTES).splitlines())
    roots = (f"{pythons.MOUNT}/", f"{environments.MOUNT}/")
    imported = {path for path in lines if path.startswith(roots) and ".." not in path}
    _append(environment, "wanted", imported - _read(environment, "wanted"))


def pending(environment: Path) -> set[str]:
    return _read(environment, "wanted") - _read(environment, "done")


def mark_done(environment: Path, files: set[str]) -> None:
    _append(environment, "done", files)


def borrow(environment: Path, lender: Path) -> None:
    """Links the bytecode of the files that two environments of one Python have in common."""
    borrowed = set()
    for path in _read(lender, "done") - _read(environment, "done"):
        name = path.removeprefix(f"{environments.MOUNT}/")
        theirs, ours = lender / name, environment / name
        with suppress(OSError):
            if _is_shared(path, environment, lender):
                tag = name.split("/")[1].replace("python3.", "cpython-3")
                compiled = f"__pycache__/{ours.stem}.{tag}.pyc"
                (ours.parent / "__pycache__").mkdir(exist_ok=True)
                (ours.parent / compiled).hardlink_to(theirs.parent / compiled)
                borrowed.add(path)
            elif name == path:  # of Python itself
                borrowed.add(path)
    mark_done(environment, borrowed)


def expect(environment: Path, earlier: Path) -> None:
    """Wants the files that a step imported in `earlier`, where this environment has them too."""
    imported = _read(earlier, "wanted") - _read(environment, "wanted")
    shared = {path for path in imported if _is_shared(path, environment, earlier)}
    _append(environment, "wanted", shared)


def _is_shared(path: str, environment: Path, other: Path) -> bool:
    """Whether both hold a link to one file of uv's."""
    name = path.removeprefix(f"{environments.MOUNT}/")
    try:
        return name != path and (environment / name).samefile(other / name)
    except OSError:
        return False


def _read(environment: Path, name: str) -> set[str]:
    try:
        return set((environment / ".bytecode" / name).read_text(errors="replace").splitlines())
    except FileNotFoundError:
        return set()


def _append(environment: Path, name: str, files: set[str]) -> None:
    if files:
        (environment / ".bytecode").mkdir(exist_ok=True)
        with (environment / ".bytecode" / name).open("a") as file:
            file.write("".join(f"{path}\n" for path in sorted(files)))
