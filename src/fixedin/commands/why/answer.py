"""The answer of a `why` after each stage. It holds only what has been confirmed by then."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from fixedin.commands.why.findings import Findings, change_of_failure, remedies
from fixedin.commands.why.start import Looked, Start
from fixedin.commands.why.workarounds import workarounds
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.failures import searchable
from fixedin.oracles.lacks import Lack, last_log
from fixedin.oracles.patterns import first_match
from fixedin.outcomes import Verdict
from fixedin.outside import host
from fixedin.probing.bounds import Bounds
from fixedin.probing.failing_tests import lacking_in, left_out_note
from fixedin.probing.own_code import script_of
from fixedin.probing.whole_command import try_cure
from fixedin.request.request import Request
from fixedin.results.remedy import Remedy
from fixedin.results.why import Attempt, Finish, OutputOf, Why
from fixedin.suites import places_of
from fixedin.text import clipped, one_line, some_of

_MOST_OUTPUT_CHARACTERS = 4000
_VALUE = re.compile(r"-?\w+")


def not_reproduced(request: Request, looked: Looked) -> Why:
    found = Why(request.case.name, "not-reproduced", looked.tried, looked.missing)
    return replace(found, notes=looked.notes, reply=looked.reply)


def doubted(request: Request, looked: Looked, lack: Lack) -> Why:
    """The failure would be the bug only if the command passed at another date, and it did not."""
    *others, last = looked.tried
    if looked.start and looked.start.backing:
        last, reply = Attempt(last.place, Verdict.PASS, ""), lack.reply
    else:
        last, reply = replace(last, verdict=Verdict.OTHER), looked.reply
    looked = replace(looked, tried=[*others, last], missing=[str(lack)], reply=reply)
    return not_reproduced(request, looked)


def reproduced(request: Request, looked: Looked, start: Start) -> Why:
    context = start.bug.prober.context
    trial, result = start.bug.probe.trial, start.bug.probe.result
    reason = start.bug.error or one_line(result.output or "", 200)
    is_alone = len(trial.steps) == 1 and not trial.steps[0].step.is_command
    not_tried = [f"platforms other than {host.description(trial.needs_gpu)}"]
    if sum(not placed.step.is_a_reference for placed in trial.steps) > 1:
        script = trial.steps[trial.focus].step.script
        not_tried.append(f"other versions in the steps besides {script}")
    if not trial.comparison and not (start.doubt and start.backing):
        context.monitor.found(f"it fails {start.place.words}: {reason}")
    return Why(
        case=request.case.name,
        tried=looked.tried,
        place=f"as reported, {start.place.words}" if start.backing else start.place.words,
        versions=result.steps[trial.focus].versions,
        reason=reason,
        quote=start.backing.quote if start.backing else "",
        is_an_output=bool(trial.comparison or trial.bad_output),
        signature=start.bug.signature,
        compare=trial.comparison.kind if trial.comparison else None,
        is_flaky=start.bug.prober.lessons.rate is not None,
        notes=[*looked.notes, *result.notes, *_lacking(start)],
        script=script_of(context, trial) if is_alone else "",
        not_tried=not_tried,
    )


def with_findings(found: Why, start: Start, findings: Findings) -> Why:
    """Adds the boundaries, and runs the remedies."""
    breaks = [link.shown.boundary for link in findings.breaks]
    fixes = [link.shown.boundary for link in findings.fixes]
    first_fix = findings.first_fix
    found = replace(
        found,
        breaks=breaks,
        fixes=fixes,
        fixed=first_fix.shown.boundary if first_fix else None,
        tests=findings.tests,
        before="" if breaks or not findings.earlier else findings.earlier.first.seen,
        since="" if fixes else findings.later.first.seen,
    )
    if found.compare == "output" or start.bug.probe.trial.bad_output:
        found = _with_outputs(found, start, findings)
    _announce(start, found)
    if not breaks and not fixes:
        return found
    found = replace(found, not_tried=[*found.not_tried, "releases beyond the nearest change"])
    if found.compare == "output":
        return found  # which output is right is not known, so there is no remedy
    offered, refusals = remedies(findings, Bounds.of(start.bug.probe, start.place.listed))
    _announce_remedies(start, offered)
    return replace(
        found,
        reason=(breaks or fixes)[0].error or found.reason,
        remedies=offered,
        notes=[*found.notes, *map(str, refusals), *_left_out(start, findings)],
    )


def concluded(found: Why, request: Request, start: Start, findings: Findings) -> Why:
    """Adds the other remedies, what is known where nothing passes, and the outcome."""
    bug = start.bug
    others = workarounds(bug, request)
    found = replace(found, remedies=[*found.remedies, *others])
    if start.cure and try_cure(bug, start.cure.trial, findings.tests).objection is None:
        added = Remedy("add", start.cure.added)
        # What the user's own code imports is theirs to declare, whichever release dropped it.
        in_order = [added, *found.remedies] if start.doubt else [*found.remedies, added]
        found = replace(found, remedies=in_order)
    _announce_remedies(start, found.remedies)
    is_still_there = findings.later.first.is_still_there
    if not found.compare and not found.fixes and not (found.breaks and is_still_there):
        found = replace(found, ends=change_of_failure(bug, findings.later, goes_up=True))
    if not found.compare and not findings.trails and findings.earlier:
        found = replace(found, starts=change_of_failure(bug, findings.earlier, goes_up=False))
    return replace(found, outcome=_outcome(found, findings))


def _with_outputs(found: Why, start: Start, findings: Findings) -> Why:
    """An output that is neither the report's wrong one nor its right one has only changed."""
    outputs = []
    expected = start.backing.expected if start.backing else ()
    for link in (*findings.breaks, *findings.fixes):
        bracket = link.shown.bracket
        failing, passing = (searchable(last_log(probe.result)) for probe in bracket.sides)
        printed = {bracket.failing: failing, bracket.passing: passing}
        for version in sorted(printed, key=Version):
            output = clipped(comparable(printed[version]), _MOST_OUTPUT_CHARACTERS)
            outputs.append(OutputOf(bracket.package, version, output))
        has_same_values = _VALUE.findall(comparable(failing)) == _VALUE.findall(comparable(passing))
        if has_same_values and start.backing and not expected:
            note = f"The outputs of {' and '.join(printed)} differ only in their layout."
            found = replace(found, compare="output", notes=[*found.notes, note])
        if expected and not any(first_match(pattern, passing) for pattern in expected):
            note = f"{bracket.package} {bracket.passing} does not print what the report expects."
            found = replace(found, compare="output", notes=[*found.notes, note])
    if start.backing and not start.backing.is_said_to_be_wrong:
        note = "The report does not say which output is the wrong one. Say so with --bad-output."
        found = replace(found, compare="output", notes=[*found.notes, note])
    return replace(found, outputs=list(dict.fromkeys(outputs)))


def _outcome(found: Why, findings: Findings) -> Finish:
    if found.compare and not findings.trails:
        return "not-reproduced"  # with nothing to set it against, nothing is wrong
    if findings.is_fixed:
        return "fixed"
    unfixed = [findings.later, *findings.separate]
    is_still_there = any(trail.first.is_still_there for trail in unfixed)
    return "not-fixed" if is_still_there and not found.ends else "no-fix-found"


def _announce(start: Start, found: Why) -> None:
    monitor = start.bug.prober.context.monitor
    for boundary in (*found.fixes, *found.breaks):
        verb = "fixed" if boundary.change == "fixed" else "broke"
        if found.compare == "output":
            verb = "the output changed"
        monitor.found(f"{verb} in {boundary.package} {boundary.after}")
    for seen in filter(None, [found.since, found.before]):
        monitor.found(seen)


def _announce_remedies(start: Start, offered: Sequence[Remedy]) -> None:
    for remedy in offered:
        start.bug.prober.context.monitor.found(f"a remedy: {remedy.in_words}")


def _lacking(start: Start) -> list[str]:
    (result,) = start.bug.prober.whole_results([start.bug.probe.trial])
    lacks = {} if start.bug.probe.trial.signature else lacking_in(result)
    texts = dict.fromkeys(text for texts in lacks.values() for text in texts)
    if not lacks:
        return []
    subject = "Left out, because the container lacks something that they need"
    return [f"{subject}: {some_of(list(lacks))}. {' '.join(texts)}"]


def _left_out(start: Start, findings: Findings) -> list[str]:
    changing = {place for test in findings.tests for place in places_of(test)}
    failing = start.bug.prober.criterion.deciding_tests
    return left_out_note([test for test in failing if test not in changing], "wherever they ran")
