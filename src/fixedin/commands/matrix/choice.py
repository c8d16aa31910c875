"""Which `matrix` is meant: a lab's or one case's, run or only planned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.commands.matrix.command import (
    MatrixDone,
    MatrixForecast,
    MatrixOptions,
    forecast_cells,
    forecast_matrix,
    matrix,
)
from fixedin.commands.matrix.sweep import plan_sweep, sweep
from fixedin.request.adjustments import Adjustments
from fixedin.running.context import Context


@dataclass(frozen=True)
class OneCase:
    case: str | Path
    sweep: Sequence[str]
    changes: Adjustments
    torch: str | None = None


def answer_matrix(
    context: Context, wanted: MatrixOptions, one: OneCase | None
) -> MatrixDone | MatrixForecast:
    if one is None:
        return forecast_matrix(context, wanted) if wanted.plan else matrix(context, wanted)
    planned = plan_sweep(
        context, one.case, one.sweep, one.changes, {"torch": one.torch, "repeat": wanted.repeat}
    )
    if wanted.plan:
        return forecast_cells(context, planned.plan)
    return sweep(context, planned, wanted.repeat, wanted.out)
