"""`why`: from a failing script to what broke it, what fixed it, the lines and a pin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fixedin.axes.pythons import PYTHON
from fixedin.commands.blame_given import Given, read_given
from fixedin.commands.explain import ExplainOptions, explain_boundary
from fixedin.commands.explain_repository import check_repository
from fixedin.commands.own_code import script_of
from fixedin.commands.request import Request, read_request
from fixedin.commands.suite_runs import left_out_note, narrowly_if_sound
from fixedin.commands.why_dates import Stepped, backward, forward
from fixedin.commands.why_evidence import settle
from fixedin.commands.why_places import Reported, places
from fixedin.commands.why_probes import Prober
from fixedin.commands.why_remedies import added_remedy, release_remedy, workarounds
from fixedin.commands.why_start import Start, find_start
from fixedin.commands.why_turn import Edge, find_edges
from fixedin.errors import BadInput, FixedinError, LabError
from fixedin.outcomes import Verdict
from fixedin.outside import host
from fixedin.results.explanation import Explained
from fixedin.results.why import Turn, Why
from fixedin.running.context import Context
from fixedin.suites import places_of
from fixedin.text import one_line


@dataclass(frozen=True)
class WhyOptions:
    bad: str | Path | None = None
    repo: str | Path | None = None
    build: bool = False
    has_lines: bool = True  # not where steps run elsewhere, or in baked images
    reported: Reported | None = None


def why(context: Context, request: Request, wanted: WhyOptions, found: Why) -> None:
    """Fills in `found` as it goes, so that Ctrl-C loses nothing that is known."""
    bad = _checked(context, request, wanted)
    if bad and bad.commit and request.home:
        request = read_request(context, *request.asked, commit=bad.commit)
    found.case = request.case.name
    try:
        _answer(context, request, wanted, bad, found)
    finally:
        found.runs = context.runs.runs_made


def _answer(
    context: Context, request: Request, wanted: WhyOptions, bad: Given | None, found: Why
) -> None:
    start = find_start(context, places(context, request, bad, wanted.reported), found)
    if start is None:
        found.outcome = "not-reproduced"
        return
    _describe(context, start, found)
    narrowly_if_sound(context, partial(_search, request, wanted, start, found))


def _checked(context: Context, request: Request, wanted: WhyOptions) -> Given | None:
    check_repository(wanted.repo)
    if wanted.build and wanted.repo is None:
        raise BadInput("--build: needs the repository. Add --repo PATH, a URL, or auto.")
    if wanted.bad is None:
        return None
    if "==" in str(wanted.bad) and not Path(wanted.bad).exists():
        raise BadInput(f"--bad: takes a file, a revision or a date. Use --with {wanted.bad}.")
    bad = read_given(context, request, wanted.bad, "--bad")
    if bad.as_of and request.is_dated:
        raise BadInput("--as-of: has no use when --bad is a date. Leave it out.")
    return bad


def _describe(context: Context, start: Start, found: Why) -> None:
    trial, result = start.probe.trial, start.probe.result
    found.place = start.words
    found.versions = result.steps[trial.focus].versions
    found.reason = result.reason or one_line(result.output or "", 200)
    found.signature = trial.signature
    found.compare = trial.comparison.kind if trial.comparison else None
    found.notes += result.notes
    is_alone = len(trial.steps) == 1 and not trial.steps[0].step.is_command
    found.script = script_of(context, trial) if is_alone else ""
    found.not_tried = [f"platforms other than {host.description(trial.needs_gpu)}"]
    if len(trial.steps) > 1:
        script = trial.steps[trial.focus].step.script
        found.not_tried.append(f"other versions in the steps besides {script}")
    if not trial.comparison:
        context.monitor.note(f"found: it fails {start.words}: {found.reason}")


def _search(
    request: Request,
    wanted: WhyOptions,
    start: Start,
    found: Why,
    context: Context,
    narrowly: bool,
) -> None:
    prober = Prober(context, start.probe, start.tests, narrowly)
    found.broke, found.fixed, found.remedies = None, None, []
    later = forward(prober)
    earlier = None
    if start.is_doubtful and not start.cure and not later.passing:
        earlier = backward(prober)
        if not earlier.passing:
            _never_started(found)
            return
    fix = _turn(prober, later, found, is_fix=True)
    found.remedies += [release_remedy(prober, fix)] if fix else []
    cause = _turn(prober, earlier or backward(prober), found, is_fix=False)
    found.remedies += [release_remedy(prober, cause)] if cause else []
    found.remedies += [added_remedy(start.cure)] if start.cure else []
    found.remedies += workarounds(prober, request)
    if prober.watched:
        changing = {place for test in prober.watched for place in places_of(test)}
        others = [test for test in start.tests if test not in changing]
        found.notes += left_out_note(others, "where the others pass")
    if fix and found.fixed:
        explained = _explained(prober, fix, found.fixed, wanted, found, narrowly)
        found.fixed = replace(found.fixed, explained=explained)
    has_lines = found.fixed and found.fixed.explained and found.fixed.explained.files
    if found.broke and has_lines and wanted.repo is None:
        found.not_tried.append("the lines that broke it (see fixedin explain)")
    elif cause and found.broke:
        explained = _explained(prober, cause, found.broke, wanted, found, narrowly)
        found.broke = replace(found.broke, explained=explained)
    if fix or cause:
        found.not_tried.append("releases beyond the nearest change")
    if found.compare and not fix and not cause:
        found.outcome = "not-reproduced"  # with nothing to set it against, nothing is wrong
    else:
        found.outcome = "fixed" if fix else "not-fixed" if later.is_still_there else "no-fix-found"


def _never_started(found: Why) -> None:
    found.outcome = "not-reproduced"
    found.place = None
    found.tried[-1] = replace(found.tried[-1], verdict=Verdict.OTHER)
    found.missing.append(
        "Tests that run. They did not at the other dates that were tried either. "
        "Check the folder, the command and the packages."
    )


def _turn(prober: Prober, stepped: Stepped, found: Why, is_fix: bool) -> Edge | None:
    edges = find_edges(prober, stepped.passing, is_fix) if stepped.passing else []
    settled = settle(prober, edges, is_fix, found.notes)
    found.tests = prober.watched
    seen = stepped.seen
    if stepped.passing and not settled:
        seen = f"It passes {stepped.passing.trial.label}, but no one release was shown to do that."
    edge, turn = settled or (None, None)
    if is_fix:
        found.fixed, found.since = turn, seen
    else:
        found.broke, found.before = turn, seen
    verb = "the output changed" if found.compare == "output" else "fixed" if is_fix else "broke"
    news = f"{verb} in {turn.package} {turn.after}" if turn else seen
    prober.context.monitor.note(f"found: {news}")
    return edge


def _explained(
    prober: Prober, edge: Edge, turn: Turn, wanted: WhyOptions, found: Why, narrowly: bool
) -> Explained | None:
    """The lines are a bonus, so only a failure of the lab ends the answer here."""
    if found.compare == "time" or not wanted.has_lines:
        found.not_tried.append("the lines, which cannot be timed, baked or run on a cluster")
        return None
    if edge.package == PYTHON or edge.follows_those:
        return None
    trials = [prober.as_watched(probe.trial) for probe in edge.sides]
    if edge.sides[0].verdict is not Verdict.BUG:
        trials = [replace(trial, signature=None, bad_output=None) for trial in trials]
    if turn.after == edge.failing:
        trials.reverse()
    options = ExplainOptions(edge.package, repo=wanted.repo, build=wanted.build)
    prober.context.monitor.note(f"looking for the lines of {turn.package} {turn.after}")
    try:
        return explain_boundary(
            prober.context, narrowly, options, (turn.before, turn.after), trials
        )
    except LabError:
        raise
    except FixedinError as problem:
        found.notes.append(f"No lines were found in {turn.package}: {one_line(str(problem))}")
        return None
