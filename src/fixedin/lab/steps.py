"""A step's line in a case file, turned into the script, its needs, and the files it may see."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.assets import file_asset, is_inside, text_asset, tidy
from fixedin.lab.conda_specs import checked_specs
from fixedin.lab.imports import third_party
from fixedin.lab.model_options import read_model_line
from fixedin.lab.model_steps import model_steps, refuse_what_is_no_model
from fixedin.lab.notebooks.reading import SUFFIX, Notebook
from fixedin.lab.pytest_files import Tests
from fixedin.lab.reach import FileCollector
from fixedin.lab.script import read_script
from fixedin.lab.surroundings import Surroundings
from fixedin.lab.tables import Table, inner_path
from fixedin.lab.uv_table import read_uv_table
from fixedin.model import Asset, GuessedPackages, Step
from fixedin.text import read_bytes, shown, suggestion

STEP_KEYS = ("gpu", "hold", "conda")
_OTHER_ASYNC_PLUGINS = {"pytest-trio", "pytest-tornasync", "pytest-aiohttp", "pytest-twisted"}


@dataclass(frozen=True)
class StepLine:
    script: str
    args: tuple[str, ...] = ()
    says_pytest: bool = False


def split_step(line: str, where: str) -> StepLine:
    try:
        first, *words = shlex.split(line)
    except ValueError:
        raise BadInput(
            f"{where}: '{line}' is not a script with arguments. Write e.g. \"load.py --fast\"."
        ) from None
    if first in ("python", "python3") and words:
        first, *words = words[1:] if words[:2] == ["-m", "pytest"] else words
    if first != "pytest" or not words:
        return StepLine(inner_path(first, where), tuple(words))
    script = next((word for word in words if word.endswith(".py")), None)
    if script is None:
        raise BadInput(f"{where}: '{line}' names no file. Write e.g. \"pytest test_x.py -k name\".")
    words.remove(script)
    return StepLine(inner_path(script, where), tuple(words), says_pytest=True)


class CaseFolder:
    """Makes the steps of one case. Each sees the `shared` files, and what it imports or names."""

    def __init__(
        self,
        around: Surroundings,
        shared: Iterable[Path],
        given: tuple[Asset, ...],
        wanted: Collection[str],
    ) -> None:
        """`wanted` are the packages that the command line names."""
        self.assumed: list[GuessedPackages] = []
        self._around = around
        self._shared = {path: path for path in shared}
        self._given = {asset.name: asset for asset in given}
        self._wanted = set(map(names.library, wanted))
        self._read = cache(read_script)
        self._asset = cache(lambda path: file_asset(path, ""))

    def has(self, script: str) -> bool:
        return (self._around.home / script).exists()

    def of_a_model(self, line: StepLine, where: str) -> tuple[Step, ...]:
        """The model is in the folder, or else an earlier step writes it."""
        given, requires = read_model_line(line.args, where)
        home = self._around.home
        files = {str(path.relative_to(home)): path for path in self._shared}
        for name in filter(None, [line.script, given.input, given.expected]):
            if self.has(name):
                files[name] = self._checked_path(name, where, is_script=False)
        if line.script in files:
            refuse_what_is_no_model(files[line.script])
        return model_steps(line.script, home / line.script, self._assets(files), given, requires)

    def step(self, line: StepLine, where: str) -> Step:
        path = self._checked_path(line.script, where)
        script = self._read(path)
        header = script.header or Table({}, path)
        listed = _listed_dependencies(header)
        by_pytest = line.says_pytest or script.tests.by_pytest
        named = listed or (script.notebook.requires if script.notebook else ())
        installed = self._wanted | set(map(names.library_of, named))
        reach = FileCollector(self._around, self._read, installed)
        reach.follow(path, line.args, by_pytest)
        _refuse_shadows(reach, installed, path, is_listed=listed is not None)
        notebook = script.notebook
        requires = self._guessed(line.script, reach, notebook) if listed is None else listed
        guessed = [text for text in requires if text not in named]
        args = line.args
        if by_pytest:
            requires, args = _for_pytest(requires, args, script.tests)
        uv, uv_notes = read_uv_table(header.table("tool").table("uv"))
        notes = [*reach.notes, *uv_notes]
        if listed is None:
            notes += _optional_notes(line.script, reach, requires)
        if script.tests.never_run and not by_pytest:
            notes.append(
                f"{line.script} ran as a plain script, and never calls "
                f"{', '.join(script.tests.never_run)}. To run its tests, put "
                f'steps = ["pytest {line.script}"] in its case.'
            )
        beside = self._shared | reach.beside
        root = Path(os.path.commonpath([self._around.home, *(seen.parent for seen in beside)]))
        files = {str(seen.relative_to(root)): source for seen, source in beside.items()}
        own = header.table("tool").table("fixedin")
        step = Step(
            script=str(path.relative_to(root)),
            args=args,
            requires=tuple(sorted(set(requires))),
            python=_python_range(header),
            gpu=bool(own.get("gpu", bool)),
            pytest=by_pytest,
            files=self._assets(files),
            seeds=self._assets(reach.seeds),
            source=path,
            folders=_empty_folders(reach),
            hold=own.get("hold", bool),
            uv=uv,
            conda=checked_specs(own.strings("conda") or [], own.where("conda")),
            notes=tuple(dict.fromkeys(notes)),
            guessed=tuple(guessed),
            imports=_behind(guessed, reach.required | script.imports.used),
        )
        return _as_script(step, notebook) if notebook else step

    def _checked_path(self, name: str, where: str, is_script: bool = True) -> Path:
        home = self._around.home
        path = tidy(home / name)
        if not path.is_file():
            near = suggestion(name, (other.name for other in home.glob("*.py")))
            raise BadInput(f"{where}: there is no '{name}' in {shown(home)}.{near}")
        if not is_inside(path, home):
            raise BadInput(f"{where}: '{name}' links out of its folder. Copy the file in.")
        if is_script and path.suffix != SUFFIX and not read_bytes(path).strip():
            raise BadInput(f"{shown(path)}: is empty, and so would pass. Write the step.")
        return path

    def _guessed(self, name: str, reach: FileCollector, notebook: Notebook | None) -> list[str]:
        installed = notebook.requires if notebook else ()
        written = notebook.writes if notebook else frozenset()
        modules = []
        for module in reach.required:
            top = module.partition(".")[0]
            is_provided = any(names.may_install(names.name_of(text), top) for text in installed)
            if not is_provided and top not in written:
                modules.append(module)
        requires = third_party(modules)
        for package in third_party(reach.optional):
            if names.library(package) in self._wanted and package not in requires:
                requires.append(package)
        guess = GuessedPackages(name, tuple(requires), installs_some=bool(installed))
        if requires and guess not in self.assumed:
            self.assumed.append(guess)
        named = set(map(names.library_of, installed))
        return [*installed, *(name for name in requires if names.library(name) not in named)]

    def _assets(self, sources: dict[str, Path]) -> tuple[Asset, ...]:
        assets = {name: replace(self._asset(path), name=name) for name, path in sources.items()}
        assets |= self._given
        return tuple(assets[name] for name in sorted(assets))


def _behind(guessed: list[str], modules: set[str]) -> tuple[str, ...]:
    return tuple(
        module for module in sorted(modules) if not set(guessed).isdisjoint(third_party([module]))
    )


def _as_script(step: Step, notebook: Notebook) -> Step:
    """The step runs the notebook's code. Its saved outputs are no part of the question."""
    script = text_asset(f"{step.script}.py", notebook.text, step.source)
    files = tuple(script if asset.name == step.script else asset for asset in step.files)
    notes = (*step.notes, *notebook.notes)
    return replace(
        step,
        files=files,
        cells=notebook.cells,
        saved_error=notebook.error,
        addresses=notebook.addresses,
        notes=notes,
        notebook_notes=notebook.notes,
    )


def _listed_dependencies(header: Table) -> list[str] | None:
    if "dependencies" not in header.values:
        return None
    requires = header.requirements("dependencies")
    names.one_build_each(requires, header.where("dependencies"))
    return requires


def _refuse_shadows(
    reach: FileCollector, installed: set[str], script: Path, is_listed: bool
) -> None:
    """Python would import the local file in every release, so each would give one verdict."""
    for module, path in reach.local.items():
        shadowed = [package for package in sorted(installed) if names.may_install(package, module)]
        if path == script and not is_listed and not names.is_standard(module):
            shadowed.append(names.package_of_module(module))  # it imports its own name
        if shadowed:
            advice = "Rename the script." if path == script else "Move the script, or rename that."
            raise BadInput(
                f"{shown(path)}: shadows the package {shadowed[0]}, so `import {module}` in "
                f"{script.name} would never load the installed release. {advice}"
            )


def _optional_notes(script: str, reach: FileCollector, requires: list[str]) -> list[str]:
    return [
        f"{script} imports {package} only if it is there, so it was not installed. "
        f"To install it, add --with {package}."
        for package in third_party(reach.optional)
        if package not in requires
    ]


def _for_pytest(
    requires: list[str], args: tuple[str, ...], tests: Tests
) -> tuple[list[str], tuple[str, ...]]:
    """Adds pytest, and the plugin without which it would run no coroutine."""
    named = set(map(names.name_of, requires))
    added = {"pytest"}
    if tests.async_plugin and not named & _OTHER_ASYNC_PLUGINS:
        added.add(tests.async_plugin)
        if tests.unmarked_async:
            args = (*args, "-o", "asyncio_mode=auto")
    return [*requires, *(added - named)], args


def _empty_folders(reach: FileCollector) -> tuple[str, ...]:
    filled = {str(parent) for name in reach.seeds for parent in Path(name).parents}
    return tuple(sorted(reach.folders - filled))


def _python_range(header: Table) -> str | None:
    text = header.get("requires-python", str)
    if text is None:
        return None
    where = header.where("requires-python")
    if text.strip().removeprefix("==").strip().replace(".", "").isdigit():
        return names.python_specifier(text, where)  # "==3.8" means that minor, and not 3.8.0
    return names.specifier(text, where)
