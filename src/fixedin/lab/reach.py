"""The files that a step needs: the modules that it imports and the data that it names.

A step sees only what is in its record's key, so no edit can leave a stale verdict.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fixedin import names
from fixedin.lab.assets import folder_files, is_for_steps, is_inside, is_own_output, tidy, walk
from fixedin.lab.named_paths import Named, for_script
from fixedin.lab.pytest_files import python_path, settings_file
from fixedin.lab.script import Script
from fixedin.lab.surroundings import Surroundings
from fixedin.text import shown

MAX_NAMED_FILES = 1000
MAX_NAMED_MB = 256
# A container has its own.
_SYSTEM = ("bin", "dev", "etc", "lib", "lib64", "opt", "proc", "run", "sbin", "sys", "usr", "var")
_GIVE_FILES = "Give the files that it needs with --file."
_RUN_IN_PROJECT = "Run it with --project DIR, a folder that holds both."
_is_file = os.path.isfile  # these never raise, whatever a string in a script holds
_is_folder = os.path.isdir


@dataclass(frozen=True)
class _ImportFolder:
    path: Path
    seen_at: Path  # where its modules must be, for the step to import them
    working: Path | None = None  # the working folder that a relative entry starts from


class FileCollector:
    """Follows one script. Paths are absolute ones of the host."""

    def __init__(
        self, around: Surroundings, read: Callable[[Path], Script], installed: Collection[str]
    ) -> None:
        """`installed` are the libraries that the user asks for from the index."""
        self.beside: dict[Path, Path] = {}  # where the step sees a file: the file
        self.seeds: dict[str, Path] = {}  # its name in the working folder: the file
        self.folders: set[str] = set()  # to make in the working folder
        self.local: dict[str, Path] = {}  # imported top-level modules that are the user's own
        self.required: set[str] = set()  # other imports
        self.optional: set[str] = set()
        self.notes: list[str] = []
        self._around = around
        self._read = read
        self._installed = installed
        self._import_folders: list[_ImportFolder] = []
        self._pending: list[Path] = []
        self._scanned: set[Path] = set()

    def follow(self, script: Path, args: tuple[str, ...], by_pytest: bool) -> None:
        self._start = script
        self._take_module(script)
        if by_pytest:
            self._follow_pytest(script)
        else:
            self._add_import_folder(script.parent)
        words = {part for arg in args for part in (arg, arg.partition("=")[2]) if part}
        self._take_strings(script, words)
        for word in sorted(words):
            self._take_named(script, Named(word))
        while self._pending:
            self._scan(self._pending.pop(0))

    def _follow_pytest(self, script: Path) -> None:
        folders = self._around.upwards(script.parent)
        if settings := settings_file(folders):
            self.beside[settings] = settings
            folders = folders[: folders.index(settings.parent) + 1]
        conftests = [folder / "conftest.py" for folder in folders]
        for module in (script, *filter(_is_file, conftests)):
            self._take_module(module)
            # pytest imports it from the first folder above that is no package.
            for folder in self._around.upwards(module.parent):
                if not _is_file(folder / "__init__.py"):
                    break
                self._take_module(folder / "__init__.py")
            self._add_import_folder(folder)
        if settings:
            for entry in python_path(settings):
                self._add_import_folder(tidy(settings.parent / entry))

    def _add_import_folder(self, path: Path, working: Path | None = None) -> None:
        if _is_folder(path) and is_inside(path, self._around.limit):
            self._import_folders.append(_ImportFolder(path, path, working))

    def _take_module(self, path: Path) -> None:
        self.beside[path] = path
        self._scan_later(path)

    def _scan_later(self, path: Path) -> None:
        if path not in self._scanned:
            self._scanned.add(path)
            self._pending.append(path)

    def _scan(self, path: Path) -> None:
        script = self._read(path)
        for entry in script.paths.import_folders:
            for base in self._bases(path, entry):
                folder = tidy(base / for_script(entry, path.stem).pattern)
                self._add_import_folder(folder, None if entry.anchored else base)
        self._take_strings(path, script.paths.strings)
        for named in sorted(script.paths.named - set(script.paths.import_folders), key=repr):
            self._take_named(path, for_script(named, path.stem))
        imports = script.imports
        for modules, others in (
            (imports.required, self.required),
            (imports.optional, self.optional),
        ):
            for module in sorted(modules):
                if not self._take_import(path, module, modules):
                    others.add(module)
        for module in sorted(imports.hinted):
            for import_folder in self._import_folders:
                self._take_from(import_folder, module, imports.hinted)
        for module in sorted(imports.spawned):
            for base in self._around.working_folders:
                working = _ImportFolder(base, base, base)
                if self._take_from(working, module, [module]):
                    self._import_folders.insert(0, working)
        for level, module in sorted(imports.relative):
            self._take_relative(path, level, module)

    def _take_import(self, importer: Path, module: str, imported: Collection[str]) -> bool:
        """Returns whether the module is one of the user's own."""
        top = module.partition(".")[0]
        for folder in self._import_folders:
            if found := self._take_from(folder, module, imported):
                self.local[top] = found
                return True
        is_installed = any(names.may_install(package, top) for package in self._installed)
        if is_installed or names.is_standard(top):
            return False
        for path in self._around.source_folders:
            folder = _ImportFolder(path, self._import_folders[0].seen_at)
            if found := self._take_from(folder, module, imported):
                self.notes.append(
                    f"{importer.name} imports {top}, which was taken from {shown(found)} and not "
                    f"from the index. For the index's, add --with {names.package_for(top)}."
                )
                return True
        return False

    def _take_from(
        self, folder: _ImportFolder, module: str, imported: Iterable[str]
    ) -> Path | None:
        """Takes the module's files if this folder has it, and returns its top file or package."""
        top = folder.path / module.partition(".")[0]
        if not is_inside(top, self._around.limit):
            return None
        sources = self._sources(folder.path, module)
        if _is_file(top / "__init__.py"):
            files = folder_files(top)  # a package comes whole
            if top.parent == self._start.parent:
                sources = [path for path in files if path.suffix == ".py"]
        elif _is_file(top.with_suffix(".py")):
            top = top.with_suffix(".py")
            files = sources = [top] if is_inside(top, self._around.limit) else []
        else:
            # With no __init__.py it is a package only if something is imported from it.
            inner = (name for name in imported if name.startswith(f"{top.name}."))
            files = sources = [path for name in inner for path in self._sources(folder.path, name)]
        for path in files:
            self._place(folder, path)
        for path in sources:
            self._scan_later(path)
        return top if files else None

    def _sources(self, folder: Path, module: str) -> list[Path]:
        """The files that importing the module runs."""
        candidates = []
        for part in filter(None, module.split(".")):
            folder = folder / part
            candidates += [folder / "__init__.py", folder / "__main__.py", Path(f"{folder}.py")]
        return [path for path in candidates if self._may_take(path)]

    def _place(self, folder: _ImportFolder, path: Path) -> None:
        self.beside[folder.seen_at / path.relative_to(folder.path)] = path
        if folder.working and path.is_relative_to(folder.working):
            self.seeds[str(path.relative_to(folder.working))] = path

    def _take_relative(self, importer: Path, level: int, module: str) -> None:
        package = tidy(importer.joinpath(*[".."] * level))
        for path in self._sources(package, module):
            if path not in self.beside.values():
                self.beside[path] = path
            self._scan_later(path)

    def _take_strings(self, script: Path, strings: Iterable[str]) -> None:
        """Any string that is the name of a file in the case's own folder brings that file."""
        home = self._around.home
        plausible = [text for text in strings if 0 < len(text) < 200 and text.isprintable()]
        for folder in {self._start.parent, script.parent, home}:
            for text in plausible:
                path = tidy(folder / text)
                if not text.startswith("/") and path.is_relative_to(home) and self._may_take(path):
                    self.beside[path] = path
                    if path.suffix == ".py":
                        self._scan_later(path)
                    else:
                        self.seeds.setdefault(str(path.relative_to(home)), path)

    def _bases(self, script: Path, named: Named) -> list[Path]:
        return [script.parent] if named.anchored else self._around.working_folders

    def _take_named(self, script: Path, named: Named) -> None:
        if named.pattern.startswith(("/", "~")):
            self._note_absolute(named)
            return
        for base in self._bases(script, named):
            files = self._matching(base, named)
            if files is None:
                self._leave_out(named, f"it has over {MAX_NAMED_FILES} files or {MAX_NAMED_MB} MB")
                continue
            for path in files:
                self._take_data(path, base, named)
            if not named.anchored:
                self._keep_folder(base, named)

    def _take_data(self, path: Path, base: Path, named: Named) -> None:
        if not self._may_take(path):
            self._leave_out(named, "it is hidden, or outside the case's folder")
        elif named.anchored:
            self.beside[path] = path
        elif path.is_relative_to(base):
            self.seeds[str(path.relative_to(base))] = path
        else:
            self._leave_out(named, "it is above the working folder", _RUN_IN_PROJECT)
        if path.suffix == ".py" and tidy(base / named.pattern) == path and self._may_take(path):
            self._take_module(path)  # a script that it runs
            if not named.anchored and path.is_relative_to(base):
                self._import_folders.insert(0, _ImportFolder(path.parent, path.parent, base))

    def _matching(self, base: Path, named: Named) -> list[Path] | None:
        """The files of a named file, folder or pattern; None if they are too many."""
        if named.is_wild:
            matches = glob.iglob(named.pattern, root_dir=base, recursive=True)  # noqa: PTH207
            paths = [tidy(base / match) for match in islice(matches, 10 * MAX_NAMED_FILES)]
            paths = [path for path in paths if is_for_steps(path.name)]
            # A listing of the working folder is after data, and not after the steps themselves.
            if not (named.listed and named.anchored) and not named.pattern.endswith(".py"):
                paths = [path for path in paths if path.suffix != ".py"]
        else:
            paths = [tidy(base / named.pattern)]
            if _is_file(paths[0]):
                return [] if is_own_output(paths[0]) else paths
        files: dict[Path, int] = {}
        for path in paths:
            if self._start.is_relative_to(path) and path != self._start:
                continue  # a folder around the script is named in order to go on from it
            for file in walk(path) if _is_folder(path) else [path]:
                if _is_file(file) and not is_own_output(file):
                    files[file] = file.stat().st_size
                if len(files) > MAX_NAMED_FILES:
                    return None
        return sorted(files) if sum(files.values()) <= MAX_NAMED_MB << 20 else None

    def _keep_folder(self, base: Path, named: Named) -> None:
        """A script may write into a folder that it expects to be there."""
        path = tidy(base / named.pattern)
        folder = path if _is_folder(path) else path.parent
        if folder != base and folder.is_relative_to(base) and _is_folder(folder):
            self.folders.add(str(folder.relative_to(base)))

    def _may_take(self, path: Path) -> bool:
        limit = self._around.limit
        if not path.is_relative_to(limit) or not _is_file(path):
            return False
        is_hidden = any(part.startswith(".") for part in path.relative_to(limit).parts)
        return not is_hidden and is_inside(path, limit) and not is_own_output(path)

    def _note_absolute(self, named: Named) -> None:
        path = tidy(Path(os.path.expanduser(named.pattern.partition("*")[0])))  # noqa: PTH111
        is_users = len(path.parts) > 2 and path.parts[1] not in _SYSTEM
        if is_users and named.pattern != "~" and (_is_file(path) or _is_folder(path)):
            self._leave_out(named, "it is an absolute path")

    def _leave_out(self, named: Named, why: str, advice: str = _GIVE_FILES) -> None:
        self.notes.append(
            f"{self._start.name} names {named.pattern}, which was left out of its container: "
            f"{why}. {advice}"
        )
