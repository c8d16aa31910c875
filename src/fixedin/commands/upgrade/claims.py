"""From what the search proposes to held packages that are confirmed."""

from __future__ import annotations

from dataclasses import replace

from packaging.version import Version

from fixedin.commands.upgrade.caps import cap_of, capped
from fixedin.commands.upgrade.criterion import tests_of
from fixedin.commands.upgrade.holds import Hold
from fixedin.commands.upgrade.search import UpgradeSearch
from fixedin.probing.brackets import Bracket
from fixedin.probing.causes import Cause
from fixedin.probing.deprecations import warning_of
from fixedin.probing.prober import Probe
from fixedin.results.boundary import Boundary
from fixedin.results.upgrade import Capped, Held
from fixedin.text import listed, one_line, some_of


def what_stays_behind(search: UpgradeSearch, passing: Probe) -> tuple[list[Held], list[Capped]]:
    """Has an entry for each package that may move, and is below its newest release."""
    stack, best = search.stack, search.best
    held, caps = [], []
    for package in stack.movable(best):
        hold = search.holds.get(package)
        needed = _needs_of(search, hold) if hold else search.waiting.get(package)
        if needed:
            reason = f"its later releases need a newer {' and '.join(needed)}, which is held"
            caps.append(capped(stack, best, package, needed[0], reason))
        elif hold is None:
            caps += filter(None, [cap_of(stack, best, package)])
        elif isinstance(found := _confirmed(search, hold, passing), Held):
            held.append(found)
        else:
            caps.append(found)
    return held, caps


def _needs_of(search: UpgradeSearch, hold: Hold) -> list[str]:
    """Lists the held packages that it brings along, if the failure is theirs."""
    failing = hold.failures[hold.first_bad]
    needed = []
    for name in failing.candidate.moved_since(search.best):
        other = search.holds.get(name)
        if other is None or other is hold or not failing.breakage <= other.seen:
            continue
        alone = other.failures[other.first_bad].candidate
        if hold.package not in alone.moved_since(search.best):
            needed.append(name)
    return needed


def _confirmed(search: UpgradeSearch, hold: Hold, passing: Probe) -> Held | Capped:
    stack, checker, best = search.stack, search.checker, search.best
    package, first_bad = hold.package, hold.first_bad
    version = best.versions[package]
    failing = checker.check(hold.failures[first_bad].candidate)
    if not failing.breakage:  # its tests failed only without the others
        checker.prober.lessons.stop_selecting(stack.prober.context.monitor)
    error = checker.criterion.error_in(failing.probe.result)
    if checker.criterion.is_the_containers(failing.probe.result):
        reason = f"{first_bad} could not be checked here: {one_line(error, 300)}"
        return capped(stack, best, package, "container", reason)
    contrast = checker.contrast(failing, best)
    later = stack.later_releases(package, version)
    untested = [one.version for one in later if Version(one.version) < Version(first_bad)]
    evidence = []
    if contrast is None:
        evidence.append(f"{first_bad} did not fail every time.")
    if untested:
        evidence.append(f"{listed(untested)} cannot be installed in this set.")
    if others := [name for name in failing.candidate.moved_since(best) if name != package]:
        moves = some_of([f"{name} {failing.candidate.versions[name]}" for name in others])
        evidence.append(f"{first_bad} brings {moves} along, which may be the cause.")
    boundary = Boundary(
        change="regressed",
        package=package,
        before=version,
        after=first_bad,
        untested=tuple(untested),
        tests=tuple(tests_of(failing.breakage)),
        error=error,
        evidence=tuple(evidence),
    )
    bracket = Bracket(package, {first_bad: failing.probe, version: passing}, first_bad, version)
    warning = warning_of(checker.prober, Cause(boundary, bracket))
    newest = later[-1].version if later else hold.last_bad
    return Held(replace(boundary, warning=warning), newest, hold.not_run)
