"""One release's files, as installed or as at a commit. Names count from site-packages."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path, PurePosixPath

from fixedin import names
from fixedin.mixtures.definitions import Module, read_module


class Tree:
    def __init__(self, files: Collection[str], read: Callable[[str], bytes]) -> None:
        self.files = files
        self.read = read
        self._modules: dict[str, Module | None] = {}

    def module(self, file: str | None) -> Module | None:
        if file is None or file not in self.files or not file.endswith(".py"):
            return None
        if file not in self._modules:
            self._modules[file] = read_module(self.read(file))
        return self._modules[file]

    def file_of(self, module: PurePosixPath) -> str | None:
        """The file that an import of this path, without its suffix, would load."""
        for file in (f"{module}/__init__.py", f"{module}.py"):
            if file in self.files:
                return file
        return self.binaries.get(str(module))

    @cached_property
    def binaries(self) -> dict[str, str]:
        return {stem(file): file for file in sorted(self.files) if is_binary(file)}


class Installed(Tree):
    def __init__(self, site: Path, package: str) -> None:
        self.site = site
        self.metadata = b""
        listed: list[str] = []
        for folder in site.glob("*.dist-info"):
            if names.canonical(folder.name.partition("-")[0]) == package:
                self.metadata = (folder / "METADATA").read_bytes()
                record = (folder / "RECORD").read_text(encoding="utf-8", errors="replace")
                rows = csv.reader(record.splitlines())
                listed += [row[0] for row in rows if row]
        files = {name for name in listed if _is_the_packages(name) and (site / name).is_file()}
        super().__init__(files, lambda name: (site / name).read_bytes())


def is_binary(file: str) -> bool:
    return bool(re.search(r"\.so(?:\.\d+)*$", file))


def stem(file: str) -> str:
    """A binary's name, less what changes with the Python, the version or the build."""
    folder, slash, name = file.rpartition("/")
    return folder + slash + re.sub(r"-[0-9a-f]{8}$", "", name.partition(".")[0])


def _is_the_packages(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_outside = not parts or name.startswith("/") or ".." in parts or parts[0] == "bin"
    return not is_outside and not parts[0].endswith(".dist-info") and "__pycache__" not in parts
