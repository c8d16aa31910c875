"""A blame's answer, for a terminal."""

from __future__ import annotations

from fixedin.commands.blame import Blame
from fixedin.commands.blame_release import Culprit
from fixedin.reports.terminal import note_lines
from fixedin.text import one_line, some_of


def blame_text(found: Blame) -> str:
    cause = "the project's own code" if found.is_own_code else _described(found.causes[0])
    lines = [f"The cause, for this reproducer: {cause}"]
    lines += [f"  Also, by itself: {_described(cause)}" for cause in found.causes[1:]]
    lines.append(f"  Fails with: {one_line(found.reason)}")
    if found.tests:
        lines.append(f"  Tests that changed: {some_of(found.tests)}")
    if not found.is_own_code:
        lines += _evidence(found)
    return "\n".join([*lines, *note_lines(found.notes)])


def _evidence(found: Blame) -> list[str]:
    lines = [
        f"  The good environment fails with {'these changes' if found.cause[1:] else 'this change'}"
        f" alone, in {found.runs} runs. Of what the script needs, {len(found.compared)} differ.",
    ]
    if found.is_confirmed:
        lines.append("  The bad environment passes with the cause put back.")
    for culprit in found.cause:
        if culprit.first_bad:
            releases = f"{culprit.change.package} {culprit.last_good} -> {culprit.first_bad}"
            lines.append(f"  Release: {releases}, the last that passes and the first that fails.")
    if found.pins:
        lines.append(f"  Pin: {' '.join(found.pins)}. The bad environment passed with that.")
    return lines


def _described(cause: list[Culprit]) -> str:
    return " together with ".join(
        f"{change.package} {change.first or 'absent'} -> {change.second or 'absent'}"
        for change in (culprit.change for culprit in cause)
    )
