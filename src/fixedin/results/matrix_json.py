"""The JSON of the matrix, key by key."""

from __future__ import annotations

from typing import Any, TypedDict

from packaging.version import Version

from fixedin.envelope import FORMAT
from fixedin.results.bisection_json import ComparisonJson, comparison_json, read_comparison
from fixedin.results.changes import Change
from fixedin.results.matrix import CaseInfo, Cell, Coordinate, ImageInfo, Results, RowInfo
from fixedin.results.merging import Conflict
from fixedin.results.notes import matrix_notes
from fixedin.results.run_json import ResultJson, read_result, result_json


class RowJson(TypedDict):
    name: str | None
    about: str
    signature: str | None
    remedy: bool
    digest: str


class CaseJson(TypedDict):
    name: str
    title: str
    issue: str | None
    digest: str
    rows: list[RowJson]
    optional: bool
    compare: ComparisonJson | None


class CoordinateJson(TypedDict):
    package: str
    version: str
    short: str
    after_gap: bool


class ImageJson(TypedDict):
    name: str
    family: str | None
    package: str | None
    version: str | None
    date: str | None
    yanked: bool
    subjects: list[str]
    pair: list[CoordinateJson]
    after_gap: bool
    optional: bool


class PlaceJson(TypedDict):
    case: str
    workaround: str | None
    image: str


class CellJson(PlaceJson, ResultJson):
    digest: str
    log_file: str | None
    coordinates: dict[str, str]
    command: str | None


class ChangeJson(PlaceJson):
    change: str
    was: str | None
    now: str | None


class ConflictJson(PlaceJson):
    source: str
    problem: str


class MatrixJson(TypedDict):
    format: int
    cases: list[CaseJson]
    images: list[ImageJson]
    cells: list[CellJson]
    notes: list[str]


def matrix_json(results: Results) -> MatrixJson:
    coordinates = {image.name: image.coordinates for image in results.images}
    return {
        "format": FORMAT,
        "cases": [_case_json(case) for case in results.cases],
        "images": [_image_json(image) for image in results.images],
        "cells": [_cell_json(cell, coordinates[cell.image]) for cell in results.cells],
        "notes": matrix_notes(results),
    }


def _cell_json(cell: Cell, coordinates: dict[str, str]) -> CellJson:
    return {
        **_place_json(cell),
        **result_json(cell.result),
        "digest": cell.digest,
        "log_file": cell.log_file,
        "coordinates": coordinates,
        "command": cell.command,
    }


def change_json(change: Change) -> ChangeJson:
    return {
        **_place_json(change.cell),
        "change": change.kind,
        "was": change.old.verdict.value if change.old else None,
        "now": change.new.verdict.value if change.new else None,
    }


def conflict_json(conflict: Conflict) -> ConflictJson:
    return {"source": conflict.source, **_place_json(conflict), "problem": conflict.problem}


def read_matrix(document: dict[str, Any]) -> Results:
    """Only the cells are needed. A case or an image that is not described gets its bare name."""
    cells = tuple(_read_cell(cell) for cell in document["cells"])
    cases = {case["name"]: _read_case(case) for case in document.get("cases", [])}
    images = {image["name"]: _read_image(image) for image in document.get("images", [])}
    undescribed: dict[str, dict[str | None, RowInfo]] = {}
    for cell in cells:
        images.setdefault(cell.image, ImageInfo(cell.image))
        if cell.case not in cases:
            rows = undescribed.setdefault(cell.case, {None: RowInfo(None)})
            rows.setdefault(cell.workaround, RowInfo(cell.workaround, remedy=True))
    for name, rows in undescribed.items():
        cases[name] = CaseInfo(name, name, rows=tuple(rows.values()))
    return Results(tuple(cases.values()), tuple(images.values()), cells)


def _place_json(place: Cell | Conflict) -> PlaceJson:
    return {"case": place.case, "workaround": place.workaround, "image": place.image}


def _case_json(case: CaseInfo) -> CaseJson:
    return {
        "name": case.name,
        "title": case.title,
        "issue": case.issue,
        "digest": case.digest,
        "rows": [_row_json(row) for row in case.rows],
        "optional": case.optional,
        "compare": comparison_json(case.comparison),
    }


def _row_json(row: RowInfo) -> RowJson:
    return {
        "name": row.name,
        "about": row.about,
        "signature": row.signature,
        "remedy": row.remedy,
        "digest": row.digest,
    }


def _image_json(image: ImageInfo) -> ImageJson:
    return {
        "name": image.name,
        "family": image.family,
        "package": image.package,
        "version": image.version,
        "date": image.date,
        "yanked": image.yanked,
        "subjects": list(image.subjects),
        "pair": [_coordinate_json(side) for side in image.pair],
        "after_gap": image.after_gap,
        "optional": image.optional,
    }


def _coordinate_json(side: Coordinate) -> CoordinateJson:
    return {
        "package": side.package,
        "version": side.version,
        "short": side.short,
        "after_gap": side.after_gap,
    }


def _read_cell(values: dict[str, Any]) -> Cell:
    return Cell(
        case=values["case"],
        workaround=values["workaround"],
        image=values["image"],
        result=read_result(values),
        command=values.get("command"),
        digest=values.get("digest", ""),
    )


def _read_case(values: dict[str, Any]) -> CaseInfo:
    return CaseInfo(
        name=values["name"],
        title=values["title"],
        issue=values.get("issue"),
        digest=values.get("digest", ""),
        rows=tuple(_read_row(row) for row in values["rows"]),
        comparison=read_comparison(values.get("compare")),
        optional=values.get("optional", False),
    )


def _read_row(values: dict[str, Any]) -> RowInfo:
    return RowInfo(
        name=values["name"],
        about=values.get("about", ""),
        signature=values.get("signature"),
        remedy=values.get("remedy", False),
        digest=values.get("digest", ""),
    )


def _read_image(values: dict[str, Any]) -> ImageInfo:
    Version(values.get("version") or "0")  # raises ValueError for what is none
    return ImageInfo(
        name=values["name"],
        family=values.get("family"),
        package=values.get("package"),
        version=values.get("version"),
        date=values.get("date"),
        yanked=values.get("yanked", False),
        subjects=tuple(values.get("subjects", ())),
        pair=tuple(map(_read_coordinate, values.get("pair", ()))),
        after_gap=values.get("after_gap", False),
        optional=values.get("optional", False),
    )


def _read_coordinate(values: dict[str, Any]) -> Coordinate:
    version = str(Version(values["version"]))
    return Coordinate(values["package"], version, values["short"], values["after_gap"])
