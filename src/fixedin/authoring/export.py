"""`export`: a failing and a passing side, each proven by a run, written as a folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.authoring.folders import refuse_occupied, write_new
from fixedin.authoring.reproducer import ExportedSide, reproducer_files
from fixedin.commands.comparing import run_or_fail
from fixedin.commands.request import Adjustments, Request, read_request
from fixedin.errors import FixedinError
from fixedin.model import Asset, Trial
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.folder import read_results
from fixedin.results.matrix import Results
from fixedin.running.context import Context


@dataclass(frozen=True)
class Exported:
    folder: Path
    files: list[str]
    sides: list[ExportedSide]


def export(
    context: Context,
    case: str | Path,
    changes: Adjustments,
    passing: Sequence[str],
    out: Path | None,
    stored_copy: Callable[[Asset], Path],
) -> Exported:
    request = read_request(context, case, changes)
    folder = out or Path(f"{request.case.name}-reproducer")
    refuse_occupied(folder, "Remove it, or name another folder with --out.")
    stored = read_results(context.lab.results) if context.lab.owns(request.case) else Results()
    known = (
        b
        for b in stored.bisections
        if (b.case, b.digest) == (request.case.name, request.trial.digest)
    )
    bisection = next(known, None)
    trials = [each.trial for each in _failing(request, bisection)]
    sides = [
        _first_with(context, "failing", Verdict.BUG, trials, "Name one with --with or --image")
    ]
    if passing:
        chosen = read_request(
            context, case, replace(changes, requires=[*changes.requires, *passing])
        )
        sides.append(_first_with(context, "passing", Verdict.PASS, [chosen.trial], "Fix --passing"))
    else:
        for candidate in _passing(request, bisection, stored):
            (result,) = run_or_fail(context, [candidate.trial])
            if result.verdict is Verdict.PASS:
                trial = candidate.trial
                sides.append(ExportedSide("passing", trial, context.runs.locks(trial), result))
                break
    files: dict[str, str | bytes] = dict(reproducer_files(request.case, sides, bisection))
    assets = {a.name: a for side in sides for each in side.trial.steps for a in each.step.files}
    for name, asset in assets.items():
        files[f"steps/{name}"] = stored_copy(asset).read_bytes()
    return Exported(folder, sorted(write_new(folder, files)), sides)


def _first_with(
    context: Context, name: str, verdict: Verdict, trials: Sequence[Trial], advice: str
) -> ExportedSide:
    for trial in trials:
        (result,) = run_or_fail(context, [trial])
        if result.verdict is verdict:
            return ExportedSide(name, trial, context.runs.locks(trial), result)
    reason = f" ({result.reason})" if result.reason else ""
    raise FixedinError(f"No {name} version to export: it gives {result.verdict}{reason}. {advice}.")


def _failing(request: Request, bisection: Bisection | None) -> Iterator[Request]:
    """The release next to the passing one where a bisect found it; else the case as it stands."""
    if bisection and bisection.pin:
        last = bisection.boundaries[-1]
        yield _at(request, bisection.package, last.before if last.change == "fixed" else last.after)
    yield request


def _passing(request: Request, bisection: Bisection | None, stored: Results) -> Iterator[Request]:
    """The bisected fix, else a column that passes after one that fails, else a workaround."""
    if bisection and bisection.pin:
        last = bisection.boundaries[-1]
        yield _at(request, bisection.package, last.after if last.change == "fixed" else last.before)
    for images in stored.families.values():
        after_bug = False
        for image in images:
            cell = stored.cell(request.case.name, None, image.name)
            if (
                cell
                and cell.verdict is Verdict.PASS
                and after_bug
                and image.package
                and image.version
            ):
                yield _at(request, image.package, image.version)
                break
            after_bug = after_bug or bool(cell and cell.verdict is Verdict.BUG)
    yield from (replace(request, row=row) for row in request.case.workarounds if row.remedy)


def _at(request: Request, package: str, version: str) -> Request:
    if package == "python":
        return replace(request, python=f"=={version}.*")
    return replace(request, requires=(*request.requires, f"{package}=={version}"))
