"""What commands print with `--json`, key by key."""

from __future__ import annotations

from dataclasses import asdict

from fixedin.commands.blame.answer import Blame
from fixedin.commands.doctor import Check, can_run
from fixedin.commands.matrix.bake import Baked
from fixedin.commands.matrix.command import MatrixDone, MatrixForecast
from fixedin.commands.matrix.locking import LockChanges
from fixedin.probing.causes import Cause
from fixedin.probing.mixes import Difference
from fixedin.reports.bisect_answer import distinct_failures
from fixedin.reports.rules import rules
from fixedin.results.bisection import Bisection
from fixedin.results.bisection_json import bisection_json, boundary_json
from fixedin.results.grids import Grid, grids
from fixedin.results.histories import CaseHistory, histories
from fixedin.results.layout import Json
from fixedin.results.matrix import ImageInfo, Results
from fixedin.results.matrix_json import change_json, conflict_json, matrix_json
from fixedin.results.merging import Conflict
from fixedin.results.run_json import failure_json
from fixedin.results.why import break_json


def matrix_document(done: MatrixDone) -> Json:
    document = _with_answers(done.results, done.notes)
    if done.changes is None:
        return document
    return {**document, "changes": list(map(change_json, done.changes))}


def merge_document(results: Results, conflicts: list[Conflict]) -> Json:
    document = _with_answers(results, [conflict.text for conflict in conflicts])
    return {**document, "conflicts": list(map(conflict_json, conflicts))}


def _with_answers(results: Results, notes: list[str]) -> Json:
    answers: list[Json] = []
    sentences: list[Json] = []
    for case in results.cases:
        answers += [_answer_json(case.name, history) for history in histories(results, case)]
        for grid in grids(results, case):
            sentences += [_rule_json(case.name, grid, text) for text in rules(grid)]
    document = matrix_json(results)
    notes = [*document["notes"], *notes]
    return {**document, "answers": answers, "rules": sentences, "notes": notes}


def _rule_json(case: str, grid: Grid, text: str) -> Json:
    return {"case": case, "workaround": grid.workaround, "family": grid.family, "text": text}


def plan_document(found: MatrixForecast) -> Json:
    images = {image.name: ImageInfo.of(image) for image in found.plan.images}
    cells: list[Json] = []
    for (case, row, image), known in zip(found.plan.trials, found.forecast.known, strict=True):
        cells.append(
            {
                "case": case,
                "workaround": row,
                "image": image,
                "coordinates": images[image].coordinates,
                "cached": bool(known and known.verdict.observed),
                "unavailable": known.reason if known and not known.verdict.observed else None,
            }
        )
    return {
        "cells": cells,
        "download_bytes": found.forecast.needs.download_bytes,
        "disk_bytes": found.forecast.needs.disk_bytes,
        "free_bytes": found.forecast.free_bytes,
        "notes": found.notes,
    }


def _answer_json(case: str, history: CaseHistory) -> Json:
    return {
        "case": case,
        "package": history.known.package,
        "outcome": history.known.outcome,
        "pin": history.bisection.pin if history.bisection else None,
        "boundaries": list(map(boundary_json, history.known.boundaries)),
    }


def bisect_document(found: Bisection) -> Json:
    failures = [failure_json(failure) for failure, _ in distinct_failures(found)]
    return {**bisection_json(found), "failures": failures}


def blame_document(found: Blame) -> Json:
    return {
        "cause": [
            _culprit_json(change, found.releases.get(change.package)) for change in found.cause
        ],
        "breaks": list(map(break_json, found.breaks)),
        "pins": found.pins,
        "cause_sets": [[change.package for change in cause] for cause in found.causes],
        "differences": list(map(_difference_json, found.compared)),
        "signature": found.signature,
        "reason": found.reason,
        "tests": list(found.tests),
        "own_code": found.is_own_code,
        "notes": list(dict.fromkeys(found.notes)),
    }


def lock_document(done: LockChanges) -> Json:
    return {**asdict(done), "notes": done.notes}


def images_document(images: list[Baked]) -> Json:
    notes = [f"{baked.image}: unavailable: {baked.reason}" for baked in images if not baked.tag]
    return {"images": list(map(asdict, images)), "notes": notes}


def doctor_document(checks: list[Check]) -> Json:
    notes = [f"{check.name}: {check.detail}" for check in checks if not check.ok]
    return {"ok": can_run(checks), "checks": list(map(asdict, checks)), "notes": notes}


def _difference_json(difference: Difference) -> Json:
    return {"package": difference.package, "good": difference.first, "bad": difference.second}


def _culprit_json(change: Difference, release: Cause | None) -> Json:
    return {
        **_difference_json(change),
        "last_good": release.bracket.passing if release else None,
        "first_bad": release.bracket.failing if release else None,
    }
