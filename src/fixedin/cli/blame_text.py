"""A blame's answer, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin.commands.blame.answer import Blame
from fixedin.probing.mixes import Difference
from fixedin.reports.terminal import note_lines
from fixedin.text import one_line, some_of


def blame_text(found: Blame) -> str:
    if found.is_own_code or found.causes:
        cause = "the project's own code" if found.is_own_code else _described(found.causes[0])
        lines = [f"The cause, for this reproducer: {cause}"]
    else:
        lines = ["Stopped before a cause was found."]
    lines += [f"  Also, by itself: {_described(cause)}" for cause in found.causes[1:]]
    if found.reason:
        lines.append(f"  Fails with: {one_line(found.reason)}")
    if found.tests:
        lines.append(f"  Tests that changed: {some_of(found.tests)}")
    if found.causes:
        lines += _evidence(found)
    return "\n".join([*lines, *note_lines(list(dict.fromkeys(found.notes)))])


def _evidence(found: Blame) -> list[str]:
    changes = "these changes" if found.cause[1:] else "this change"
    lines = [
        f"  The good environment fails with {changes} alone, in {found.runs_of_cause} runs. "
        f"{len(found.compared)} of the packages that it needs differ."
    ]
    if found.is_confirmed:
        lines.append("  The bad environment passes once that change is undone.")
    for package, cause in found.releases.items():
        releases = f"{package} {cause.bracket.passing} -> {cause.bracket.failing}"
        lines.append(f"  Release: {releases}, the last that passes and the first that fails.")
    for boundary in found.breaks if len(found.breaks) > 1 else ():
        releases = f"{boundary.package} {boundary.before} -> {boundary.after}"
        lines.append(f"  Break: {releases}: {one_line(boundary.error, 240)}")
    if found.remedy:
        lines.append(f"  Pin: {one_line(found.remedy.in_words, 800)}")
    return lines


def _described(cause: Sequence[Difference]) -> str:
    return " together with ".join(
        f"{change.package} {change.first or 'absent'} -> {change.second or 'absent'}"
        for change in cause
    )
