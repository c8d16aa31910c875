"""A bisect's answer: short lines for a terminal, and Markdown to paste into an issue."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from packaging.version import Version

from fixedin.outcomes import Failure, Verdict
from fixedin.reports.chart import bars, chart_lines
from fixedin.reports.compared_answer import (
    compared_headline,
    ending,
    endings_tally,
    group_lines,
    method,
    not_compared,
)
from fixedin.reports.escaping import code, code_block, escaped, link
from fixedin.reports.terminal import note_lines, proposals
from fixedin.results.bisection import Bisection, ReleaseResult
from fixedin.results.boundary import Boundary
from fixedin.results.knowledge import follows
from fixedin.results.notes import no_verdict, probe_notes
from fixedin.text import listed, one_line, some_of

_MAX_BOUNDARIES = 5
_LABELS = {"fixed": "Fixed", "regressed": "Broke", "changed": "Changed"}


@dataclass(frozen=True)
class Detail:
    label: str
    text: str
    markdown: Callable[[str], str] = escaped


def headline(found: Bisection) -> str:
    subject = found.package
    if found.workaround:
        subject += f", with the workaround {found.workaround}"
    if found.outcome == "interrupted":
        parts = [_so_far(found)]
    elif found.comparison:
        parts = [compared_headline(found, _edge)]
    else:
        parts = [_not_reproduced(found) if found.outcome == "not-reproduced" else _window(found)]
    if undecided := no_verdict(_undecided_for_the_headline(found)):
        parts.append(undecided)
    if found.helps:
        parts.append(f"try {found.helps}")
    return f"{subject}: {'; '.join(parts)}"


def details(found: Bisection, most: int = _MAX_BOUNDARIES) -> list[Detail]:
    """With the headline, they are under 15 lines."""
    row = f"{found.case} + {found.workaround}" if found.workaround else found.case
    held = f", holding {', '.join(found.held)}" if found.held else ""
    lines = [Detail("Scope", f"for this reproducer ({row}) on {found.platform}{held}")]
    bugs = [probe.result for probe in found.probes if probe.result.verdict is Verdict.BUG]
    if found.comparison:
        lines.append(Detail("Compared", method(found.comparison)))
    elif bugs:
        lines.append(Detail("Fails with", bugs[-1].reason, code))
    if hidden := len(found.boundaries[:-most]):
        lines.append(Detail("Earlier", f"{hidden} more boundaries; --out or --json lists them"))
    for boundary in found.boundaries[-most:]:
        lines.append(Detail(*boundary_line(boundary, found)))
        if boundary.difference:
            lines.append(Detail("Difference", boundary.difference, code))
        if boundary.tests:
            lines.append(Detail("Tests", some_of(boundary.tests), code))
    if found.outcome in ("fixed", "not-fixed"):
        lines.append(Detail("Pin", pin_line(found)))
    if found.workarounds:
        lines.append(Detail("Workarounds", _workarounds(found)))
    lines.append(Detail("Ran", _coverage(found)))
    if dates := _dates(found):
        lines.append(Detail("Dated", dates))
    if found.changelog:
        lines.append(Detail("Changelog", found.changelog, lambda url: link(escaped(url), url)))
    return lines


def bisect_text(found: Bisection) -> str:
    lines = [one_line(headline(found), 800)]
    for detail in details(found) if found.probes else ():
        lines.append(f"  {detail.label + ':':12} {one_line(detail.text)}")
    if shown := _values(found):
        lines += ["", *shown, ""] if _notes(found) else ["", *shown]
    lines += note_lines(_notes(found))
    excused = any(probe.result.excuse for probe in (*found.probes, *found.today))
    all_count = not excused and not found.adopted
    return "\n".join([*lines, *proposals(distinct_failures(found), all_count)])


def bisect_markdown(found: Bisection) -> str:
    lines = [f"**{escaped(headline(found))}**", ""]
    if found.issue:
        lines.append(f"- Report: {link(escaped(found.title), found.issue)}")
    for detail in details(found, most=len(found.boundaries) + 1):
        lines.append(f"- {detail.label}: {detail.markdown(detail.text)}")
    if found.bad_output:
        lines.append(f"- Output that matches {code(found.bad_output)} counted as the bug.")
    if found.signature:
        lines.append(f"- A failure counted as the bug only if it matches {code(found.signature)}.")
    elif not found.bad_output and not found.comparison:
        lines.append("- No signature was given, so any failure of the script counted as the bug.")
    lines += [f"- Note: {escaped(note)}" for note in _notes(found)]
    if shown := _values(found):
        lines += ["", *code_block(shown)]
    lines += ["", "<details><summary>Every release that was run</summary>", ""]
    lines += [f"| {escaped(found.package)} | Python | verdict | reason |", "|---|---|---|---|"]
    for probe in found.probes:
        result = probe.result
        verdict = ending(result) if _compares_output(found) else result.verdict
        row = [_dated(found, probe.version), result.versions.get("python", ""), verdict]
        lines.append("| " + " | ".join(map(escaped, [*row, one_line(result.reason, 160)])) + " |")
    return "\n".join([*lines, "", "</details>", ""])


def distinct_failures(found: Bisection) -> list[tuple[Failure, str]]:
    """Each failure, and the releases that show it, as the start of a line."""
    if found.adopted:
        return [(found.adopted, f"{listed(found.versions_with(Verdict.BUG))}: ")]
    failures: dict[str, Failure] = {}
    versions: dict[str, list[str]] = {}
    for probe in (*found.probes, *found.today):
        for failure in probe.result.failures:
            failures.setdefault(failure.signature, failure)
            versions.setdefault(failure.signature, []).append(probe.version)
    return [(failure, f"{listed(versions[key])}: ") for key, failure in failures.items()]


def boundary_line(boundary: Boundary, found: Bisection | None = None) -> tuple[str, str]:
    text = f"{boundary.before} -> {boundary.after}"
    if boundary.untested and found and found.comparison:
        text += f" (between them, {not_compared(boundary, found.probes)})"
    elif boundary.untested:
        text += f" (untested between: {listed(list(boundary.untested))})"
    elif boundary.gap:
        text += " (any releases between them were not run)"
    if boundary.backport:
        text += f" ({boundary.after} was uploaded first: a backport)"
    before, after = boundary.runs
    runs = f"Each ran {before} times" if before == after else f"They ran {before} and {after} times"
    cause = boundary.control[:1].upper() + boundary.control[1:]
    sentences = [text, cause, runs if after > 1 else "Each ran once"]
    return _LABELS[boundary.change], ". ".join(filter(None, sentences))


def pin_line(found: Bisection) -> str:
    last = found.boundaries[-1] if found.boundaries else None
    if last is None:
        return "none: no release was seen to pass"
    if not follows(last, found.package):
        return f"none on {found.package}, since the verdict follows {' and '.join(last.cause)}"
    if found.pin is None:
        return "none: each release that passed here was seen to fail elsewhere"
    text = found.package + found.pin
    if others := [name for name in last.cause if name != found.package]:
        text += f", and see {' and '.join(others)} above"
    if last.change == "fixed" and found.release(last.after).yanked:
        for release in found.releases:
            if Version(release.version) > Version(last.after) and not release.yanked:
                text += f" (installers skip the yanked {last.after}; next is {release.version})"
                break
    if found.pythons_without_fix:
        text += f"; Python {', '.join(found.pythons_without_fix)} cannot install the fix"
    return text


def _compares_output(found: Bisection) -> bool:
    return found.comparison is not None and not found.comparison.is_measured


def _values(found: Bisection) -> list[str]:
    return group_lines(found.groups) or chart_lines(bars(found.probes, found.comparison))


def _so_far(found: Bisection) -> str:
    parts = ["stopped early"]
    for boundary in found.boundaries:
        parts.append(f"{_LABELS[boundary.change].lower()} {_edge(found, boundary)}")
    for verdict in () if found.comparison else (Verdict.PASS, Verdict.BUG):
        if versions := found.versions_with(verdict):
            parts.append(f"{verdict} so far on {listed(versions)}")
    return "; ".join(parts)


def _not_reproduced(found: Bisection) -> str:
    passing = len(found.versions_with(Verdict.PASS))
    total = len(found.releases)
    if not passing:
        return f"no answer; none of {total} releases passes, or shows the bug every time"
    whose = (
        f"the dependencies of {found.as_of}" if found.as_of else "each release's own dependencies"
    )
    text = f"not reproduced with {whose}, where {passing} of {total} pass"
    for probe in found.today:
        if probe.result.verdict.failed:
            reason = one_line(probe.result.reason, 200)
            return f"{text}; with today's dependencies {probe.version} fails: {reason}"
    return text


def _window(found: Bisection) -> str:
    bugs = found.versions_with(Verdict.BUG)
    end = f"not fixed up to {_dated(found, bugs[-1])}"
    if found.outcome == "fixed":
        end = f"fixed {_edge(found, found.boundaries[-1])}"
    if broke := [boundary for boundary in found.boundaries if boundary.change == "regressed"]:
        return f"broke {_edge(found, broke[-1])}; {end}"
    older = "" if bugs[0] == found.releases[0].version else " (older ones give no verdict)"
    return f"{end}; never seen passing earlier, back to {bugs[0]}{older}"


def _undecided_for_the_headline(found: Bisection) -> list[ReleaseResult]:
    """Those that could overturn it: all where nothing shows the bug, else the newest."""
    undecided: list[ReleaseResult] = []
    for probe in found.probes:
        if not probe.result.verdict.decisive:
            undecided.append(probe)
        elif found.outcome not in ("not-reproduced", "unchanged"):
            undecided.clear()
    return undecided


def _notes(found: Bisection) -> list[str]:
    """All of them, less what the headline has said."""
    notes = [*found.remarks, *probe_notes(found)]
    undecided = no_verdict(found.probes)
    if undecided and undecided != no_verdict(_undecided_for_the_headline(found)):
        notes.append(f"{undecided}.")
    return list(dict.fromkeys(notes))


def _edge(found: Bisection, boundary: Boundary) -> str:
    """Names one release only where no untested one could be it, and it is itself the cause."""
    place = f"in {_dated(found, boundary.after)}"
    if not boundary.is_exact:
        place = f"after {boundary.before}, by {_dated(found, boundary.after)}"
    if not follows(boundary, found.package):
        return f"{place} but only through {' and '.join(boundary.cause)}"
    return place


def _dated(found: Bisection, version: str) -> str:
    release = found.release(version)
    notes = ", ".join(filter(None, [release.date, "yanked" if release.yanked else None]))
    return f"{version} ({notes})" if notes else version


def _workarounds(found: Bisection) -> str:
    by_outcome: dict[str, list[str]] = {}
    for name, verdicts in found.workarounds.items():
        holds = [version for version, verdict in verdicts.items() if verdict == Verdict.PASS]
        parts = [f"passing on {' and '.join(holds)}"] if holds else []
        parts += [
            f"{verdicts[version]} on {version}" for version in verdicts if version not in holds
        ]
        by_outcome.setdefault(", ".join(parts), []).append(name)
    return "; ".join(f"{', '.join(by_outcome[text])} {text}" for text in sorted(by_outcome))


def _coverage(found: Bisection) -> str:
    counts = Counter(probe.result.verdict for probe in found.probes)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    if _compares_output(found):
        tally = endings_tally(found)
    span = f"{found.releases[0].version} to {found.releases[-1].version}"
    text = f"{len(found.probes)} of {len(found.releases)} releases, {span} ({tally})"
    rest = len(found.releases) - len(found.probes)
    can_infer = any(probe.result.verdict.decisive for probe in found.probes)
    if rest and (not can_infer or found.outcome == "interrupted"):
        return f"{text}; the rest were not run"
    return text + (f"; {rest} inferred, which --all would run" if rest else "; none inferred")


def _dates(found: Bisection) -> str | None:
    steps = [step for probe in found.probes for step in probe.result.steps if step.moved]
    days = sorted({step.day for step in steps if step.day and len(step.versions) > 1})
    if not days:
        return None
    if len(days) == 1:
        return f"dependencies as of {days[0]}"
    return f"dependencies as of each release's day, {days[0]} to {days[-1]}"
