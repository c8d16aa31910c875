"""Between a set that passes and a newer one that fails, a package whose move breaks it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from fixedin import names
from fixedin.commands.upgrade.checking import CheckedSet, Checker
from fixedin.commands.upgrade.criterion import tests_of
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.probing.suspects import Suspects

_TRIED_ALONE = 2  # of the packages that the failure names


def find_culprit(
    stack: Stack, checker: Checker, passing: VersionSet, failing: CheckedSet
) -> tuple[VersionSet, str, CheckedSet]:
    """Returns a newer set that passes too, the package, and the failure that its move brings.

    Each step that passes is kept, so a later search does not try those packages again.
    """
    alone = _named_by(failing, failing.candidate.moved_since(passing))[:_TRIED_ALONE]
    while True:
        moved = failing.candidate.moved_since(passing)
        movable = [name for name in moved if name in stack.movable(passing)]
        ordered = _likeliest_first(failing, movable or moved)
        step = next(_steps_between(stack, passing, failing.candidate, ordered, alone), None)
        if step is None:
            return passing, _declared_first(stack, ordered), failing
        checked = checker.check(step, tests_of(failing.breakage))
        if checked.breakage:
            failing = checked
        else:
            passing = step


def _declared_first(stack: Stack, inseparable: Sequence[str]) -> str:
    """Some packages pin each other, as pydantic and its core do. People know the declared one."""
    declared = set(map(names.name_of, stack.spec.requires))
    return next((name for name in inseparable if name in declared), inseparable[0])


def _steps_between(
    stack: Stack, low: VersionSet, high: VersionSet, packages: Sequence[str], alone: Sequence[str]
) -> Iterator[VersionSet]:
    """A package brings along what it requires, so moving some of them may move them all."""
    half = len(packages) // 2
    groups = [[name] for name in alone if name in packages]
    groups += [list(packages[:half]), list(packages[half:])]
    groups += [[name] for name in packages]
    ceilings = {name: high.versions[name] for name in stack.packages(high)}
    for group in groups if half else ():
        step = stack.moved(low, {name: high.versions[name] for name in group}, ceilings)
        if step and step.moved_since(low) and high.moved_since(step):
            yield step


def _likeliest_first(failing: CheckedSet, packages: Sequence[str]) -> list[str]:
    in_order = Suspects(failing.probe).in_order(packages)
    return list(dict.fromkeys([*_named_by(failing, packages), *in_order]))


def _named_by(failing: CheckedSet, packages: Sequence[str]) -> list[str]:
    """Those in the errors, in the traceback, or in the names of the tests."""
    suspects = Suspects(failing.probe)
    in_order = suspects.in_order(packages)
    errors = " ".join(symptom.error for symptom in failing.breakage)
    tests = " ".join(tests_of(failing.breakage)).replace("test_", " ")
    in_traceback = [name for name in in_order if suspects.is_in_traceback(name)]
    found = [*_among(errors, in_order), *in_traceback, *_among(tests, in_order)]
    return list(dict.fromkeys(found))


def _among(text: str, packages: Sequence[str]) -> list[str]:
    words = set(re.findall(r"\w+", text[:2000]))
    return [name for name in packages if any(names.may_install(name, word) for word in words)]
