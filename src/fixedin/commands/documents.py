"""What commands print with `--json`, key by key."""

from __future__ import annotations

from typing import TypedDict

from fixedin.commands.bake import Baked
from fixedin.commands.blame import Blame
from fixedin.commands.doctor import Check, can_run
from fixedin.commands.locking import LockChanges
from fixedin.commands.matrix import MatrixDone
from fixedin.reports.bisect_answer import distinct_failures
from fixedin.results.bisection import Bisection
from fixedin.results.bisection_json import BisectionJson, bisection_json
from fixedin.results.matrix import Results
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


class CheckDocument(MatrixJson):
    changes: list[ChangeJson]


class MergeDocument(MatrixJson):
    conflicts: list[ConflictJson]


class BisectDocument(BisectionJson):
    failures: list[FailureJson]


class DifferenceJson(TypedDict):
    package: str
    good: str | None
    bad: str | None


class BlameDocument(TypedDict):
    cause: list[DifferenceJson]
    differences: list[DifferenceJson]
    signature: str | None
    reason: str
    notes: list[str]


class LockDocument(TypedDict):
    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    unavailable: dict[str, str]


class BakedJson(TypedDict):
    image: str
    tag: str | None
    reason: str
    versions: dict[str, str]


class ImagesDocument(TypedDict):
    images: list[BakedJson]


class CheckJson(TypedDict):
    name: str
    ok: bool
    detail: str


class DoctorDocument(TypedDict):
    ok: bool
    checks: list[CheckJson]


def matrix_document(done: MatrixDone) -> MatrixJson | CheckDocument:
    if done.changes is None:
        return matrix_json(done.results)
    changes = [change_json(change) for change in done.changes]
    return CheckDocument(**matrix_json(done.results), changes=changes)


def merge_document(results: Results, conflicts: list[Conflict]) -> MergeDocument:
    return {**matrix_json(results), "conflicts": list(map(conflict_json, conflicts))}


def bisect_document(found: Bisection) -> BisectDocument:
    failures = [failure_json(failure) for failure, _ in distinct_failures(found)]
    return {**bisection_json(found), "failures": failures}


def blame_document(found: Blame) -> BlameDocument:
    return {
        "cause": list(map(_difference_json, found.cause)),
        "differences": list(map(_difference_json, found.compared)),
        "signature": found.signature,
        "reason": found.reason,
        "notes": found.notes,
    }


def lock_document(done: LockChanges) -> LockDocument:
    return {
        "added": done.added,
        "changed": done.changed,
        "removed": done.removed,
        "unchanged": done.unchanged,
        "unavailable": done.unavailable,
    }


def images_document(images: list[Baked]) -> ImagesDocument:
    return {"images": list(map(_baked_json, images))}


def doctor_document(checks: list[Check]) -> DoctorDocument:
    return {"ok": can_run(checks), "checks": list(map(_check_json, checks))}


def _difference_json(difference: Difference) -> DifferenceJson:
    return {"package": difference.package, "good": difference.first, "bad": difference.second}


def _baked_json(baked: Baked) -> BakedJson:
    return {
        "image": baked.image,
        "tag": baked.tag,
        "reason": baked.reason,
        "versions": baked.versions,
    }


def _check_json(check: Check) -> CheckJson:
    return {"name": check.name, "ok": check.ok, "detail": check.detail}
