"""Checking against the index the packages that were guessed from a script's imports."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.imports import by_owner
from fixedin.model import Case, Step
from fixedin.oracles.failures import missing_module
from fixedin.running.context import Catalog
from fixedin.text import shown


@dataclass
class Checked:
    projects: dict[str, str] = field(default_factory=dict)  # the guess: the project that has it
    missing: dict[str, str] = field(default_factory=dict)  # the guess: the module that none has

    def corrected(self, guesses: Iterable[str]) -> tuple[str, ...]:
        kept = (self.projects.get(guess, guess) for guess in guesses if guess not in self.missing)
        return tuple(sorted(set(kept)))


def check_imports(
    catalog: Catalog, modules: Iterable[str], named: Collection[str], index: str | None = None
) -> Checked:
    """`named` are packages that the user asks for, and so are trusted to have their modules."""
    checked = Checked()
    for module, taken in by_owner(modules).items():
        guess = names.package_for(module)
        own = next((name for name in named if names.may_install(name, module)), None)
        if own and names.library(own) == names.library(guess):
            continue
        if project := own or catalog.provider(module, taken, index):
            checked.projects[guess] = project
        else:
            checked.missing[guess] = module
    return checked


def with_checked_imports(
    catalog: Catalog, case: Case, named: Collection[str] = (), may_be_elsewhere: bool = False
) -> tuple[Case, list[tuple[Step, str]]]:
    """Returns the modules that no project has, too. An image may bring an index of its own."""
    missing = []
    guesses = list(case.assumed)

    def checked_step(step: Step) -> Step:
        checked = check_imports(catalog, step.imports, named, step.uv.index)
        for guess, module in list(checked.missing.items()):
            if may_be_elsewhere and catalog.project(guess, step.uv.index) is None:
                del checked.missing[guess]
            else:
                missing.append((step, module))
        guesses[:] = [replace(old, packages=checked.corrected(old.packages)) for old in guesses]
        requires, guessed = checked.corrected(step.requires), checked.corrected(step.guessed)
        return replace(step, requires=requires, guessed=guessed) if step.imports else step

    steps = tuple(map(checked_step, case.steps))
    rows = [replace(row, steps=tuple(map(checked_step, row.steps))) for row in case.workarounds]
    assumed = tuple(guess for guess in guesses if guess.packages)
    return replace(case, steps=steps, workarounds=tuple(rows), assumed=assumed), missing


def refuse_missing(missing: list[tuple[Step, str]]) -> None:
    for step, module in missing:
        near = names.suggest_package(names.canonical(module))
        raise BadInput(
            f"{shown(step.source)}: imports {module}, which is not beside it, and the index has no "
            f"package with what it uses.{near} Put {module.replace('.', '/')}.py there, or name "
            "the package with --with or in the script's header."
        )


def project_asked_for(catalog: Catalog, wanted: str, reason: str) -> str | None:
    """An error that names a module need not name its project."""
    module = missing_module(reason)
    is_a_guess = module is not None and names.package_for(module) == wanted
    return catalog.provider(module, (), None) if module and is_a_guess else wanted
