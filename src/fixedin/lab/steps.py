"""A step's line in a case file, turned into the script, its needs, and the files it may see."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.script import Script, read_script, third_party
from fixedin.lab.tables import inner_path
from fixedin.model import Asset, Step
from fixedin.text import read_bytes, shown, suggestion

MAX_CASE_FILES = 1000
_NOT_FOR_STEPS = {"case.toml", "README.md", "__pycache__"}


def file_asset(path: Path, name: str) -> Asset:
    try:
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return Asset(name, sha256, bool(path.stat().st_mode & 0o100), source=path.absolute())
    except OSError as error:
        raise BadInput(f"{shown(path)}: cannot read it: {error.strerror}.") from None


def split_step(line: str, where: str) -> tuple[str, tuple[str, ...]]:
    try:
        script, *args = shlex.split(line)
    except ValueError:
        raise BadInput(
            f"{where}: '{line}' is not a script with arguments. Write e.g. \"load.py --fast\"."
        ) from None
    if script in ("python", "python3", "pytest") and args:
        script, *args = args
    return inner_path(script, where), tuple(args)


class CaseFolder:
    """Makes the steps of one case.

    A step sees only what is in its record's key, so no edit can leave a stale verdict. That is
    the `shared` files, and whatever else in the folder it imports or names.
    """

    def __init__(self, root: Path, shared: Iterable[str], given: tuple[Asset, ...]) -> None:
        self.root = root
        self.assumed: list[str] = []
        self._shared = set(shared)
        self._given = given
        self._assets: dict[str, Asset] = {}
        self._scripts: dict[str, Script] = {}

    def step(self, name: str, args: tuple[str, ...], where: str) -> Step:
        path = self.root / name
        if not path.is_file():
            near = suggestion(name, (each.name for each in self.root.glob("*.py")))
            raise BadInput(f"{where}: there is no '{name}' in {shown(self.root)}.{near}")
        if not _inside(path, self.root):
            raise BadInput(f"{where}: '{name}' links out of its folder. Copy the file in.")
        if not read_bytes(path).strip():
            raise BadInput(f"{shown(path)}: is empty, and so would pass. Write the step.")
        script = self.script(name)
        reached = self._reach(name, args)
        requires, python, gpu = self._needs(name, reached)
        if script.is_pytest and "pytest" not in map(names.name_of, requires):
            requires.append("pytest")
        given = {asset.name: asset for asset in self._given}
        files = {each: self._asset(each) for each in reached | self._shared} | given
        seeds = {each: files[each] for each in reached if not each.endswith(".py")} | given
        return Step(
            script=name,
            args=args,
            requires=tuple(sorted(set(requires))),
            python=python,
            gpu=gpu,
            pytest=script.is_pytest,
            files=tuple(files[each] for each in sorted(files)),
            seeds=tuple(seeds[each] for each in sorted(seeds)),
            source=path,
        )

    def script(self, name: str) -> Script:
        if name not in self._scripts:
            self._scripts[name] = read_script(self.root / name)
        return self._scripts[name]

    def _needs(self, name: str, reached: set[str]) -> tuple[list[str], str | None, bool]:
        header = self.script(name).header
        listed = header.strings("dependencies") if header else None
        if header and listed is not None:
            where = header.where("dependencies")
            requires = [names.requirement(text, where) for text in listed]
            names.one_build_each(requires, where)
        else:
            scripts = [self.script(each) for each in reached if each.endswith(".py")]
            modules = {module for each in scripts for module in each.modules - each.optional}
            requires = third_party(modules, (self.root / name).parent)
            note = f"{name} lists no dependencies; from its imports, assuming {', '.join(requires)}"
            if requires and note not in self.assumed:
                self.assumed.append(note)
        if header is None:
            return requires, None, False
        python = header.get("requires-python", str)
        if python is not None:
            python = _python_range(python, header.where("requires-python"))
        return requires, python, bool(header.table("tool").table("fixedin").get("gpu", bool))

    def _reach(self, start: str, args: tuple[str, ...]) -> set[str]:
        """The script, and the files of the folder that it imports or names, at any depth."""
        reached = {start}
        words = {part for arg in args for part in (arg, arg.partition("=")[2])}
        pending = [start]
        while pending:
            name = pending.pop()
            script = self.script(name)
            modules = script.modules | {each for each in script.literals if each.isidentifier()}
            named = words | script.literals | {f for each in modules for f in _module_files(each)}
            for folder in {Path(start).parent, Path(name).parent, Path()}:
                for found in self._existing(folder, named) - reached:
                    reached.add(found)
                    if found.endswith(".py"):
                        pending.append(found)
            for module in script.modules:  # a local package comes whole
                package = (self.root / start).parent / module.partition(".")[0]
                if (package / "__init__.py").is_file() and _inside(package, self.root):
                    prefix = package.relative_to(self.root)
                    reached |= {str(prefix / each) for each in folder_files(package)}
        return reached

    def _existing(self, folder: Path, candidates: Iterable[str]) -> set[str]:
        plausible = (each for each in candidates if 0 < len(each) < 200 and each.isprintable())
        paths = (Path(os.path.normpath(folder / each)) for each in plausible)
        return {
            str(path)
            for path in paths
            if not path.is_absolute()
            and not any(part.startswith(".") for part in path.parts)
            and os.path.isfile(self.root / path)  # noqa: PTH113 (never raises)
            and _inside(self.root / path, self.root)
        }

    def _asset(self, name: str) -> Asset:
        if name not in self._assets:
            self._assets[name] = file_asset(self.root / name, name)
        return self._assets[name]


def folder_files(root: Path) -> list[str]:
    """The files of a case's folder that its steps may read."""
    found: list[str] = []
    for parent, folders, files in os.walk(root):
        folders[:] = filter(_for_steps, folders)
        for name in filter(_for_steps, files):
            path = Path(parent, name)
            if not _inside(path, root):
                raise BadInput(f"{shown(path)}: links out of its case's folder. Copy the file in.")
            if path.is_file():
                found.append(str(path.relative_to(root)))
        if len(found) > MAX_CASE_FILES:
            raise BadInput(
                f"{shown(root)}: more than {MAX_CASE_FILES} files. Keep only what the steps read."
            )
    return found


def _for_steps(name: str) -> bool:
    return name not in _NOT_FOR_STEPS and not name.startswith(".") and not name.endswith("~")


def _inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _module_files(module: str) -> list[str]:
    parts = module.split(".")
    return ["/".join(parts[:count]) + ".py" for count in range(1, len(parts) + 1)]


def _python_range(text: str, where: str) -> str:
    # "==3.8" and "==3.8.10" mean that minor: the lab has one patch of each.
    if text.strip().removeprefix("==").strip().replace(".", "").isdigit():
        return names.python_specifier(text, where)
    return names.specifier(text, where)
