"""The JSON of the matrix."""

from __future__ import annotations

from packaging.version import Version

from fixedin.envelope import FORMAT
from fixedin.results.bisection_json import comparison_json, read_comparison
from fixedin.results.changes import Change
from fixedin.results.layout import Json, Layout
from fixedin.results.matrix import CaseInfo, Cell, Coordinate, ImageInfo, Results, RowInfo
from fixedin.results.merging import Conflict
from fixedin.results.notes import matrix_notes
from fixedin.results.run_json import read_result, result_json

_ROW = Layout(RowInfo, "name about? signature? remedy? digest?")
_CASE = Layout(CaseInfo, "name title issue? digest? rows optional? compare?", rows=_ROW)
_COORDINATE = Layout(Coordinate, "package version short after_gap step??")
_IMAGE = Layout(
    ImageInfo,
    "name family? package? version? date? yanked? subjects? pair? after_gap? optional? step??",
    pair=_COORDINATE,
)


def matrix_json(results: Results) -> Json:
    coordinates = {image.name: image.coordinates for image in results.images}
    return {
        "format": FORMAT,
        "cases": [_case_json(case) for case in results.cases],
        "images": [_IMAGE.write(image) for image in results.images],
        "cells": [_cell_json(cell, coordinates[cell.image]) for cell in results.cells],
        "notes": matrix_notes(results),
    }


def _cell_json(cell: Cell, coordinates: dict[str, str]) -> Json:
    return {
        **_place_json(cell),
        **result_json(cell.result),
        "digest": cell.digest,
        "log_file": cell.log_file,
        "coordinates": coordinates,
        "command": cell.command,
    }


def change_json(change: Change) -> Json:
    return {
        **_place_json(change.cell),
        "change": change.kind,
        "was": change.old.verdict.value if change.old else None,
        "now": change.new.verdict.value if change.new else None,
    }


def conflict_json(conflict: Conflict) -> Json:
    return {"source": conflict.source, **_place_json(conflict), "problem": conflict.problem}


def read_matrix(document: Json) -> Results:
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


def _place_json(place: Cell | Conflict) -> Json:
    return {"case": place.case, "workaround": place.workaround, "image": place.image}


def _case_json(case: CaseInfo) -> Json:
    values = _CASE.write(case, compare=comparison_json(case.comparison))
    return values | {"model": True} if case.has_a_model else values


def _read_cell(values: Json) -> Cell:
    return Cell(
        case=values["case"],
        workaround=values["workaround"],
        image=values["image"],
        result=read_result(values),
        command=values.get("command"),
        digest=values.get("digest", ""),
    )


def _read_case(values: Json) -> CaseInfo:
    comparison = read_comparison(values.get("compare"))
    return _CASE.read(values, comparison=comparison, has_a_model=bool(values.get("model")))


def _read_image(values: Json) -> ImageInfo:
    Version(values.get("version") or "0")  # raises ValueError for what is none
    return _IMAGE.read(values, pair=tuple(map(_read_coordinate, values.get("pair", ()))))


def _read_coordinate(values: Json) -> Coordinate:
    return _COORDINATE.read(values, version=str(Version(values["version"])))
