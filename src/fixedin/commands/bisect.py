"""Bisect: from a case to the release that broke it, the release that fixed it, and the pin."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from packaging.specifiers import SpecifierSet

from fixedin import names
from fixedin.commands.bisect_range import PYTHON, Range, bisect_range
from fixedin.commands.comparing import flipping, run_or_fail, side_of
from fixedin.commands.request import Request, check_repeat
from fixedin.errors import BadInput, LabError
from fixedin.lab.placement import as_reported
from fixedin.outcomes import Result, Verdict
from fixedin.outside import host
from fixedin.reports.bisect_answer import bisect_markdown
from fixedin.reports.publish import publish
from fixedin.results.bisection import Bisection, Boundary, Probe, pin_for
from fixedin.results.bisection_json import bisection_json
from fixedin.results.changes import with_bisection
from fixedin.results.folder import bisection_name, json_lines, output_folder
from fixedin.running.context import Context
from fixedin.search import ordered
from fixedin.search.control import Finding, control
from fixedin.search.mixes import differences
from fixedin.storage.cache import write_whole
from fixedin.text import shown

_CONTROL_SAYS: dict[Finding, str] = {
    "alone": "nothing else differs between the two",
    "follows": "it follows {package}: {later} does the same with the companions of {earlier}",
    "needed": "it follows {package}: {earlier} is unchanged by the companions of {later}",
    "companions": "it follows {cause}",
    "entangled": "inconclusive: {cause} changed together and cannot be installed apart",
}


@dataclass(frozen=True)
class BisectOptions:
    package: str
    range: str | None = None
    bad: str | None = None
    every_release: bool = False
    repeat: int = 1


def bisect(
    context: Context, request: Request, wanted: BisectOptions, out: Path | None
) -> Bisection:
    """With no `out`, the answer for one of the lab's own cases is kept in its results."""
    output_folder(out)
    found = _search(context, request, wanted)
    if out is not None:
        write_whole(out / bisection_name(found, "json"), json_lines(bisection_json(found)))
        write_whole(out / bisection_name(found, "md"), bisect_markdown(found).encode())
        context.monitor.note(f"wrote {shown(out / bisection_name(found, 'md'))}")
    elif (
        found.outcome != "not-reproduced"
        and context.lab.owns(request.case)
        and found.digest == as_reported(context.lab.case(request.case.name)).digest
    ):
        publish(context.lab.results, lambda stored: with_bisection(stored, found))
    return found


def _search(context: Context, request: Request, wanted: BisectOptions) -> Bisection:
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    span = bisect_range(context, request, wanted.package, wanted.range, wanted.bad)
    run = _Run(context, request, span, check_repeat(wanted.repeat))
    run.search(wanted.every_release)
    if wanted.bad and (verdict := run.verdicts.get(span.hints[0])) not in (Verdict.BUG, None):
        context.monitor.note(f"--bad {wanted.bad} does not show the bug here: it gives {verdict}")
    boundaries = tuple(run.boundary(a, b) for a, b in ordered.boundaries(run.verdicts))
    pin = pin_for(span.package, boundaries)
    trial = request.trial
    held = {
        text
        for placed in span.trial(trial, 0).steps
        if placed.moved
        for text in placed.spec.requires
    }
    bugs = [number for number, verdict in run.verdicts.items() if verdict is Verdict.BUG]
    return Bisection(
        case=request.case.name,
        package=span.package,
        outcome=run.outcome,
        pin=pin,
        boundaries=boundaries,
        probes=tuple(Probe(span.releases[n].version, run.results[n]) for n in sorted(run.results)),
        releases=span.releases,
        title=request.case.title,
        issue=request.case.issue,
        digest=trial.digest,
        signature=trial.signature,
        held=tuple(sorted(t for t in held if names.pin_of(t) and names.name_of(t) != span.package)),
        platform=host.description(trial.needs_gpu),
        pythons_without_fix=run.pythons_without(pin) if run.outcome == "fixed" else (),
        workarounds=run.workarounds(bugs) if bugs else {},
        changelog=run.changelog(),
    )


class _Run:
    def __init__(self, context: Context, request: Request, span: Range, repeat: int) -> None:
        self._context = context
        self._request = request
        self._span = span
        self._repeat = repeat
        self.results: dict[int, Result] = {}

    @property
    def verdicts(self) -> dict[int, Verdict]:
        return {number: result.verdict for number, result in sorted(self.results.items())}

    @property
    def outcome(self) -> Literal["fixed", "not-fixed", "not-reproduced"]:
        decided = [verdict for verdict in self.verdicts.values() if verdict.decisive]
        if Verdict.BUG not in decided:
            return "not-reproduced"
        return "fixed" if decided[-1] is Verdict.PASS else "not-fixed"

    def search(self, every_release: bool) -> None:
        """Until each boundary's sides have been run twice. A flaky side reopens the search."""
        size = len(self._span.releases)
        confirmed: set[int] = set()
        if every_release:
            self._probe(range(size), self._repeat)
        while True:
            if probes := ordered.next_probes(
                size, self.verdicts, self._span.hints, self._context.runs.jobs
            ):
                self._probe(probes, self._repeat)
            elif (
                sides := {n for pair in ordered.boundaries(self.verdicts) for n in pair} - confirmed
            ):
                self._probe(sorted(sides), self._repeat + 1)
                confirmed |= sides
            else:
                return

    def boundary(self, before: int, after: int) -> Boundary:
        releases = self._span.releases
        backport = (releases[after].date or "9") < (releases[before].date or "")
        earlier, later = (after, before) if backport else (before, after)
        first, second = (
            side_of(self._context, self._span.trial(self._request.trial, n))
            for n in (earlier, later)
        )
        differing = differences(first, second)
        flips = flipping(self._context, first, second, self.results[later].verdict, self._repeat)
        finding, libraries = control(names.library(self._span.package), list(differing), flips)
        changes = {
            each.package: (each.second, each.first) if backport else (each.first, each.second)
            for each in differing.values()
        }
        cause = tuple(differing[library].package for library in libraries)
        return Boundary(
            change="fixed" if self.results[after].verdict is Verdict.PASS else "regressed",
            before=releases[before].version,
            after=releases[after].version,
            untested=tuple(each.version for each in releases[before + 1 : after]),
            cause=cause,
            control=_CONTROL_SAYS[finding].format(
                package=self._span.package,
                earlier=releases[earlier].version,
                later=releases[later].version,
                cause=" and ".join("{} ({} -> {})".format(name, *changes[name]) for name in cause),
            ),
            differences=changes,
            backport=backport,
            finding=finding,
        )

    def workarounds(self, bugs: list[int]) -> dict[str, dict[str, str]]:
        """Each workaround's verdict on the first and the last release that has the bug."""
        rows = [
            row for row in self._request.case.workarounds if row.remedy and not self._request.row
        ]
        library = names.library(self._span.package)
        places = []
        for row in rows:
            trial = replace(self._request, row=row).trial
            named = {names.library_of(t) for each in trial.steps for t in each.spec.requires}
            if library in named | {PYTHON}:
                places += [(row.name, trial, n) for n in sorted({min(bugs), max(bugs)})]
        trials = [self._span.trial(trial, number) for _, trial, number in places]
        found: dict[str, dict[str, str]] = {}
        for (name, _, n), result in zip(places, run_or_fail(self._context, trials), strict=True):
            found.setdefault(name, {})[self._span.releases[n].version] = result.verdict.value
        return found

    def pythons_without(self, pin: str | None) -> tuple[str, ...]:
        """The Pythons that can install a release with the bug, and none with the fix."""
        if pin is None or self._span.package == PYTHON:
            return ()
        with suppress(LabError):  # offline, this detail is left out
            project = self._context.catalog.project(self._span.package, self._span.index) or {}
            fixed = [project[v] for v in SpecifierSet(pin).filter(project) if not project[v].yanked]
            buggy = [
                project[self._span.releases[n].version]
                for n, verdict in self.verdicts.items()
                if verdict is Verdict.BUG
            ]
            return tuple(
                python.minor
                for python in self._context.catalog.pythons()
                if any(each.fits(python.version) for each in buggy)
                and not any(each.fits(python.version) for each in fixed)
            )
        return ()

    def changelog(self) -> str | None:
        ran = [number for number, verdict in self.verdicts.items() if verdict.observed]
        if not ran or self._span.package == PYTHON:
            return None
        side = side_of(self._context, self._span.trial(self._request.trial, ran[-1]))
        return self._context.catalog.changelog(side.locks[side.trial.focus], self._span.package)

    def _probe(self, numbers: Sequence[int], repeat: int) -> None:
        trials = [self._span.trial(self._request.trial, number) for number in numbers]
        self.results |= zip(numbers, run_or_fail(self._context, trials, repeat), strict=True)
