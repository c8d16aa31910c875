"""Which `matrix` is meant: a lab's or one case's, run or only planned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.commands.adjustments import Adjustments
from fixedin.commands.matrix import (
    MatrixDone,
    MatrixForecast,
    MatrixOptions,
    forecast_cells,
    forecast_matrix,
    matrix,
)
from fixedin.commands.sweep import plan_sweep, sweep
from fixedin.running.context import Context


@dataclass(frozen=True)
class OneCase:
    case: str | Path
    sweeps: Sequence[str]
    changes: Adjustments


def answer_matrix(
    context: Context, wanted: MatrixOptions, one: OneCase | None
) -> MatrixDone | MatrixForecast:
    if one is None:
        return forecast_matrix(context, wanted) if wanted.plan else matrix(context, wanted)
    planned = plan_sweep(context, one.case, one.sweeps, one.changes)
    if wanted.plan:
        return forecast_cells(context, planned.plan)
    return sweep(context, planned, wanted.repeat, wanted.out)
