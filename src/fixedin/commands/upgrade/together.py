"""Packages that are each held alone, and may pass if they move together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations

from fixedin.commands.upgrade.checking import Checker
from fixedin.commands.upgrade.holds import Hold
from fixedin.commands.upgrade.stack import Candidate, Stack

Group = tuple[Hold, ...]


def raise_together(
    stack: Stack, checker: Checker, base: Candidate, holds: Sequence[Hold]
) -> Candidate | None:
    """Returns a newer set that passes: with their newest releases, or with their next ones."""

    def newest(group: Group) -> Candidate | None:
        return stack.moved(base, {hold.package: hold.last_bad for hold in group})

    def nearest(group: Group) -> Candidate | None:
        return stack.moved(base, {hold.package: hold.first_bad for hold in group})

    everyone = tuple(holds)
    return _passing_group(checker, everyone, newest) or _passing_group(checker, everyone, nearest)


def _passing_group(
    checker: Checker, everyone: Group, move: Callable[[Group], Candidate | None]
) -> Candidate | None:
    """A package whose own failure still shows in a group is not cured by it, and is dropped."""
    waiting = [everyone]
    while waiting:
        group = waiting.pop(0)
        if len(group) < 2:
            continue
        candidate = move(group)
        checked = checker.check(candidate) if candidate else None
        if checked and not checked.breakage:
            return candidate
        if len(group) == 2:
            continue
        shown = checked.breakage if checked else frozenset()
        still_failing = [hold for hold in group if hold.seen & shown]
        if not still_failing:
            waiting += combinations(group, 2)
            continue
        waiting.append(tuple(hold for hold in group if not hold.seen & shown))
        # Where they fail in the same way, the failure may be a third one's.
        for one, other in combinations(still_failing, 2):
            if one.seen & other.seen & shown:
                waiting.append((one, other))
    return None
