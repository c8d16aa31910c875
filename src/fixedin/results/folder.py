"""The results folder: read back whole, and written so that equal results are equal bytes."""

from __future__ import annotations

import fcntl
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fixedin.envelope import FORMAT
from fixedin.errors import BadInput
from fixedin.lab.tables import plain_name
from fixedin.oracles.failures import scrubbed
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.bisection_json import bisection_json, read_bisection
from fixedin.results.explanation import Explanation, explanation_json, read_explanation
from fixedin.results.matrix import Cell, Results
from fixedin.results.matrix_json import matrix_json, read_matrix
from fixedin.storage.cache import write_whole
from fixedin.text import clipped, printable, shown

T = TypeVar("T")

_MAX_STORED_LOG = 20_000


def read_results(place: Path) -> Results:
    """From a results folder, or a matrix.json by any name. A folder without one has no cells."""
    path = place if place.is_file() else place / "matrix.json"
    results = _read(path, read_matrix) if path.exists() else Results()
    for name in {name for cell in results.cells for name in cell.key if name}:  # these become paths
        plain_name(name, f"{shown(path)}: cells")
    files = sorted((path.parent / "bisect").glob("*.json"))
    bisections = tuple(_read(file, read_bisection) for file in files)
    for file, bisection in zip(files, bisections, strict=True):
        plain_name(bisection.case, f"{shown(file)}: case")
        plain_name(bisection.package, f"{shown(file)}: package")
        if bisection.workaround:
            plain_name(bisection.workaround, f"{shown(file)}: workaround")
    cells = tuple(_with_log(cell, path.parent) for cell in results.cells)
    explanations = tuple(map(_read_explanation, sorted((path.parent / "explain").glob("*.json"))))
    return replace(results, cells=cells, bisections=bisections, explanations=explanations)


def _read_explanation(file: Path) -> Explanation:
    found = _read(file, read_explanation)
    plain_name(found.case, f"{shown(file)}: case")
    plain_name(found.package, f"{shown(file)}: package")
    return found


def existing_results(place: Path) -> Results:
    if not place.is_file() and not (place / "matrix.json").is_file():
        raise BadInput(f"{shown(place)}: no matrix.json there. Run `fixedin matrix` first.")
    return read_results(place)


def committed(place: Path) -> Results:
    """The results as git's HEAD has them."""
    path = place if place.is_file() else place / "matrix.json"
    command = ["git", "-C", str(path.parent), "show", f"HEAD:./{path.name}"]
    try:
        data = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        raise BadInput(
            f"--check: git has no {shown(path)} at HEAD. Name the older results: --check OLD."
        ) from None
    return _read(path, read_matrix, data)


def update_results(
    folder: Path, change: Callable[[Results], Results], pages: Callable[[Results], dict[str, str]]
) -> Results:
    """Reads, changes and writes under a lock, so that two labs lose none of each other's cells."""
    with _locked(folder):
        stored = read_results(folder)
        results = change(stored)
        results = replace(results, cells=tuple(map(_as_stored, results.cells)))
        write_logs(folder, results)
        for bisection in results.bisections:
            if bisection in stored.bisections:
                continue
            write_whole(folder / "bisect" / bisection_name(bisection, "json"), _stable(bisection))
        for found in results.explanations:
            path = folder / "explain" / f"{found.case}.{found.package}.json"
            write_whole(path, json_lines(explanation_json(found)))
        if results.cases:
            write_whole(folder / "matrix.json", json_lines(matrix_json(results)))
            for page, text in pages(results).items():
                write_whole(folder / page, text.encode())
        needed = {cell.log_file for cell in results.cells}
        for cell in stored.cells:
            if cell.log_file and cell.log_file not in needed:
                _remove(folder, folder / cell.log_file)
    return results


def output_folder(out: Path | None) -> Path | None:
    if out is not None and any(path.is_file() for path in (out, *out.parents)):
        raise BadInput(f"--out: {shown(out)} is a file, or under one. Name a folder.")
    return out


def write_logs(folder: Path, results: Results) -> None:
    for cell in results.cells:
        if cell.log_file and cell.result.log:
            write_whole(folder / cell.log_file, cell.result.log.encode())


def bisection_name(bisection: Bisection, suffix: str) -> str:
    row = f"+{bisection.workaround}" if bisection.workaround else ""
    return f"{bisection.case}{row}.{bisection.package}.{suffix}"


def json_lines(document: Mapping[str, object]) -> bytes:
    """JSON with one list item a line, so that a changed cell is a one-line diff."""

    def value(item: object) -> str:
        if isinstance(item, list) and item:
            return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in item) + "\n ]"
        return json.dumps(item)

    pairs = (f" {json.dumps(key)}: {value(item)}" for key, item in document.items())
    return ("{\n" + ",\n".join(pairs) + "\n}\n").encode()


def _stable(bisection: Bisection) -> bytes:
    document = bisection_json(bisection)
    for probe in (*document["probes"], *document["today"]):
        probe["cached"] = False
    return json_lines(document)


def _as_stored(cell: Cell) -> Cell:
    log = cell.result.log if cell.verdict.failed else ""
    if len(log) > _MAX_STORED_LOG + 100:  # what is clipped once stays as it is
        log = clipped(log, _MAX_STORED_LOG)
    counts = cell.result.counts if cell.verdict is Verdict.FLAKY else {}
    result = replace(cell.result, cached=False, counts=counts, log=scrubbed(printable(log)))
    return replace(cell, result=result)


def _with_log(cell: Cell, folder: Path) -> Cell:
    if cell.log_file:
        with suppress(OSError):
            log = (folder / cell.log_file).read_text("utf-8", "replace")
            return replace(cell, result=replace(cell.result, log=log))
    return cell


def _read(path: Path, build: Callable[[dict[str, Any]], T], data: bytes | None = None) -> T:
    try:
        document = json.loads(data or path.read_bytes())
        if document["format"] > FORMAT:
            raise BadInput(f"{shown(path)}: format: made by a newer fixedin. Upgrade fixedin.")
        return build(document)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(
            f"{shown(path)}: these results cannot be read ({error!r}). "
            "Restore the file from version control, or delete it and run again."
        ) from None


def _remove(folder: Path, path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):
        while (path := path.parent) != folder:
            path.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
