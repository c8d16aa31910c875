"""Choosing among the releases that turn a verdict, confirming one, and saying what ran."""

from __future__ import annotations

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.why_moves import Mover
from fixedin.commands.why_probes import Prober
from fixedin.commands.why_turn import Edge
from fixedin.outcomes import Verdict
from fixedin.results.why import Turn
from fixedin.text import listed, one_line, some_of


def settle(
    prober: Prober, edges: list[Edge], is_fix: bool, notes: list[str]
) -> tuple[Edge, Turn] | None:
    """Of several, the first fix to come out, or the last change before the failure."""
    mover = Mover(prober)

    def day(edge: Edge) -> str:
        return mover.date_of(edge.package, _in_order(edge)[1]) or ""

    ordered = sorted(edges, key=day, reverse=not is_fix)
    for edge in ordered:
        before, after = _in_order(edge)
        confirmed = prober.confirm(*edge.sides)
        if confirmed is None:
            notes.append(
                f"{edge.package} {before} and {after} did not differ every time, so that is no "
                "answer. Seed what is random, or try a quieter machine."
            )
            continue
        evidence = [*_compared(edge, confirmed.difference), *_evidence(edge, is_fix)]
        yanked = [version for version in (before, after) if mover.is_yanked(edge.package, version)]
        evidence += [
            f"{version} is yanked, so only an exact pin installs it." for version in yanked
        ]
        evidence += [_alternative(other) for other in ordered if other is not edge]
        turn = Turn(edge.package, before, after, day(edge) or None, confirmed.runs, tuple(evidence))
        return edge, turn
    return None


def _in_order(edge: Edge) -> tuple[str, str]:
    before, after = sorted([edge.failing, edge.passing], key=Version)
    if edge.package == PYTHON and names.minor_of(before) != names.minor_of(after):
        return names.minor_of(before), names.minor_of(after)
    return before, after


def _compared(edge: Edge, difference: str) -> list[str]:
    return [f"From {edge.passing} to {edge.failing}, {difference}."] if difference else []


def _evidence(edge: Edge, is_fix: bool) -> list[str]:
    sentences = []
    failing, passing = edge.sides
    if failing.verdict is not Verdict.BUG:
        bugs = [version for version, probe in edge.probes.items() if probe.verdict is Verdict.BUG]
        sentences.append(
            f"{edge.failing} fails in another way ({one_line(failing.result.reason, 120)}); "
            f"the nearest release with this failure is {bugs[-1]}."
        )
    if edge.untested:
        sentences.append(f"{listed(sorted(edge.untested, key=Version))} could not be installed.")
    if edge.together:
        others = some_of([f"{name} {version}" for name, version in edge.together.items()])
        sentences.append(f"Both sides have {others}, without which it does not pass.")
    if passing.added:
        sentences.append(f"{edge.passing} needs {', '.join(passing.added)}, which it leaves out.")
    if edge.moved:
        sentences.append(_moved(edge, is_fix))
    return sentences


def _moved(edge: Edge, is_fix: bool) -> str:
    changes = []
    for change in edge.moved:
        ends = [change.first, change.second] if is_fix else [change.second, change.first]
        changes.append(f"{change.package} {ends[0]} -> {ends[1]}")
    if edge.follows_those is None:
        return f"It moves {some_of(changes)} too, and they could not be run apart."
    if edge.follows_those:
        return f"It does so through its requirements: {some_of(changes)}."
    return f"It moves {some_of(changes)} too; without that, the verdict turns all the same."


def _alternative(edge: Edge) -> str:
    return f"{edge.package} {edge.passing} passed too, by itself."
