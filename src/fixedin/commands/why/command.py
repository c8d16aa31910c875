"""`why`: from a failing script to what broke it, what fixed it, the lines and a pin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fixedin.commands.explain.repository import check_repository
from fixedin.commands.shrink.command import may_be_shrunk
from fixedin.commands.why import answer
from fixedin.commands.why.findings import Findings, with_separate_fixes
from fixedin.commands.why.lines import LineOptions, with_lines, with_warnings
from fixedin.commands.why.nodes import with_nodes, with_operator_hints
from fixedin.commands.why.places import places
from fixedin.commands.why.report_places import Reported
from fixedin.commands.why.report_start import find_reported_start
from fixedin.commands.why.start import find_start
from fixedin.commands.why.trails import follow
from fixedin.commands.why.undated import undated_packages
from fixedin.errors import BadInput
from fixedin.oracles.failures import propose_signature
from fixedin.probing.guessing import guessing
from fixedin.probing.learning import Bug
from fixedin.probing.mover import Mover
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep
from fixedin.request.given import Given, read_given
from fixedin.request.request import Request, check_repeat, read_request
from fixedin.results.why import Why
from fixedin.running.context import Context
from fixedin.text import one_line, some_of


@dataclass(frozen=True)
class WhyOptions:
    bad: str | Path | None = None
    repo: str | Path | None = None
    build: bool = False
    repeat: int = 1
    lines_time: float | None = None
    has_lines: bool = True  # not where steps run elsewhere, or in baked images
    reported: Reported | None = None


def why(context: Context, request: Request, wanted: WhyOptions, keep: Keep[Why]) -> Why:
    prober = Prober(context, check_repeat(wanted.repeat))
    bad = _checked(context, request, wanted)
    if bad and bad.commit and request.home:
        request = read_request(context, *request.asked, commit=bad.commit)
    request = _following_the_saved_error(context, request)
    keep(Why(request.case.name))
    found = prober.until_settled(partial(_stages, prober, request, wanted, bad, keep))
    return replace(found, notes=[*found.notes, *prober.lessons.notes])


def _following_the_saved_error(context: Context, request: Request) -> Request:
    """A notebook may fail here in ways that its author never saw."""
    case = request.case
    error = case.steps[-1].saved_error
    if not error or case.signature or case.bad_output or case.comparison:
        return request
    context.monitor.warn(
        f"The notebook was saved with an error, so that is the bug: {one_line(error, 200)}. "
        "To follow another, give --signature, or clear the notebook's outputs."
    )
    return replace(request, case=replace(case, signature=propose_signature(error)))


def _stages(
    prober: Prober, request: Request, wanted: WhyOptions, bad: Given | None, keep: Keep[Why]
) -> Why:
    if wanted.reported:
        looked = find_reported_start(prober, bad, wanted.reported)
    else:
        looked = find_start(prober, places(prober.context, request, bad))
    start = looked.start
    if start is None:
        return answer.not_reproduced(request, looked)
    reproduced = answer.reproduced(request, looked, start)
    reproduced = with_operator_hints(reproduced, prober.context, request.case, start.bug.probe)
    if start.doubt is None and not start.is_only_compared:
        keep(reproduced)

    if undated := undated_packages(Mover(start.bug.prober, start.bug.probe)):
        prober.context.monitor.warn(
            f"The index gives no upload times for {some_of(undated)}, or none that can be right. "
            "So their releases are searched by the order of versions, with no dates."
        )
    with guessing(start.bug.prober, partial(_earlier, start.bug)):
        findings = Findings(start.bug, later=follow(start.bug, goes_up=True))
        if findings.trails:
            keep(answer.with_findings(reproduced, start, findings))
        earlier = follow(start.bug, goes_up=False)
    findings = with_separate_fixes(replace(findings, earlier=earlier))
    if start.doubt and not findings.trails:
        return answer.doubted(request, looked, start.doubt)
    if wanted.reported and start.is_only_compared and not findings.trails:
        return answer.not_reproduced(request, looked)
    found = answer.with_findings(reproduced, start, findings)
    keep(found)
    found = answer.concluded(found, request, start, findings)
    keep(found)
    return _with_details(found, prober, findings, wanted, keep)


def _earlier(bug: Bug, prober: Prober) -> None:
    follow(replace(bug, prober=prober), goes_up=False)


def _with_details(
    found: Why, prober: Prober, findings: Findings, wanted: WhyOptions, keep: Keep[Why]
) -> Why:
    """Adds the warnings, the nodes and the lines. The user already has the rest."""
    lines = LineOptions(wanted.repo, wanted.build, wanted.has_lines, wanted.lines_time)

    def lines_early(own: Prober, so_far: Why = found) -> None:
        waits_for_nodes = may_be_shrunk(findings.bug.probe.trial) and own.context.runs.runs_made
        if waits_for_nodes and wanted.repo is None:
            with_lines(so_far, own, findings, lines)

    with guessing(prober, lines_early):
        found = with_warnings(found, prober, findings)
        keep(found)
        found = with_nodes(found, findings, keep)
        keep(found)
        return with_lines(found, prober, findings, lines)


def _checked(context: Context, request: Request, wanted: WhyOptions) -> Given | None:
    check_repository(wanted.repo)
    if wanted.lines_time is not None and not wanted.lines_time >= 0:
        raise BadInput("--lines-time: must be a number of seconds, or 0 to look for no lines.")
    if wanted.build and wanted.repo is None:
        raise BadInput("--build: needs the repository. Add --repo PATH, a URL, or auto.")
    if wanted.bad is None:
        return None
    if "==" in str(wanted.bad) and not Path(wanted.bad).exists():
        raise BadInput(f"--bad: takes a file, a revision or a date. Use --with {wanted.bad}.")
    bad = read_given(context, request, wanted.bad, "--bad")
    if bad.as_of and request.is_dated:
        raise BadInput("--as-of: cannot be used when --bad is a date. Leave it out.")
    return bad
