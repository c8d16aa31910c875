"""What an answer must not leave out: runs that gave no verdict, and what runs warned of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fixedin.oracles.failures import propose_signature
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection, ReleaseResult
from fixedin.results.matrix import Results
from fixedin.text import listed, one_line

_MAX_PROBE_NOTES = 10


def no_verdict(probes: Sequence[ReleaseResult], noun: str = "release") -> str | None:
    """Counts the runs that gave neither pass nor bug, with the commonest reason and its remedy."""
    undecided = [probe for probe in probes if not probe.result.verdict.decisive]
    if not undecided:
        return None
    kinds = [_kind(probe) for probe in undecided]
    commonest, count = Counter(reversed(kinds)).most_common(1)[0]
    result = undecided[kinds.index(commonest)].result
    subject = f"1 {noun} gives" if len(undecided) == 1 else f"{len(undecided)} {noun}s give"
    versions = [probe.version for probe in undecided]
    span = ", ".join(versions) if len(versions) <= 3 else f"{versions[0]} to {versions[-1]}"
    share = "" if count == len(undecided) else f"{count} of them "
    return f"{subject} no verdict ({span}), {share}{result.verdict}: {one_line(result.reason, 200)}"


def bisection_notes(found: Bisection) -> list[str]:
    notes = [*found.remarks]
    if undecided := no_verdict(found.probes):
        notes.append(f"{undecided}.")
    return list(dict.fromkeys([*notes, *probe_notes(found)]))


def probe_notes(found: Bisection) -> list[str]:
    notes = dict.fromkeys(note for probe in found.probes for note in probe.result.notes)
    flaky = found.versions_with(Verdict.FLAKY)
    varies = "give the same result" if found.comparison else "fail"
    random = [f"The script does not {varies} every time on {listed(flaky)}."] if flaky else []
    return [*random, *list(notes)[:_MAX_PROBE_NOTES]]


def matrix_notes(results: Results) -> list[str]:
    """Why cells have no verdict, and what their runs warned of, each once."""
    images: dict[str, list[str]] = {}
    for cell in results.cells:
        texts = [f"{cell.case}: {note}" for note in cell.result.notes]
        if cell.verdict in (Verdict.UNAVAILABLE, Verdict.ERROR):
            texts.insert(0, f"{cell.verdict}: {one_line(cell.result.reason, 700)}")
        for text in texts:
            images.setdefault(text, []).append(cell.image)
    return [f"{text} ({_first_few(names)})" for text, names in images.items()]


def _first_few(images: list[str]) -> str:
    unique = list(dict.fromkeys(images))
    more = f" and {len(unique) - 3} more" if len(unique) > 3 else ""
    return ", ".join(unique[:3]) + more


def _kind(probe: ReleaseResult) -> tuple[Verdict, str | None]:
    """The reason, less what varies from release to release."""
    if probe.result.verdict is Verdict.FLAKY:
        return Verdict.FLAKY, None
    return probe.result.verdict, propose_signature(probe.result.reason.replace(probe.version, ""))
