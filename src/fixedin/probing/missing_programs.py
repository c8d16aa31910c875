"""Where a run lacks a well-known program or library: the `--conda` that helps, having tried it."""

from __future__ import annotations

from dataclasses import dataclass

from fixedin.lab.placement import with_conda
from fixedin.model import Trial
from fixedin.oracles.conda_packages import conda_package_for
from fixedin.oracles.unmet import needs_of_test
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.running.runner import check_lab

_MOST_ROUNDS = 3  # each can uncover the next


@dataclass(frozen=True)
class AddedPrograms:
    trial: Trial  # with them
    result: Result
    packages: tuple[str, ...]


def lacking_packages(result: Result) -> list[str]:
    """A failure that matches a signature is the bug, and lacks nothing."""
    if not (result.verdict is Verdict.OTHER or (result.failures and result.verdict.failed)):
        return []
    needs = list(result.unmet or ())
    for failure in result.tests.failed if result.tests else ():
        needs += needs_of_test(failure)
    return sorted(set(filter(None, map(conda_package_for, needs))))


def add_programs(context: Context, trial: Trial, result: Result) -> AddedPrograms:
    """Runs it again with their packages. Raises LabError if the lab fails."""
    named = {spec.partition(" ")[0] for placed in trial.steps for spec in placed.spec.conda}
    added: list[str] = []
    for _ in range(_MOST_ROUNDS):
        more = [name for name in lacking_packages(result) if name not in (*named, *added)]
        if not more:
            break
        added += more
        trial = with_conda(trial, more)
        (result,) = context.runs.run_all([trial])
        check_lab(trial, result)
    return AddedPrograms(trial, result, tuple(added))
