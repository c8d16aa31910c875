"""What the releases themselves say of a boundary: a warning before it, and the changed lines."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fixedin.commands.explain.command import ExplainOptions, explain_boundary
from fixedin.commands.why.findings import Findings
from fixedin.errors import FixedinError, LabError
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.brackets import Attribution
from fixedin.probing.causes import Cause
from fixedin.probing.deprecations import warning_of
from fixedin.probing.lessons import OutOfTime
from fixedin.probing.printed_versions import prints_versions
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.results.explanation import Explained
from fixedin.results.shrunk import Shrunk
from fixedin.results.why import Why
from fixedin.text import one_line

_USUAL_SECONDS = 60


@dataclass(frozen=True)
class LineOptions:
    repo: str | Path | None
    build: bool
    can_mix: bool  # not where steps run elsewhere, or in baked images
    seconds: float | None  # the user's limit

    @property
    def limit(self) -> float:
        """With a repository the user has asked for the commit, which needs the lines."""
        if self.seconds is not None:
            return self.seconds
        return _USUAL_SECONDS if self.repo is None else math.inf


def with_warnings(found: Why, prober: Prober, findings: Findings) -> Why:
    breaks = []
    for boundary, link in zip(found.breaks, findings.breaks, strict=True):
        breaks.append(replace(boundary, warning=warning_of(prober, link.shown)))
    return replace(found, breaks=breaks)


def with_lines(found: Why, prober: Prober, findings: Findings, wanted: LineOptions) -> Why:
    """Those of the first fix; and of the first break if that gives none, or with a repository."""

    def leaving_out(what: str) -> Why:
        return replace(found, not_tried=[*found.not_tried, what])

    if not findings.trails:
        return found
    if found.compare == "time" or not wanted.can_mix:
        return leaving_out("the lines, which cannot be timed, baked or run on a cluster")
    if found.is_flaky:
        return leaving_out("the lines, which take too many runs where a failure is flaky")
    if wanted.limit == 0:
        return leaving_out("the lines (see fixedin explain)")
    prober = replace(prober, deadline=time.monotonic() + wanted.limit)
    try:
        if found.fixed and findings.first_fix:
            explained = _explained(prober, findings.first_fix.shown, wanted, found.shrunk)
            found = replace(found, fixed=replace(found.fixed, explained=explained))
            if found.breaks and explained and explained.files and wanted.repo is None:
                return leaving_out("the lines that broke it (see fixedin explain)")
        if found.breaks:
            first, *others = found.breaks
            explained = _explained(prober, findings.breaks[0].shown, wanted, found.shrunk)
            found = replace(found, breaks=[replace(first, explained=explained), *others])
    except OutOfTime:
        return leaving_out(f"the lines, which take over {wanted.limit:g} s (see --lines-time)")
    return leaving_out("the lines of the other breaks") if found.breaks[1:] else found


def _explained(
    prober: Prober, cause: Cause, wanted: LineOptions, shrunk: Shrunk | None
) -> Explained | None:
    """The lines are a bonus, so only a failure of the lab ends the answer here."""
    boundary, bracket, monitor = cause.boundary, cause.bracket, prober.context.monitor
    if boundary.package == PYTHON or bracket.attribution is Attribution.ITS_REQUIREMENTS:
        return None
    failing, passing = bracket.sides
    trials = [failing.trial, passing.trial]
    if failing.sighting is not Sighting.SAME:
        trials = [replace(trial, signature=None, bad_output=None) for trial in trials]
    if not bracket.goes_up:
        trials.reverse()
    if failing.trial.comparison and not failing.trial.comparison.is_measured:
        if prints_versions(failing.result, passing.result):
            monitor.warn("No lines were looked for, since the script prints its versions too.")
            return None
        boundary = replace(boundary, change="changed")
    options = ExplainOptions(boundary.package, repo=wanted.repo, build=wanted.build)
    monitor.note(f"looking for the changed lines in {boundary.package} {boundary.after}")
    try:
        explaining = partial(explain_boundary, prober, options, boundary, trials, lambda _: shrunk)
        explained = prober.until_settled(explaining)
        return replace(explained, shrunk=())  # the answer has it once
    except LabError:
        raise
    except FixedinError as problem:
        monitor.warn(f"No lines were found in {boundary.package}: {one_line(str(problem))}")
        return None
