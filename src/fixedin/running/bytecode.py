"""Bytecode for the files that steps really import.

Steps cannot write to their packages, so without this every import compiles again. A run notes
what it imported, and the next run that needs those files has them compiled first: a package that
is used once pays nothing. The bytecode joins the unpacked wheel, so later environments have it.
"""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from fixedin.storage import environments, pythons
from fixedin.storage.cache import Cache
from fixedin.storage.files import left_in
from fixedin.storage.measuring import parts_of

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


def share(cache: Cache, environment: Path, files: set[str]) -> set[str]:
    """Links the files' bytecode between the environment and its wheels, whichever has it.

    Returns the files that have none.
    """
    wheels_by_top = defaultdict(list)
    for wheel in parts_of(cache.root, environment):
        for top in wheel.glob("*"):
            wheels_by_top[top.name].append(wheel)
    site = environments.site_of(environment)
    tag = site.parent.name.replace("python3.", "cpython-3")
    prefix = f"{environments.MOUNT}/{site.relative_to(environment)}/"
    lacking = set(files)
    grown = set()
    for path in (path for path in files if path.startswith(prefix)):
        name = Path(path.removeprefix(prefix))
        compiled = _compiled(name, tag)
        for wheel in wheels_by_top[name.parts[0]]:
            with suppress(OSError):
                if (wheel / name).samefile(site / name):
                    if not (wheel / compiled).exists():
                        _link(site / compiled, wheel / compiled)
                        grown.add(wheel)
                    elif not (site / compiled).exists():
                        _link(wheel / compiled, site / compiled)
                    lacking.discard(path)
    for wheel in grown:
        cache.forget_size(wheel)
    return lacking


def of_python_itself(python: Path, files: set[str]) -> set[str]:
    """Returns those of the standard library that have bytecode, as nearly all do."""
    found = set()
    for path in files:
        if path.startswith(f"{pythons.MOUNT}/lib/python3."):
            name = Path(path.removeprefix(f"{pythons.MOUNT}/"))
            tag = name.parts[1].replace("python3.", "cpython-3")
            if os.path.exists(python / _compiled(name, tag)):  # noqa: PTH110
                found.add(path)
    return found


def _compiled(source: Path, tag: str) -> Path:
    return source.parent / "__pycache__" / f"{source.stem}.{tag}.pyc"


def _link(source: Path, target: Path) -> None:
    """Raises OSError if there is no such source."""
    source.stat()
    target.parent.mkdir(exist_ok=True)
    target.hardlink_to(source)


def expect(environment: Path, earlier: Path) -> None:
    """Wants the files that a step imported in `earlier`, where this environment has them too."""
    imported = _read(earlier, "wanted") - _read(environment, "wanted")
    shared = {path for path in imported if _is_shared(path, environment, earlier)}
    _append(environment, "wanted", shared)


def _is_shared(path: str, environment: Path, other: Path) -> bool:
    """Whether both hold a link to one file."""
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
