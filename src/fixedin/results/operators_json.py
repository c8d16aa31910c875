"""The operator table as a file, and where to find one."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from fixedin.envelope import FORMAT
from fixedin.errors import BadInput
from fixedin.results.folder import json_lines
from fixedin.results.layout import Json, Layout
from fixedin.results.operators import OperatorTable, OpResult, Regression, RuntimeRelease
from fixedin.text import MAX_GENERATED_FILE, read_text, shown

TABLE_FILE = "operators.json"
REGRESSION = Layout(Regression, "test op package before after result reason runs untested")

_RELEASE = Layout(RuntimeRelease, "package version date python where")
# In a clone this is a link to results/. A wheel has the file itself.
_SHIPPED = Path(__file__).parent


def table_bytes(table: OperatorTable) -> bytes:
    """A test names only the releases where its result changes, so a new one changes few lines."""
    tests = []
    for op, own in table.tests.items():
        for test in own:
            changes = {package: _changes(test, one) for package, one in table.columns.items()}
            tests.append({"test": test, "op": op, **changes})
    document = {
        "format": FORMAT,
        "onnx": table.onnx,
        "releases": list(map(_RELEASE.write, table.releases)),
        "regressions": list(map(REGRESSION.write, table.regressions)),
        "tests": tests,
    }
    return json_lines(document)


def read_table(folder: Path) -> OperatorTable | None:
    path = folder / TABLE_FILE
    if not path.exists():
        return None
    try:
        document = json.loads(read_text(path, MAX_GENERATED_FILE))
        if document["format"] > FORMAT:
            raise BadInput(f"{shown(path)}: format: made by a newer fixedin. Upgrade fixedin.")
        return _table(document)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(
            f"{shown(path)}: this table cannot be read ({error!r}). "
            "Restore the file from version control, or delete it and run again."
        ) from None


def known_table(folder: Path) -> OperatorTable | None:
    """Returns the table that comes with fixedin, with what the folder's own adds to it."""
    shipped, own = read_table(_SHIPPED), read_table(folder)
    if shipped is None or own is None or shipped.onnx != own.onnx:
        return own or shipped
    return shipped.with_results(own.releases, own.regressions)


def _changes(test: str, columns: list[RuntimeRelease]) -> dict[str, OpResult | None]:
    """None stands for "not run"."""
    changes: dict[str, OpResult | None] = {}
    last = None
    for release in columns:
        result = release.results.get(test)
        if result is not last:
            changes[release.version] = last = result
    return changes


def _table(document: Json) -> OperatorTable:
    releases = []
    latest: dict[str, dict[str, OpResult]] = {}  # by package
    for values in document["releases"]:
        package, version = values["package"], values["version"]
        results = latest[package] = dict(latest.get(package, {}))
        for line in document["tests"]:
            changes = line[package]
            if changes.get(version):
                results[line["test"]] = OpResult(changes[version])
            elif version in changes:
                del results[line["test"]]
        releases.append(_RELEASE.read(values, results=results))
    operators = {line["test"]: line["op"] for line in document["tests"]}
    regressions = map(REGRESSION.read, document["regressions"])
    typed = [replace(found, result=OpResult(found.result)) for found in regressions]
    return OperatorTable(document["onnx"], operators).with_results(releases, typed)
