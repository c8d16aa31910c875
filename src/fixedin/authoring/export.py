"""`export`: a failing and a passing side, each proven by a run, written as a folder."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.authoring.folders import refuse_occupied, write_new
from fixedin.authoring.model_export import StoredFiles, model_export
from fixedin.authoring.reproducer import ExportedSide, reproducer_files
from fixedin.authoring.requirement_files import index_notes
from fixedin.errors import BadInput, FixedinError
from fixedin.lab.given import has_models
from fixedin.outcomes import Result, Verdict
from fixedin.probing.prober import Prober
from fixedin.reports.explain_answer import explain_markdown
from fixedin.request.adjustments import Adjustments
from fixedin.request.images import all_images
from fixedin.request.request import (
    Request,
    is_as_stored,
    read_request,
    stored_results,
)
from fixedin.results.histories import CaseHistory, columns_of, histories
from fixedin.results.matrix import Cell
from fixedin.running.context import Context


@dataclass(frozen=True)
class Exported:
    folder: Path
    files: list[str]
    sides: list[ExportedSide]

    @property
    def notes(self) -> list[str]:
        notes = [note for side in self.sides for note in side.result.notes]
        for side in self.sides:
            for placed in side.trial.steps:
                notes += index_notes(placed.spec.index)
        if len(self.sides) == 1:
            notes.append("No passing version is known. Bisect the case first, or give --passing.")
        return list(dict.fromkeys(notes))


def export(
    context: Context,
    case: str | Path | None,
    changes: Adjustments,
    passing: Sequence[str],
    out: Path | None,
    store: StoredFiles,
) -> Exported:
    request = read_request(context, case, changes)
    if request.case.comparison:
        raise BadInput(
            f"{request.case.name} compares releases, and a reproducer has to fail by itself. "
            "Give --bad-output, or make it assert and give --signature."
        )
    needs_the_hub = any(map(has_models, request.case.steps))
    if request.home or request.additions or needs_the_hub:
        raise BadInput(
            "A reproducer installs everything from the index, so it cannot hold a project, a "
            "package of your own or a model from --hf. Export a script that needs none of them."
        )
    folder = out or Path(f"{request.case.name}-reproducer")
    refuse_occupied(folder, "Remove it, or name another folder with --out.")
    stored, info = stored_results(context.lab, request)
    pasts = histories(stored, info) if info else []
    cells = [cell for _, cell in columns_of(stored, info, None)] if info else []
    is_plain = is_as_stored(request, info)
    candidates = _failing(context, request, pasts, cells) if is_plain else iter([request])
    failing, result = _first_with(context, Verdict.BUG, candidates)
    if failing is None:
        raise _no_side("failing", result, "Name one with --with or --image")
    sides = [_side(context, "failing", failing, result)]
    if passing:
        requires = [*changes.requires, *passing]
        chosen = read_request(context, case, replace(changes, requires=requires))
        fixed, result = _first_with(context, Verdict.PASS, [chosen])
        if fixed is None:
            raise _no_side("passing", result, "Check --passing")
    else:
        fixed, result = _first_with(context, Verdict.PASS, _passing(request, failing, pasts))
    if fixed:
        sides.append(_side(context, "passing", fixed, result))
    of_a_model = model_export(context, sides, store) if request.case.has_a_model else None
    sides = of_a_model.sides if of_a_model else sides
    sections: list[str] = []
    if of_a_model and of_a_model.title:  # the stored results would name the user's nodes
        titled, bisection = replace(request.case, title=of_a_model.title), None
        sections += of_a_model.sections
    else:
        titled = request.case
        bisection = next((past.bisection for past in pasts if past.bisection and is_plain), None)
        for found in stored.explanations_of(info) if info and is_plain else ():
            sections += ["## Which change", "", *explain_markdown(found)]
    files: dict[str, str | Path] = dict(reproducer_files(titled, sides, bisection))
    if sections:
        files["ISSUE.md"] = "\n".join([str(files["ISSUE.md"]), *sections, ""])
    for side in sides:
        for asset in side.trial.assets:
            files[f"steps/{asset.name}"] = store.copy_of(asset)
        for placed in side.trial.steps:
            files |= {f"steps/{name}/.gitkeep": "" for name in placed.step.folders}
    return Exported(folder, sorted(write_new(folder, files)), sides)


def _first_with(
    context: Context, verdict: Verdict, candidates: Iterable[Request]
) -> tuple[Request | None, Result]:
    """The first candidate that gives the verdict, and the last result that was seen."""
    result = Result(Verdict.NOT_APPLICABLE)
    for candidate in candidates:
        (result,) = Prober(context).results([candidate.trial])
        if result.verdict is verdict:
            return candidate, result
    return None, result


def _side(context: Context, name: str, request: Request, result: Result) -> ExportedSide:
    return ExportedSide(name, request.trial, context.runs.locks(request.trial), result)


def _no_side(name: str, result: Result, advice: str) -> FixedinError:
    reason = f" ({result.reason})" if result.reason else ""
    return FixedinError(
        f"No {name} version to export: it gives {result.verdict}{reason}. {advice}."
    )


def _failing(
    context: Context, request: Request, pasts: list[CaseHistory], cells: list[Cell]
) -> Iterator[Request]:
    """The side of a bisected boundary; else the case as it stands; else a failing cell."""
    for past in pasts:
        if past.bisection and past.bisection.pin:
            last = past.known.boundaries[-1]
            version = last.before if last.change == "fixed" else last.after
            yield _at(request, past.known.package, version)
    yield request
    with_bug = [cell.image for cell in reversed(cells) if cell.verdict is Verdict.BUG]
    images = {image.name: image for image in all_images(context)} if with_bug else {}
    yield from (replace(request, image=images[name]) for name in with_bug if name in images)
    for past in pasts:
        for version in past.known.versions_with(Verdict.BUG)[-1:]:
            yield _at(request, past.known.package, version)


def _passing(request: Request, failing: Request, pasts: list[CaseHistory]) -> Iterator[Request]:
    """The passing side of the newest boundary, else a workaround."""
    for past in pasts:
        if past.known.pin:
            last = past.known.boundaries[-1]
            version = last.after if last.change == "fixed" else last.before
            yield _at(failing, past.known.package, version)
    yield from (replace(failing, row=row) for row in request.case.workarounds if row.remedy)


def _at(request: Request, package: str, version: str) -> Request:
    if package == "python":
        return replace(request, python=f"=={version}.*")
    return replace(request, requires=(*request.requires, f"{package}=={version}"))
