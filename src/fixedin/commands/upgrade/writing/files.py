"""The files that pin a project's versions: how they would change, and writing all or none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import partial
from pathlib import Path

from packaging.version import Version

from fixedin import names
from fixedin.commands.upgrade.start import StartingPoint
from fixedin.commands.upgrade.writing.locks import WRITABLE_LOCKS, lock_summary, relocked
from fixedin.commands.upgrade.writing.pins import PinEditor, has_hashes
from fixedin.errors import BadInput, FixedinError
from fixedin.lab.projects.needs import CONSTRAINTS_FILE
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import spec_of
from fixedin.results.upgrade import Upgrade
from fixedin.running.context import Context
from fixedin.storage.users_files import replace_all
from fixedin.text import MAX_GENERATED_FILE, exact_codec, read_bytes, shown, some_of

_DECLARATIONS = ("pyproject.toml", "setup.py", "setup.cfg", "uv.toml")
_OTHER_SUFFIXES = (".toml", ".py", ".cfg", ".ini", ".yml", ".yaml")
_PYTHON_FILE = ".python-version"


@dataclass(frozen=True)
class PinnedFiles:
    context: Context
    start: StartingPoint
    contents: Mapping[Path, bytes]  # as they were before the search

    @classmethod
    def read(cls, context: Context, start: StartingPoint) -> PinnedFiles:
        paths = [path.resolve() for path in _paths_of(start) if path.is_file()]
        return cls(context, start, {path: read_bytes(path, MAX_GENERATED_FILE) for path in paths})

    def refuse_what_cannot_be_written(self) -> None:
        lock = self.start.lock_file
        if lock and lock.name not in WRITABLE_LOCKS:
            raise BadInput(
                f"--write: cannot write {shown(lock)}, but only {', '.join(WRITABLE_LOCKS)} and "
                "requirements files. Leave out --write, and give the new versions to your tool."
            )

    def changed_to(self, found: Upgrade, write: bool) -> Upgrade:
        """Returns the answer with its diff. If the files cannot be changed, it says why."""
        editor = PinEditor(found.before, found.after, partial(self._hashes, found))
        try:
            texts = self._edited(editor, found)
            found = replace(
                found,
                diff=self._diff(texts, found),
                notes=[*found.notes, *self._notes(editor, texts, found)],
            )
            if write:
                found = replace(found, written=self._write(texts, found))
        except FixedinError as refusal:
            if write:
                return replace(found, write_error=f"Nothing was written: {refusal}")
            return replace(found, notes=[*found.notes, f"There is no diff: {refusal}"])
        return found

    def _text(self, path: Path) -> str:
        data = self.contents.get(path, b"")
        return data.decode(exact_codec(data))

    def _edited(self, editor: PinEditor, found: Upgrade) -> dict[Path, str]:
        lock = self.start.lock_file
        texts = {}
        for path in self.contents:
            text = self._text(path)
            if lock and path == lock.resolve():
                editor.pinned.update(found.after)
            elif path.name == _PYTHON_FILE:
                texts[path] = _with_python(text, found)
            elif self.start.home is None:
                texts[path] = editor.in_header(text)
            elif _is_a_requirements_file(path):
                texts[path] = editor.in_requirements(text)
            else:
                texts[path] = editor.in_declaration(text)
        if self.start.home and not lock:
            self._add_pins(editor, texts, found)
        return {path: text for path, text in texts.items() if text != self._text(path)}

    def _add_pins(self, editor: PinEditor, texts: dict[Path, str], found: Upgrade) -> None:
        """Without a pin, a new install would take the very release that was found to fail."""
        assert self.start.home
        kept_back = [held.boundary.package for held in found.held]
        kept_back += [cap.package for cap in found.capped if cap.by == "container"]
        listed = [path.resolve() for path in self.start.files if _is_a_requirements_file(path)]
        pinning = [path for path in listed if "==" in texts[path]]
        complete = [path for path in pinning if _lists_everything(texts[path])]
        if complete:
            kept_back += found.added
        if not listed and not editor.pinned and found.upgraded:  # nothing was pinned anywhere
            own = {package.name for package in spec_of(self.start.candidate.trial).local}
            kept_back = [name for name in found.after if name != PYTHON and name not in own]
        target = [*complete, *pinning, *listed, self.start.home.folder.resolve() / CONSTRAINTS_FILE]
        unpinned = sorted(set(kept_back) - editor.pinned)
        texts[target[0]] = editor.with_lines_for(unpinned, texts.get(target[0], ""))

    def _hashes(self, found: Upgrade, package: str) -> list[str]:
        version = found.after[package]
        index = spec_of(self.start.candidate.trial).index
        release = (self.context.catalog.project(package, index) or {}).get(version)
        if release is None or not release.hashes:
            raise FixedinError(
                f"a requirements file has hashes, and the index gives none for {package} "
                f"{version}. Compile that file again with the new versions."
            )
        return list(release.hashes)

    def _diff(self, texts: Mapping[Path, str], found: Upgrade) -> str:
        lines = []
        for path, text in texts.items():
            old, new = (one.splitlines(keepends=True) for one in (self._text(path), text))
            name = self._name(path)
            source = f"a/{name}" if path in self.contents else "/dev/null"
            for line in unified_diff(old, new, source, f"b/{name}"):
                has_ending = line.endswith(("\n", "\r"))
                lines.append(line if has_ending else f"{line}\n\\ No newline at end of file\n")
        if self.start.lock_file:
            lines += lock_summary(self._name(self.start.lock_file.resolve()), found)
        return "".join(lines)

    def _name(self, path: Path) -> str:
        root = (self.start.home.root if self.start.home else Path.cwd()).resolve()
        return str(path.relative_to(root)) if path.is_relative_to(root) else shown(path)

    def _notes(self, editor: PinEditor, texts: Mapping[Path, str], found: Upgrade) -> Iterator[str]:
        if any(path not in self.contents for path in texts):
            yield f"{CONSTRAINTS_FILE} is a new file. Install with `-c {CONSTRAINTS_FILE}`."
        moved = [*found.upgraded, *found.added]
        if unpinned := [name for name in moved if name not in editor.pinned]:
            versions = some_of([f"{name} {found.after[name]}" for name in unpinned], 6)
            yield f"No file pins these, so a later install may take other releases: {versions}."
        if self.start.lock_file and moved:
            yield (
                f"{self.start.lock_file.name} is also for other Pythons and systems. "
                f"Only Python {names.minor_of(found.after[PYTHON])} on Linux was run."
            )

    def _write(self, texts: Mapping[Path, str], found: Upgrade) -> list[str]:
        new = {}
        for path, text in texts.items():
            new[path] = text.encode(exact_codec(self.contents.get(path, b"")))
        lock, home = self.start.lock_file, self.start.home
        if lock and home and (found.upgraded or found.added):
            new[lock.resolve()] = relocked(self.context, home, lock, new, found)
        replace_all(new, self.contents)
        return [shown(path) for path in new]


def _paths_of(start: StartingPoint) -> Iterator[Path]:
    yield from start.files
    yield from (path.with_suffix(".in") for path in start.files if path.suffix == ".txt")
    if start.home is None:
        return
    folders = [start.home.folder, start.home.root]
    yield from (folder / _PYTHON_FILE for folder in folders)
    for package in spec_of(start.candidate.trial).local:
        if package.source.editable is not None:
            folders.append(start.home.root / package.source.editable)
    yield from (folder / name for folder in folders for name in _DECLARATIONS)


def _is_a_requirements_file(path: Path) -> bool:
    return path.suffix not in _OTHER_SUFFIXES and path.name != "Pipfile"


def _lists_everything(text: str) -> bool:
    """Such a file is installed without its packages' dependencies, so it needs the new ones."""
    return has_hashes(text) or "# via" in text


def _with_python(text: str, found: Upgrade) -> str:
    old, new = found.before[PYTHON], found.after[PYTHON]

    def in_its_place(written: re.Match[str]) -> str:
        parts = len(Version(written[0]).release)
        return ".".join(new.split(".")[:parts])

    return text if old == new else re.sub(r"3\.\d+(?:\.\d+)?", in_its_place, text, count=1)
