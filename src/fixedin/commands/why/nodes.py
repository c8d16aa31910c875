"""Where a model fails: the nodes that do, and a switch that cures it."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.shrink.command import small_model_if_any
from fixedin.commands.why.findings import Findings
from fixedin.probing.stopping import Keep
from fixedin.results.remedy import Remedy
from fixedin.results.shrunk import Shrunk
from fixedin.results.why import Why


def with_nodes(found: Why, findings: Findings, keep: Keep[Why]) -> Why:
    """The bad side is the user's own environment, and the good side that of a boundary."""
    bug = findings.bug
    links = [*findings.fixes, *findings.breaks]
    passing = links[0].shown.bracket.sides[1].trial if links else None
    small = small_model_if_any(
        bug.prober, bug.probe.trial, passing, lambda so_far: keep(_with(found, so_far.shrunk))
    )
    return _with(found, small.shrunk) if small else found


def _with(found: Why, shrunk: Shrunk) -> Why:
    """A remedy is a claim about the whole command, and a script was not run with the switch."""
    remedies = list(found.remedies)
    if shrunk.optimizers and not shrunk.script:
        words = f"Switch off {' and '.join(shrunk.optimizers)}"
        versions = {shrunk.package: shrunk.failing}
        remedies.append(Remedy("workaround", versions=versions, workaround=words, is_a_switch=True))
    return replace(found, shrunk=shrunk, remedies=remedies)
