"""What is particular to the sweeps of a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from fixedin import names
from fixedin.commands.matrix.plan import Plan
from fixedin.errors import BadInput
from fixedin.models.runtimes import DEFAULT_SWEEPS, runtime_of
from fixedin.probing.prober import Prober
from fixedin.results.matrix import Cell, Results
from fixedin.running.context import Context
from fixedin.search.confirming import FEW_RUNS

_QUICK_SECONDS = 0.4  # such a cell is run as often as a boundary's side
_TOO_SLOW_SECONDS = 30


def runtimes_side_by_side(requirements: Sequence[str]) -> list[list[str]]:
    """Returns what each family of columns sweeps. Two runtimes never run one model together."""
    runtimes, others = {}, []
    for text in requirements or DEFAULT_SWEEPS:
        runtime = runtime_of(names.package_for(names.name_of(text)))
        if runtime in runtimes:
            raise BadInput(f"--sweep: names {names.name_of(text)} twice. Keep one.")
        if runtime:
            runtimes[runtime] = text
        else:
            others.append(text)
    return [[text, *others] for text in runtimes.values()] or [others]


def with_edges_confirmed(context: Context, plan: Plan, results: Results) -> Results:
    """People install the newest release, or one beside a change. Those may have passed by luck."""
    (case,) = results.cases
    edges: list[Cell] = []
    for images in () if case.comparison else results.families.values():
        row = (results.cell(case.name, None, image.name) for image in images if not image.pair)
        ran = [cell for cell in row if cell and cell.verdict.decisive]
        for one, other in pairwise(ran):
            edges += [one, other] if one.verdict is not other.verdict else []
        edges += ran[-1:]
    chosen = {cell.key: cell for cell in edges if cell.result.seconds < _TOO_SLOW_SECONDS}
    are_quick = all(cell.result.seconds < _QUICK_SECONDS for cell in chosen.values())
    prober = Prober(context)
    probes = prober.probe([plan.trials[key] for key in chosen])
    confirmed = prober.confirm(probes, None if are_quick else FEW_RUNS)
    for key, probe in zip(list(chosen), confirmed, strict=True):
        is_cached = chosen[key].result.cached and probe.result.cached
        chosen[key] = replace(chosen[key], result=replace(probe.result, cached=is_cached))
    return replace(results, cells=tuple(chosen.get(cell.key, cell) for cell in results.cells))
