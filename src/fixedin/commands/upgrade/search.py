"""The search for a set in which no package can move up and still pass. It only proposes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from fixedin.commands.upgrade.checking import Checker
from fixedin.commands.upgrade.culprit import find_culprit
from fixedin.commands.upgrade.holds import Hold, raise_alone
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.commands.upgrade.together import raise_together


@dataclass
class UpgradeSearch:
    stack: Stack
    checker: Checker
    best: VersionSet  # it has passed with the whole command, and only ever gets newer
    on_progress: Callable[[VersionSet], None]
    holds: dict[str, Hold] = field(default_factory=dict)
    waiting: dict[str, list[str]] = field(default_factory=dict)  # the held packages that each needs

    def run(self) -> None:
        while True:
            self._lift_the_rest()
            before = self.best
            for hold in list(self.holds.values()):
                self._take(raise_alone(self.stack, self.checker, self.best, hold))
                if not hold.failures:
                    del self.holds[hold.package]
            if self.best != before or self._follow_the_held():
                continue
            holds = list(self.holds.values())
            together = raise_together(self.stack, self.checker, self.best, holds)
            if together is None:
                return
            self._take(together)

    def _take(self, passing: VersionSet) -> None:
        if passing != self.best:
            self.best = passing
            self.on_progress(passing)

    def _lift_the_rest(self) -> None:
        """Tries the newest of all that is not held, and holds one more package while that fails."""
        while True:
            newest = self.stack.newest(self.best, self.holds)
            if newest is None or not newest.moved_since(self.best):
                return
            checked = self.checker.check(newest)
            if not checked.breakage:
                self._take(newest)
                continue
            passing, package, failing = find_culprit(self.stack, self.checker, self.best, checked)
            self._take(passing)
            self.holds[package] = Hold.of(package, failing)
            self.stack.prober.context.monitor.found(f"a newer {package} breaks it")

    def _follow_the_held(self) -> bool:
        """Looks at the packages whose later releases need a held one. Says if anything changed.

        Their later releases may be just what the held one needs, as Flask's were for Werkzeug 3.
        """
        self.waiting = {}
        for package in self.stack.movable(self.best):
            if package in self.holds:
                continue
            step = self.stack.above(self.best, package, self.best.versions[package])
            if step is None:
                continue
            needed = [name for name in step.moved_since(self.best) if name in self.holds]
            others = [name for name in self.holds if name not in needed]
            lifted = self.stack.newest(self.best, others)
            if lifted is None or package not in lifted.moved_since(self.best):
                lifted = step
            holds = [self.holds[name] for name in needed]
            checked = self.checker.check(lifted, holds[0].tests if holds else ())
            if not checked.breakage:
                self._take(lifted)
                return True
            if not any(hold.seen & checked.breakage for hold in holds):
                self.holds[package] = Hold.of(package, checked)
                return True
            self.waiting[package] = needed
        return False
