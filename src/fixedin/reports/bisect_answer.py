"""A bisect's answer: short lines for a terminal, and Markdown to paste into an issue."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from packaging.version import Version

from fixedin.outcomes import Failure, Verdict
from fixedin.reports.markdown import code, escaped, link
from fixedin.reports.terminal import proposals
from fixedin.results.bisection import Bisection, Boundary
from fixedin.text import one_line

_MAX_BOUNDARIES = 5


def headline(found: Bisection) -> str:
    if found.outcome == "not-reproduced":
        passing = found.versions_with(Verdict.PASS)
        why = f"{len(passing)} of {len(found.releases)} releases pass" if passing else "none passes"
        always = " every time" if found.versions_with(Verdict.FLAKY) else ""
        return f"{found.package}: not reproduced; no release shows the bug{always}, and {why}"
    broke = [each for each in found.boundaries if each.change == "regressed"]
    bugs = found.versions_with(Verdict.BUG)
    end = f"not fixed up to {_dated(found, bugs[-1])}"
    if found.outcome == "fixed":
        end = f"fixed {_edge(found, found.boundaries[-1])}"
    if broke:
        return f"{found.package}: broke {_edge(found, broke[-1])}; {end}"
    older = "" if bugs[0] == found.releases[0].version else " (older ones give no verdict)"
    return f"{found.package}: {end}; never seen passing earlier, back to {bugs[0]}{older}"


def details(found: Bisection, most: int = _MAX_BOUNDARIES) -> list[tuple[str, str]]:
    """Labelled facts. With the headline, they are under 15 lines."""
    held = f", holding {', '.join(found.held)}" if found.held else ""
    lines = [("Scope", f"for this reproducer ({found.case}) on {found.platform}{held}")]
    bugs = [probe.result for probe in found.probes if probe.result.verdict is Verdict.BUG]
    others = [probe for probe in found.probes if not probe.result.verdict.decisive]
    if bugs:
        lines.append(("Fails with", bugs[-1].reason))
    elif others:
        last = others[-1]
        lines.append((last.version, f"{last.result.verdict}: {last.result.reason}"))
    if hidden := len(found.boundaries[:-most]):
        lines.append(("Earlier", f"{hidden} more boundaries; --out or --json lists them"))
    lines += [boundary_line(each) for each in found.boundaries[-most:]]
    if found.outcome != "not-reproduced":
        lines.append(("Pin", pin_line(found)))
    if found.workarounds:
        lines.append(("Workarounds", _workarounds(found)))
    lines.append(("Ran", _coverage(found)))
    if found.changelog:
        lines.append(("Changelog", found.changelog))
    return lines


def bisect_text(found: Bisection) -> str:
    lines = [f"  {label + ':':12} {one_line(text)}" for label, text in details(found)]
    return "\n".join(
        [one_line(headline(found)), *lines, *proposals(distinct_failures(found), True)]
    )


def bisect_markdown(found: Bisection) -> str:
    lines = [f"**{escaped(headline(found))}**", ""]
    if found.issue:
        lines.append(f"- Report: {link(escaped(found.title), found.issue)}")
    for label, text in details(found, most=len(found.boundaries) + 1):
        if label == "Changelog":
            lines.append(f"- {link(label, text)}")
        else:
            lines.append(
                f"- {escaped(label)}: {code(text) if label == 'Fails with' else escaped(text)}"
            )
    if found.signature:
        lines.append(f"- Only output that matches {code(found.signature)} counted as the bug.")
    else:
        lines.append("- No signature was given, so any failure counted as the bug.")
    lines += ["", "<details><summary>Every release that was run</summary>", ""]
    lines += [f"| {escaped(found.package)} | Python | verdict | reason |", "|---|---|---|---|"]
    for probe in found.probes:
        result = probe.result
        row = [_dated(found, probe.version), result.versions.get("python", ""), result.verdict]
        lines.append("| " + " | ".join(map(escaped, [*row, one_line(result.reason, 160)])) + " |")
    return "\n".join([*lines, "", "</details>", ""])


def distinct_failures(found: Bisection) -> list[tuple[Failure, str]]:
    seen: dict[str, tuple[Failure, list[str]]] = {}
    for probe in found.probes:
        for failure in probe.result.failures:
            seen.setdefault(failure.signature, (failure, []))[1].append(probe.version)
    return [(failure, f"{_listed(versions)}: ") for failure, versions in seen.values()]


def boundary_line(boundary: Boundary) -> tuple[str, str]:
    text = f"{boundary.before} -> {boundary.after}"
    if boundary.untested:
        text += f" (untested between: {_listed(list(boundary.untested))})"
    if boundary.backport:
        text += f" ({boundary.after} was uploaded first: a backport)"
    label = "Fixed" if boundary.change == "fixed" else "Broke"
    return label, f"{text}; control: {boundary.control}"


def pin_line(found: Bisection) -> str:
    if found.pin is None:
        if found.boundaries:
            cause = " and ".join(found.boundaries[-1].cause)
            return f"none on {found.package}, since the verdict follows {cause}"
        return "none: no release was seen to pass"
    text = found.package + found.pin
    last = found.boundaries[-1]
    if others := [name for name in last.cause if name != found.package]:
        text += f", and see {' and '.join(others)} above"
    if last.change == "fixed" and found.release(last.after).yanked:
        later = (r for r in found.releases if Version(r.version) > Version(last.after))
        if first := next((release for release in later if not release.yanked), None):
            text += f" (installers skip the yanked {last.after}; next is {first.version})"
    if found.pythons_without_fix:
        text += f"; Python {', '.join(found.pythons_without_fix)} cannot install the fix"
    return text


def _edge(found: Bisection, boundary: Boundary) -> str:
    """Names one release only where no untested one could be it, and it is itself the cause."""
    place = f"in {_dated(found, boundary.after)}"
    if boundary.untested:
        place = f"after {boundary.before}, by {_dated(found, boundary.after)}"
    if found.package not in boundary.cause:
        return f"{place} but only through {' and '.join(boundary.cause)}"
    return place


def _dated(found: Bisection, version: str) -> str:
    release = found.release(version)
    notes = ", ".join(filter(None, [release.date, "yanked" if release.yanked else None]))
    return f"{version} ({notes})" if notes else version


def _workarounds(found: Bisection) -> str:
    def outcome(verdicts: dict[str, str]) -> str:
        holds = [version for version, verdict in verdicts.items() if verdict == Verdict.PASS]
        fails = [f"{verdict} on {v}" for v, verdict in verdicts.items() if verdict != Verdict.PASS]
        return ", ".join([*([f"passing on {' and '.join(holds)}"] if holds else []), *fails])

    by_outcome = sorted(found.workarounds, key=lambda name: outcome(found.workarounds[name]))
    groups = groupby(by_outcome, lambda name: outcome(found.workarounds[name]))
    return "; ".join(f"{', '.join(rows)} {text}" for text, rows in groups)


def _coverage(found: Bisection) -> str:
    counts = Counter(probe.result.verdict for probe in found.probes)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    span = f"{found.releases[0].version} to {found.releases[-1].version}"
    text = f"{len(found.probes)} of {len(found.releases)} releases, {span} ({tally})"
    rest = len(found.releases) - len(found.probes)
    return text + (f"; {rest} inferred, which --all would run" if rest else "; none inferred")


def _listed(versions: list[str]) -> str:
    if len(versions) <= 3:
        return ", ".join(versions)
    return f"{len(versions)} releases from {versions[0]} to {versions[-1]}"
