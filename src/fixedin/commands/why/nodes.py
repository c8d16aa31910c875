"""Where a model fails: the nodes that do, and a switch that cures it."""

from __future__ import annotations

from dataclasses import replace

from fixedin import names
from fixedin.commands.shrink.remembering import shrunk_if_any
from fixedin.commands.why.findings import Findings
from fixedin.model import Case
from fixedin.models.guest.lines import CANNOT_LOAD
from fixedin.models.runtimes import runtimes_among
from fixedin.probing.prober import Probe
from fixedin.probing.stopping import Keep
from fixedin.reports.operator_hints import hints_for_release
from fixedin.request.model_case import describe
from fixedin.results.operators_json import known_table
from fixedin.results.remedy import Remedy
from fixedin.results.shrunk import Shrunk
from fixedin.results.why import Why
from fixedin.running.context import Context


def with_nodes(found: Why, findings: Findings, keep: Keep[Why]) -> Why:
    """The bad side is the user's own environment, and the good side that of a boundary."""
    bug = findings.bug
    links = [*findings.fixes, *findings.breaks]
    passing = links[0].shown.bracket.sides[1].trial if links else None
    shrunk = shrunk_if_any(
        bug.prober, bug.probe.trial, passing, lambda so_far: keep(_with(found, so_far))
    )
    return _with(found, shrunk) if shrunk else found


def with_operator_hints(found: Why, context: Context, case: Case, failing: Probe) -> Why:
    """Where a model file cannot be loaded, the operator table may know which operator it lacks."""
    first, last = failing.trial.steps[0].step, failing.trial.steps[-1]
    if not first.is_a_reference or not failing.result.reason.startswith(CANNOT_LOAD):
        return found
    table = known_table(context.lab.results)
    if table is None:
        return found
    ops = describe(context, first.source, case)["operators"]
    hints = []
    for package in map(names.name_of, runtimes_among(last.spec.requires)):
        hints += hints_for_release(table, ops, package, failing.versions[package])
    return replace(found, notes=[*found.notes, *hints])


def _with(found: Why, shrunk: Shrunk) -> Why:
    """A remedy is a claim about the whole command, and a script was not run with the switch."""
    remedies = list(found.remedies)
    if shrunk.optimizers and not shrunk.script:
        words = f"Switch off {' and '.join(shrunk.optimizers)}"
        versions = {shrunk.package: shrunk.failing}
        remedies.append(Remedy("workaround", versions=versions, workaround=words, is_a_switch=True))
    return replace(found, shrunk=shrunk, remedies=remedies)
