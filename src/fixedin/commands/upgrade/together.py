"""Packages that are each held alone, and may pass if they move together."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from fixedin.commands.upgrade.checking import Checker
from fixedin.commands.upgrade.criterion import Breakage
from fixedin.commands.upgrade.holds import Hold
from fixedin.commands.upgrade.stack import Stack, VersionSet


class _FailingRelease(NamedTuple):
    package: str
    version: str
    breakage: Breakage  # when it moves alone


def raise_together(
    stack: Stack, checker: Checker, base: VersionSet, holds: Sequence[Hold]
) -> VersionSet | None:
    """Returns a newer set that passes: with their newest releases, or with their next ones."""
    newest = [_release(hold, hold.last_bad) for hold in holds]
    nearest = [_release(hold, hold.first_bad) for hold in holds]
    for releases in (newest, nearest):
        if passing := _passing_group(stack, checker, base, releases):
            return passing
    return None


def _release(hold: Hold, version: str) -> _FailingRelease:
    return _FailingRelease(hold.package, version, hold.failures[version].breakage)


def _passing_group(
    stack: Stack, checker: Checker, base: VersionSet, releases: Sequence[_FailingRelease]
) -> VersionSet | None:
    """A release whose own failure still shows in a group is not cured by it, and is dropped."""
    waiting = [releases]
    while waiting:
        group = waiting.pop(0)
        if len(group) < 2:
            continue
        candidate = stack.moved(base, {one.package: one.version for one in group})
        checked = checker.check(candidate) if candidate else None
        if checked and not checked.breakage:
            return candidate
        if len(group) == 2:
            continue
        shown = checked.breakage if checked else frozenset()
        still_failing = [one for one in group if one.breakage & shown]
        if not still_failing:
            waiting += combinations(group, 2)
            continue
        waiting.append([one for one in group if one not in still_failing])
        # Where they fail in the same way, the failure may be a third one's.
        for one, other in combinations(still_failing, 2):
            if one.breakage & other.breakage & shown:
                waiting.append([one, other])
    return None
