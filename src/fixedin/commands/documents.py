"""What commands print with `--json`, key by key."""

from __future__ import annotations

from typing import TypedDict

from fixedin.commands.bake import Baked
from fixedin.commands.blame import Blame
from fixedin.commands.blame_release import Culprit
from fixedin.commands.doctor import Check, can_run
from fixedin.commands.locking import LockChanges
from fixedin.commands.matrix import MatrixDone, MatrixForecast
from fixedin.reports.bisect_answer import distinct_failures
from fixedin.reports.rules import rules
from fixedin.results.bisection import Bisection
from fixedin.results.bisection_json import (
    BisectionJson,
    BoundaryJson,
    bisection_json,
    boundary_json,
)
from fixedin.results.grids import Grid, grids
from fixedin.results.histories import History, histories
from fixedin.results.matrix import ImageInfo, Results
from fixedin.results.matrix_json import (
    ChangeJson,
    ConflictJson,
    MatrixJson,
    change_json,
    conflict_json,
    matrix_json,
)
from fixedin.results.merging import Conflict
from fixedin.results.run_json import FailureJson, failure_json
from fixedin.search.mixes import Difference


class RuleJson(TypedDict):
    case: str
    workaround: str | None
    family: str
    text: str


class PlannedCellJson(TypedDict):
    case: str
    workaround: str | None
    image: str
    coordinates: dict[str, str]
    cached: bool
    unavailable: str | None


class PlanDocument(TypedDict):
    cells: list[PlannedCellJson]
    download_bytes: int
    disk_bytes: int
    free_bytes: int
    notes: list[str]


class AnswerJson(TypedDict):
    case: str
    package: str
    outcome: str
    pin: str | None
    boundaries: list[BoundaryJson]


class MatrixDocument(MatrixJson):
    answers: list[AnswerJson]
    rules: list[RuleJson]


class CheckDocument(MatrixDocument):
    changes: list[ChangeJson]


class MergeDocument(MatrixDocument):
    conflicts: list[ConflictJson]


class BisectDocument(BisectionJson):
    failures: list[FailureJson]


class DifferenceJson(TypedDict):
    package: str
    good: str | None
    bad: str | None


class CulpritJson(DifferenceJson):
    last_good: str | None
    first_bad: str | None


class BlameDocument(TypedDict):
    cause: list[CulpritJson]
    pins: list[str]
    cause_sets: list[list[str]]
    differences: list[DifferenceJson]
    signature: str | None
    reason: str
    tests: list[str]
    own_code: bool
    notes: list[str]


class LockDocument(TypedDict):
    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    unavailable: dict[str, str]
    notes: list[str]


class BakedJson(TypedDict):
    image: str
    tag: str | None
    reason: str
    versions: dict[str, str]


class ImagesDocument(TypedDict):
    images: list[BakedJson]
    notes: list[str]


class CheckJson(TypedDict):
    name: str
    ok: bool
    detail: str
    fix: str | None


class DoctorDocument(TypedDict):
    ok: bool
    checks: list[CheckJson]
    notes: list[str]


def matrix_document(done: MatrixDone) -> MatrixDocument | CheckDocument:
    document = _with_answers(done.results, done.notes)
    if done.changes is None:
        return document
    return CheckDocument(**document, changes=[change_json(change) for change in done.changes])


def merge_document(results: Results, conflicts: list[Conflict]) -> MergeDocument:
    document = _with_answers(results, [conflict.text for conflict in conflicts])
    return {**document, "conflicts": list(map(conflict_json, conflicts))}


def _with_answers(results: Results, notes: list[str]) -> MatrixDocument:
    answers: list[AnswerJson] = []
    sentences: list[RuleJson] = []
    for case in results.cases:
        answers += [_answer_json(case.name, history) for history in histories(results, case)]
        for grid in grids(results, case):
            sentences += [_rule_json(case.name, grid, text) for text in rules(grid)]
    document = matrix_json(results)
    notes = [*document["notes"], *notes]
    return {**document, "answers": answers, "rules": sentences, "notes": notes}


def _rule_json(case: str, grid: Grid, text: str) -> RuleJson:
    return {"case": case, "workaround": grid.workaround, "family": grid.family, "text": text}


def plan_document(found: MatrixForecast) -> PlanDocument:
    images = {image.name: ImageInfo.of(image) for image in found.plan.images}
    cells: list[PlannedCellJson] = []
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


def _answer_json(case: str, history: History) -> AnswerJson:
    return {
        "case": case,
        "package": history.known.package,
        "outcome": history.known.outcome,
        "pin": history.bisection.pin if history.bisection else None,
        "boundaries": list(map(boundary_json, history.known.boundaries)),
    }


def bisect_document(found: Bisection) -> BisectDocument:
    failures = [failure_json(failure) for failure, _ in distinct_failures(found)]
    return {**bisection_json(found), "failures": failures}


def blame_document(found: Blame) -> BlameDocument:
    return {
        "cause": list(map(_culprit_json, found.cause)),
        "pins": found.pins,
        "cause_sets": [[culprit.change.package for culprit in cause] for cause in found.causes],
        "differences": list(map(_difference_json, found.compared)),
        "signature": found.signature,
        "reason": found.reason,
        "tests": found.tests,
        "own_code": found.is_own_code,
        "notes": found.notes,
    }


def lock_document(done: LockChanges) -> LockDocument:
    return {
        "added": done.added,
        "changed": done.changed,
        "removed": done.removed,
        "unchanged": done.unchanged,
        "unavailable": done.unavailable,
        "notes": done.notes,
    }


def images_document(images: list[Baked]) -> ImagesDocument:
    notes = [f"{baked.image}: unavailable: {baked.reason}" for baked in images if not baked.tag]
    return {"images": list(map(_baked_json, images)), "notes": notes}


def doctor_document(checks: list[Check]) -> DoctorDocument:
    notes = [f"{check.name}: {check.detail}" for check in checks if not check.ok]
    return {"ok": can_run(checks), "checks": list(map(_check_json, checks)), "notes": notes}


def _difference_json(difference: Difference) -> DifferenceJson:
    return {"package": difference.package, "good": difference.first, "bad": difference.second}


def _culprit_json(culprit: Culprit) -> CulpritJson:
    change = _difference_json(culprit.change)
    return {**change, "last_good": culprit.last_good, "first_bad": culprit.first_bad}


def _baked_json(baked: Baked) -> BakedJson:
    return {
        "image": baked.image,
        "tag": baked.tag,
        "reason": baked.reason,
        "versions": baked.versions,
    }


def _check_json(check: Check) -> CheckJson:
    return {"name": check.name, "ok": check.ok, "detail": check.detail, "fix": check.fix}
