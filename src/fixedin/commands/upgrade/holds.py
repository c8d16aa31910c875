"""A package that is held, and the search for its highest release that passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.version import Version

from fixedin import names
from fixedin.commands.upgrade.checking import CheckedSet, Checker
from fixedin.commands.upgrade.criterion import Breakage, tests_of
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.probing.axes.pythons import PYTHON
from fixedin.search.highest import NONE_PASSES, next_highest


@dataclass
class Hold:
    package: str
    tests: list[str]  # that run first
    failures: dict[str, CheckedSet] = field(default_factory=dict)  # by release, above the held one
    not_run: list[str] = field(default_factory=list)
    beside: VersionSet | None = None  # the set in which those were last found to hold

    @classmethod
    def of(cls, package: str, failing: CheckedSet) -> Hold:
        return cls(package, tests_of(failing.breakage))

    @property
    def seen(self) -> Breakage:
        """All the ways in which its later releases fail."""
        return frozenset(one for checked in self.failures.values() for one in checked.breakage)

    @property
    def first_bad(self) -> str:
        return min(self.failures, key=Version)

    @property
    def last_bad(self) -> str:
        return max(self.failures, key=Version)


def raise_alone(stack: Stack, checker: Checker, base: VersionSet, hold: Hold) -> VersionSet:
    """Returns the set with the package at its highest release that passes, and updates `hold`."""
    if hold.beside == base or (hold.failures and _still_holds(stack, checker, base, hold)):
        hold.beside = base
        return base
    releases = releases_above(stack, base, hold.package)
    best, passing = base, NONE_PASSES
    failures: dict[int, CheckedSet] = {}
    skipped: set[int] = set()
    while True:
        breakages = {number: checked.breakage for number, checked in failures.items()}
        number = next_highest(len(releases), passing, breakages, skipped)
        if number is None:
            break
        checked = _check_release(stack, checker, base, hold, releases[number])
        if checked is None:
            skipped.add(number)
        elif checked.breakage:
            failures[number] = checked
        else:
            best, passing = checked.candidate, number
    above = range(passing + 1, len(releases))
    hold.failures = {releases[number]: failures[number] for number in above if number in failures}
    hold.not_run = [releases[number] for number in above if number not in {*failures, *skipped}]
    # What it brought along may change how its later releases fail.
    hold.beside = None if set(best.moved_since(base)) - {hold.package} else best
    return best


def releases_above(stack: Stack, base: VersionSet, package: str) -> list[str]:
    """Lists the later releases, up to the highest that can be installed in this set."""
    version, python = base.versions.get(package), base.versions[PYTHON]
    if version is None:
        return []
    top = version
    while higher := stack.above(base, package, top):  # a resolver may spare other packages first
        top = higher.versions[package]
    if top == version:
        return []
    ranges = stack.ranges_on(package, python)
    releases = []
    for release in stack.later_releases(package, version):
        is_allowed = not names.unmet(ranges, {package: release.version})
        is_below = Version(release.version) < names.public(top)
        if is_below and is_allowed and release.can_be_installed(python):
            releases.append(release.version)
    return [*releases, top]


def _still_holds(stack: Stack, checker: Checker, base: VersionSet, hold: Hold) -> bool:
    """Other packages have moved. If both ends fail as before, those between are taken to."""
    releases = releases_above(stack, base, hold.package)
    known = {*hold.failures, *hold.not_run}
    if not releases or releases[-1] != hold.last_bad:
        return False
    for release in dict.fromkeys([hold.last_bad, hold.first_bad]):
        checked = _check_release(stack, checker, base, hold, release)
        if checked is None or checked.breakage != hold.failures[release].breakage:
            return False
        hold.failures[release] = checked
    new = (release for release in releases if release not in known)
    return not any(stack.moved(base, {hold.package: release}) for release in new)


def _check_release(
    stack: Stack, checker: Checker, base: VersionSet, hold: Hold, release: str
) -> CheckedSet | None:
    """Returns None if the release cannot be installed in this set."""
    checked = None
    for candidate in _with_release(stack, base, hold.package, release):
        checked = checker.check(candidate, hold.tests)
        if not checked.breakage:
            break
    return checked


def _with_release(
    stack: Stack, base: VersionSet, package: str, release: str
) -> Iterator[VersionSet]:
    """What the release must bring along is first the newest that fits, and then the oldest."""
    found = stack.moved(base, {package: release})
    if found is None or found.versions.get(package) is None:
        return
    yield found
    least = found
    ceilings: dict[str, str] = {}
    for other in found.moved_since(base):
        if other == package:
            continue
        versions = [one.version for one in stack.later_releases(other, base.versions[other])]
        low, high = 0, len(versions)
        while low < high:
            middle = (low + high) // 2
            lower = stack.moved(base, {package: release}, ceilings | {other: versions[middle]})
            if lower is None:
                low = middle + 1
            else:
                least, high = lower, middle
        if other in least.versions:
            ceilings[other] = least.versions[other]
    if least != found:
        yield least
