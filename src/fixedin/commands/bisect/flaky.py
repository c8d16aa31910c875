"""Bisecting a failure that shows in only some runs, where no release has it every time."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.bisect.search import Search
from fixedin.outcomes import Verdict
from fixedin.probing.criteria import AnyRunFails
from fixedin.probing.symptoms import Sighting
from fixedin.results.bisection import Bisection


def past_flakiness(search: Search, found: Bisection) -> Bisection:
    """Searches again, with one failing run enough for the bug. Only a boundary is kept."""
    varying = [
        probe.version
        for probe in found.probes
        if probe.result.counts.keys() >= {Verdict.PASS, Verdict.BUG}
    ]
    if found.boundaries or found.comparison or search.prober.criterion.tests:
        return found
    varying = varying or _reported_and_varying(search, found)
    if not varying:
        return found
    lessons = replace(search.prober.lessons)  # the rate is for this search alone
    prober = replace(search.prober, criterion=AnyRunFails(), lessons=lessons)
    span = replace(search.span, hints=tuple(varying[:1]))
    again = prober.until_settled(replace(search, prober=prober, span=span).answer)
    if not again.boundaries or lessons.rate is None or lessons.rate.is_too_rare:
        return found
    return replace(again, counts_flaky=True, remarks=(*lessons.notes, *again.remarks))


def _reported_and_varying(search: Search, found: Bisection) -> list[str]:
    """A release that is said to be bad may have passed by luck."""
    if found.outcome != "not-reproduced":
        return []
    passing = found.versions_with(Verdict.PASS)
    versions = [version for version in search.span.reported if version in passing]
    if search.prober.lessons.saw_flaky:  # as the newest was tried with today's dependencies
        versions = versions or list(passing)[-1:]
    probes = search.prober.confirm(search.prober.probe(list(map(search.trial, versions))))
    pairs = zip(versions, probes, strict=True)
    return [version for version, probe in pairs if probe.sighting is Sighting.VARIES]
