"""One search over a range, from its probes to its answer."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.commands.bisect.cause import with_cause
from fixedin.commands.bisect.measured import walk_by_value
from fixedin.commands.bisect.output import differing_outputs, walk_by_output
from fixedin.commands.bisect.pin import for_the_whole_command
from fixedin.commands.bisect.range import Range
from fixedin.commands.bisect.runs import RangeRuns, Walked
from fixedin.commands.bisect.today import try_today
from fixedin.errors import LabError
from fixedin.lab.placement import movable_libraries
from fixedin.lab.questions import day_of
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.outside import host
from fixedin.outside.index import Published
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.missing import Tried, lacks, try_adding
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, keep_nothing
from fixedin.request.request import Request
from fixedin.results.bisection import Bisection, ReleaseResult
from fixedin.results.knowledge import Knowledge
from fixedin.running.context import Context
from fixedin.search.walk import SearchInput
from fixedin.text import listed


@dataclass(frozen=True)
class Search:
    prober: Prober
    request: Request
    span: Range
    earlier: Knowledge  # what the stored results say
    is_same_question: bool  # as the stored results answer; if not, they only say where to look
    every_release: bool = False
    keep: Keep[Bisection] = keep_nothing

    @property
    def context(self) -> Context:
        return self.prober.context

    @property
    def package(self) -> str:
        return self.span.axis.package

    def answer(self) -> Bisection:
        walked = self._walk()
        known = self._with_causes(self._knowledge(walked))
        if not known.comparison:
            known = replace(known, also_failing=self._failing_elsewhere(known))
        remarks = [*walked.notes, *self._remarks(known)]
        known, pin_notes = for_the_whole_command(self.prober, known, self.trial)
        remarks += pin_notes
        found = known.concluded(replace(self._about, groups=walked.groups))
        if tried := self._what_is_missing(known):
            found = replace(found, helps=tried.helps)
            remarks.append(tried.note)
        if found.outcome == "not-reproduced" and not known.comparison:
            passing = [probe for probe in known.probes if probe.result.verdict is Verdict.PASS]
            if note := differing_outputs(self._runs, passing):
                remarks.append(note)
            for probe in self._to_try_today(passing):
                probes, note = try_today(
                    self.prober, self.package, probe, self.trial(probe.version)
                )
                found = replace(found, today=(*found.today, *probes))
                remarks.append(note)
        return replace(
            found,
            remarks=tuple(remarks),
            pythons_without_fix=self._pythons_without_fix(known),
            workarounds=self._workarounds(known.versions_with(Verdict.BUG)),
            changelog=self._changelog(known),
        )

    @property
    def _runs(self) -> RangeRuns:
        return RangeRuns(self.prober, self.span.versions, self.trial)

    def trial(self, version: str) -> Trial:
        """Releases are compared with each other here, and not with the case's reference."""
        return self.span.trial(replace(self.request.trial, reference=None), version)

    def _run(
        self,
        versions: Sequence[str],
    ) -> list[Result]:
        return [probe.result for probe in self.prober.probe(list(map(self.trial, versions)))]

    def _walk(self) -> Walked:
        versions = self.span.versions
        position = {version: number for number, version in enumerate(versions)}
        pinned_failures = sorted(self.earlier.also_failing)
        hints = [*self.span.reported, *self.span.hints, *pinned_failures]
        if self.every_release:
            hints = versions
        downloaded = self.context.catalog.downloaded(self.package)
        given = SearchInput(
            dates=[release.date for release in self.span.releases],
            hints=[position[hint] for hint in hints if hint in position],
            earlier={
                position[probe.version]: probe.result.verdict
                for probe in self.earlier.probes
                if probe.version in position and probe.result.verdict.observed
            },
            at_hand=[position[version] for version in position if version in downloaded],
            to_build={position[version] for version in self._without_wheels & position.keys()},
            fetch_ahead=self._runs.fetch_ahead,
            on_progress=self._keep_so_far,
        )
        comparison = self.request.case.comparison
        if comparison is None:
            return Walked(self._runs.walk(given))
        walk_by = walk_by_value if comparison.is_measured else walk_by_output
        return walk_by(self._runs, given, comparison)

    @property
    def _without_wheels(self) -> set[str]:
        with suppress(LabError):  # offline, the stored runs serve in any order
            return {version for version, one in self._project.items() if one.needs_a_build}
        return set()

    @property
    def _project(self) -> dict[str, Published]:
        if self.package == PYTHON:
            return {}
        trial = self.trial(self.span.versions[0])
        return self.context.catalog.project(self.package, trial.steps[trial.focus].spec.index) or {}

    def _keep_so_far(self, results: Mapping[int, Result], confirmed: Collection[int]) -> None:
        known = self._knowledge(Walked(dict(results)))
        sure = {self.span.versions[number] for number in confirmed}
        is_measured = known.comparison and known.comparison.is_measured
        boundaries = [
            one for one in known.boundaries if {one.before, one.after} <= sure and not is_measured
        ]
        for one in boundaries:
            verb = "broke" if one.change == "regressed" else one.change
            self.context.monitor.found(f"{verb} in {self.package} {one.after}")
        so_far = replace(self._about, probes=known.probes, releases=known.releases, gaps=known.gaps)
        self.keep(replace(so_far, outcome="interrupted", boundaries=tuple(boundaries)))

    def _knowledge(self, walked: Walked) -> Knowledge:
        versions = self.span.versions
        return Knowledge(
            package=self.package,
            listed={release.version: release for release in self.span.releases},
            results={versions[number]: result for number, result in walked.results.items()},
            neighbours=frozenset(pairwise(self.span.listed)),
            comparison=self.request.case.comparison,
        )

    def _what_is_missing(self, known: Knowledge) -> Tried | None:
        for probe in reversed(known.probes):
            if lacks(probe.result):
                trial, subject = self.trial(probe.version), f"{self.package} {probe.version}"
                return try_adding(self.context, trial, probe.result, subject, [self.package])
        return None

    def _with_causes(self, known: Knowledge) -> Knowledge:
        boundaries = {}
        for boundary in known.boundaries:
            boundaries[boundary.before, boundary.after] = with_cause(
                self.prober, boundary, self.trial
            )
        return replace(known, with_causes=boundaries)

    def _failing_elsewhere(self, known: Knowledge) -> frozenset[str]:
        """Releases that the stored results, or a run of the header's own pin, show to fail."""
        failing: set[str] = set()
        if self.is_same_question:
            failing |= Knowledge.joined([self.earlier, known]).failing
        if known.pin:
            outside = [version for version in self.span.reported if version not in known.listed]
            admitted = list(SpecifierSet(known.pin).filter(outside, prereleases=True))
            for version, result in zip(admitted, self._run(admitted), strict=True):
                if result.verdict.failed:
                    failing.add(version)
        return frozenset(failing)

    @cached_property
    def _about(self) -> Bisection:
        trial = self.request.trial
        held = set()
        for placed in self.trial(self.span.versions[0]).steps:
            if placed.moved:
                pins = filter(names.pin_of, placed.spec.requires)
                held |= {text for text in pins if names.name_of(text) != self.package}
        return Bisection(
            case=self.request.case.name,
            package=self.package,
            outcome="not-reproduced",
            pin=None,
            boundaries=(),
            probes=(),
            releases=(),
            title=self.request.case.title,
            issue=self.request.case.issue,
            digest=trial.digest,
            signature=trial.signature,
            held=tuple(sorted(held)),
            platform=host.description(trial.needs_gpu),
            workaround=self.request.row.name if self.request.row else None,
            bad_output=trial.bad_output,
            comparison=trial.comparison,
            as_of=self.request.case.as_of and day_of(self.request.case.as_of),
        )

    def _remarks(self, known: Knowledge) -> list[str]:
        remarks = []
        bad = known.results.get(self.span.bad or "")
        if bad and bad.verdict is not Verdict.BUG and not known.compares_output:
            remarks.append(
                f"--bad {self.span.bad} does not show the bug here: it gives {bad.verdict}."
            )
        bugs = [probe.result for probe in known.probes if probe.result.verdict is Verdict.BUG]
        kinds = {failure.signature for result in bugs for failure in result.failures}
        if len(kinds) > 1:
            remarks.append(
                f"The releases fail in {len(kinds)} different ways, which all counted as the bug."
            )
        without = replace(known, also_failing=frozenset())
        if without.pin != known.pin and without.pin:
            admitted = SpecifierSet(without.pin).filter(known.also_failing, prereleases=True)
            versions = listed(sorted(admitted, key=Version))
            remarks.append(f"The pin also excludes {versions}, seen to fail outside this search.")
        return remarks

    def _to_try_today(self, passing: list[ReleaseResult]) -> list[ReleaseResult]:
        """The reported release; else the newest and the oldest."""
        if not passing or self.package == PYTHON or self.request.case.as_of:
            return []
        if reported := [probe for probe in passing if probe.version in self.span.reported]:
            return reported
        return [passing[-1], passing[0]] if len(passing) > 1 else passing

    def _workarounds(self, bugs: list[str]) -> dict[str, dict[str, str]]:
        """Each workaround's verdict on the first and the last release that has the bug."""
        if not bugs or self.request.row or self.request.case.comparison:
            return {}
        places = []
        trials = []
        for row in self.request.case.workarounds:
            named = movable_libraries(row.steps) | set(map(names.library_of, self.request.requires))
            if row.remedy and names.library(self.package) in named | {PYTHON}:
                for version in dict.fromkeys([bugs[0], bugs[-1]]):
                    places.append((row.name, version))
                    trials.append(self.span.trial(replace(self.request, row=row).trial, version))
        found: dict[str, dict[str, str]] = {}
        results = self.prober.results(trials)
        for (name, version), result in zip(places, results, strict=True):
            found.setdefault(name, {})[version] = result.verdict.value
        return found

    def _pythons_without_fix(self, known: Knowledge) -> tuple[str, ...]:
        """The Pythons that can install a release with the bug, and none with the fix."""
        if known.pin is None or known.outcome != "fixed" or self.package == PYTHON:
            return ()
        pythons = []
        with suppress(LabError):  # offline, this detail is left out
            project = self._project
            admitted = (project[version] for version in SpecifierSet(known.pin).filter(project))
            fixed = [published for published in admitted if not published.yanked]
            buggy = list(filter(None, map(project.get, known.versions_with(Verdict.BUG))))
            for python in self.context.catalog.pythons():
                has_bug = any(published.fits(python.version) for published in buggy)
                if has_bug and not any(published.fits(python.version) for published in fixed):
                    pythons.append(python.minor)
        return tuple(pythons)

    def _changelog(self, known: Knowledge) -> str | None:
        ran = [probe.version for probe in known.probes if probe.result.verdict.observed]
        if not ran or self.package == PYTHON:
            return None
        trial = self.trial(ran[-1])
        lock = self.context.runs.locks(trial)[trial.focus]
        return self.context.catalog.changelog(lock, self.package)
