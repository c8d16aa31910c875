"""Where an error names what is not installed: the `--with` that helps, having tried it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from fixedin import names
from fixedin.errors import BadInput, Unavailable
from fixedin.lab.placement import with_requirements
from fixedin.model import Trial
from fixedin.oracles.failures import missing_module, missing_requirement
from fixedin.oracles.lacks import last_log
from fixedin.oracles.tracebacks import final_errors
from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.probing.missing_programs import add_programs, lacking_packages
from fixedin.request.imported import project_asked_for
from fixedin.running.context import Context
from fixedin.running.runner import check_lab
from fixedin.text import one_line, shell_word

_MOST_ADDED = 4  # each can uncover the next


@dataclass(frozen=True)
class Tried:
    note: str
    helps: str | None = None  # the options, if they led to a verdict


def lacks(result: Result) -> str | None:
    """What its error asks for. A failure that matches a signature is the bug, and lacks nothing."""
    return next(iter([*_asked_for(result), *lacking_packages(result)]), None)


def _asked_for(result: Result) -> dict[str, str]:
    """Each requirement that an error asks for, with that error."""
    is_unexpected = result.verdict is Verdict.OTHER or (result.failures and result.verdict.failed)
    if not is_unexpected:
        return {}
    if result.tests and result.tests.failed:
        errors = [failure.error for failure in result.tests.failed]
    else:
        ended = final_errors(last_log(result))
        errors = [*(error.message for error in ended if error.frames), result.reason]
        errors += [error.message for error in ended if result.excuse is FailureKind.UNMET_NEED]
    asked: dict[str, str] = {}
    for error in errors:
        if wanted := missing_requirement(error, result.versions):
            asked.setdefault(wanted, error)
    return asked


@dataclass(frozen=True)
class Added:
    trial: Trial  # with them
    result: Result
    advised: tuple[str, ...]


def add_what_it_lacks(
    context: Context,
    trial: Trial,
    result: Result,
    moving: Collection[str] = (),
    allows: Callable[[Trial], bool] | None = None,
) -> Added:
    """Runs it again with each thing that an error asks for. `moving` packages get no pin.

    Raises LabError if the lab fails, which says nothing of whether the addition helps.
    """
    added: dict[str, str] = {}  # as advised: as tried
    extended = trial
    considered: set[str] = set()
    while len(added) < _MOST_ADDED:
        errors = _asked_for(result)
        asked = next((name for name in errors if name not in considered), None)
        if asked is None:
            break
        considered.add(asked)
        if _is_the_projects_own(trial, errors[asked]):
            continue
        wanted = project_asked_for(context.catalog, asked, errors[asked])
        if wanted is None:
            continue
        tried = _with_its_range(trial, wanted)
        advised = wanted if names.name_of(wanted) in moving else tried
        if advised in added:
            continue
        added[advised] = tried
        try:
            extended = with_requirements(trial, list(added.values()), "--with")
            if allows and not allows(extended):
                raise Unavailable(f"{wanted} is too large")
            (result,) = context.runs.run_all([extended])
            check_lab(extended, result)
        except (BadInput, Unavailable) as problem:
            result = Result(Verdict.UNAVAILABLE, str(problem).removeprefix("--with: "))
    return Added(extended, result, tuple(added))


def try_adding(
    context: Context, trial: Trial, result: Result, subject: str, moving: Collection[str] = ()
) -> Tried | None:
    """None if nothing is missing. The advice leaves out the pins of `moving` packages."""
    added = add_what_it_lacks(context, trial, result, moving)
    programs = add_programs(context, added.trial, added.result)
    advised = [f"--with {shell_word(text)}" for text in added.advised]
    advised += [f"--conda {package}" for package in programs.packages]
    if not advised:
        return None
    result = programs.result
    options = " ".join(advised)
    ending = result.verdict + (f": {one_line(result.reason, 200)}" if result.reason else "")
    start = f"{subject} needs what nothing installs"
    if result.verdict.decisive and not lacks(result):
        return Tried(f"{start}. Add {options}; with that it gave {ending}", options)
    return Tried(f"{start}, and {options} did not help. It gave {ending}")


def _is_the_projects_own(trial: Trial, error: str) -> bool:
    """An index's package of that name would be a stranger's."""
    return any(missing_module(error) in placed.step.own_modules for placed in trial.steps)


def _with_its_range(trial: Trial, wanted: str) -> str:
    """`--with` replaces a requirement, so an extra must repeat its package's pin."""
    for text in trial.steps[trial.focus].spec.requires:
        if names.name_of(text) == names.name_of(wanted):
            return wanted + str(names.parse(text).specifier)
    return wanted
