"""Giving an environment the bytecode of what its steps import, before the next one runs."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fixedin.engines.protocol import Container
from fixedin.errors import LabError
from fixedin.model import Limits
from fixedin.running import bytecode
from fixedin.running.services import Services
from fixedin.storage import pythons

# Bytecode would silence a file that warns as it compiles, and a second run could then differ.
_SKIP_WHAT_WARNS = ("-Werror::SyntaxWarning", "-Werror:invalid:DeprecationWarning")


class Compiler:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._last_ran: dict[tuple[str, ...], Path] = {}  # a command's environment

    def prepare(self, container: Container, worth_compiling: int) -> None:
        cache, environment = self._services.cache, container.environment
        with cache.mutex(f"bytecode-{environment.name}"):
            if earlier := self._last_ran.get(container.command):
                bytecode.expect(environment, earlier)
            files = bytecode.pending(environment)
            if len(files) < worth_compiling:
                return
            lacking = bytecode.share(cache, environment, files)
            lacking -= bytecode.of_python_itself(container.python, lacking)
            bytecode.mark_done(environment, files - lacking)
            if len(lacking) >= worth_compiling:
                with suppress(LabError):  # bytecode is only speed; the step will meet any fault
                    self._compile(container, lacking)
                    bytecode.share(cache, environment, lacking)

    def note_imports(self, container: Container) -> None:
        bytecode.note_imports(container.environment, container.folder / "tmp")
        self._last_ran[container.command] = container.environment

    def _compile(self, container: Container, files: set[str]) -> None:
        with self._services.cache.temporary() as folder:
            for name in ("case", "work", "tmp"):
                (folder / name).mkdir()
            (folder / "case" / "files").write_text("".join(f"{path}\n" for path in files))
            compiler = replace(
                container,
                command=(
                    f"{pythons.MOUNT}/bin/python3",
                    "-IS",
                    *_SKIP_WHAT_WARNS,
                    "/lab/precompile.py",
                    "/case/files",
                ),
                folder=folder,
                limits=Limits(timeout=600),
                gpu=False,
                maintenance=True,
                given=(),  # it can write to the store, so nothing of the user's may steer it
            )
            self._services.engine().run(compiler)
            bytecode.mark_done(container.environment, files)
