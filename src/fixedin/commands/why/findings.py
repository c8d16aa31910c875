"""From the trails that were followed to the breaks, the fixes and the remedies of an answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixedin.commands.why.trails import Link, Trail, follow
from fixedin.probing.bounds import Bounds
from fixedin.probing.causes import find_causes
from fixedin.probing.learning import Bug, learn_next
from fixedin.probing.mover import Mover
from fixedin.probing.remedies import Refusal, find_remedy
from fixedin.results.boundary import Boundary
from fixedin.results.remedy import Remedy


@dataclass(frozen=True)
class Findings:
    bug: Bug
    later: Trail
    earlier: Trail | None = None  # None until it has been followed
    separate: Sequence[Trail] = ()  # forward from one break, with the others pinned

    @property
    def trails(self) -> list[Trail]:
        """Those that cure something. The upgrades come first."""
        every = [self.later, *self.separate, self.earlier]
        return [trail for trail in every if trail and trail.is_cured]

    @property
    def breaks(self) -> list[Link]:
        """In the order in which the command meets them."""
        return _distinct([link for link in self._links(self.trails[::-1]) if not link.goes_up])

    @property
    def fixes(self) -> list[Link]:
        """Where a script needs several releases of one package, the one with which it passes."""
        fixes: list[Link] = []
        for link in _distinct([link for link in self._links(self.trails) if link.goes_up]):
            is_next = fixes and fixes[-1].cause.bracket.package == link.cause.bracket.package
            if is_next and not link.cause.boundary.tests and not self._breaks_with(link):
                link = replace(link, failures=link.failures | fixes.pop().failures)
            fixes.append(link)
        return fixes

    @property
    def first_fix(self) -> Link | None:
        """That of the first break, if there is one."""
        if self.breaks:
            return self.fix_of(self.breaks[0])
        return next(iter(self.fixes), None)

    @property
    def is_fixed(self) -> bool:
        return self.first_fix is not None and all(map(self.fix_of, self.breaks))

    @property
    def tests(self) -> list[str]:
        """Those that any move cures, and so a remedy must."""
        links = self._links(self.trails)
        return sorted({test for link in links for test in link.shown.boundary.tests})

    def fix_of(self, broke: Link) -> Link | None:
        """Two breaks at one place are told apart by their packages."""
        fixes = [fix for fix in self.fixes if fix.failures & broke.failures]
        package = broke.cause.bracket.package
        own = [fix for fix in fixes if fix.cause.bracket.package == package]
        is_alone = len(self._breaks_with(broke)) == 1
        return next(iter(own or (fixes if is_alone else ())), None)

    def _breaks_with(self, other: Link) -> list[Link]:
        return [link for link in self.breaks if link.failures & other.failures]

    def _links(self, trails: Sequence[Trail]) -> list[Link]:
        return [link for trail in trails for link in trail.links if link.is_the_users]


def with_separate_fixes(findings: Findings) -> Findings:
    """One break can hide the fix of another, so each is followed with the others pinned."""
    bug, breaks = findings.bug, findings.breaks
    for broke in breaks if len(breaks) > 1 else ():
        package = broke.cause.bracket.package
        others = [link for link in breaks if link.cause.bracket.package != package]
        if findings.fix_of(broke) or not others:
            continue
        moves = {link.cause.bracket.package: link.cause.bracket.passing for link in others}
        (pinned,) = Mover(bug.prober, bug.probe).run([moves])
        hopeless = findings.earlier.hopeless if findings.earlier else frozenset()
        if alone := learn_next(bug, pinned, hopeless):
            trail = follow(alone, goes_up=True, hopeless=hopeless, earlier=others)
            findings = replace(findings, separate=[*findings.separate, trail])
    return findings


def remedies(findings: Findings, bounds: Bounds) -> tuple[list[Remedy], list[Refusal]]:
    """At most one that upgrades, and one that only pins."""
    found: dict[bool, Remedy] = {}
    refusals = []
    for trail in findings.trails:
        is_upgrade = trail is not findings.earlier
        if is_upgrade not in found:
            tried = find_remedy(findings.bug, trail.proposal(findings.tests), bounds)
            if isinstance(tried, Refusal):
                refusals.append(tried)
            elif tried not in found.values():
                found[is_upgrade] = tried
    return list(found.values()), refusals


def change_of_failure(bug: Bug, trail: Trail, goes_up: bool) -> Boundary | None:
    """Where nothing passes in that direction: the release at which another failure takes over."""
    causes = [link.cause for link in trail.links[:1] if link.goes_up is goes_up]
    if not causes and trail.first.otherwise:
        mover = Mover(bug.prober, bug.probe).tolerating()
        causes = find_causes(mover, trail.first.otherwise, goes_up)
    if not causes:
        return None
    _, other = causes[0].bracket.sides
    return replace(causes[0].boundary, error=bug.prober.criterion.error_in(other.result))


def _distinct(links: Sequence[Link]) -> list[Link]:
    by_release: dict[tuple[str, str], Link] = {}
    for link in links:
        boundary = link.shown.boundary
        by_release.setdefault((boundary.package, boundary.after), link)
    return list(by_release.values())
