"""Case files: a folder with `case.toml`, or one script."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.assets import folder_files, tidy
from fixedin.lab.conda_specs import checked_specs, merged_specs
from fixedin.lab.model_steps import is_model
from fixedin.lab.questions import as_of, comparison_of
from fixedin.lab.script import read_header
from fixedin.lab.steps import STEP_KEYS, CaseFolder, StepLine, split_step
from fixedin.lab.surroundings import Surroundings
from fixedin.lab.tables import Table, inner_path, plain_name
from fixedin.model import Asset, Case, Comparison, Limits, Step, Workaround
from fixedin.oracles.patterns import check_signature
from fixedin.text import one_line, shown, suggestion

MAX_TIMEOUT = 86_400
MIN_MEMORY_MB, MAX_MEMORY_MB = 32, 1 << 22
MAX_THREADS = 1024
_CASE_KEYS = (
    *("title", "issue", "steps", "signature", "bad_output", "fails_in", "workarounds", "files"),
    *("images", "optional", "timeout", "memory_mb", "threads"),
    *("compare", "rtol", "atol", "factor", "reference", "as_of", "conda"),
)


def load_case(path: Path, given: tuple[Asset, ...] = (), wanted: Collection[str] = ()) -> Case:
    """Reads the case at `path`.

    `given` files join, or replace, its `[files]`. `wanted` are the command line's packages.
    """
    if path.name == "case.toml":
        path = path.parent
    if path.is_dir():
        return _folder_case(path, given, wanted)
    path = path.resolve() if path.is_symlink() else path
    table = _own_table(path)
    is_in_a_lab = tidy(path).parent.name == "cases"
    if is_in_a_lab or {"steps", "workarounds", "fails_in"} & set(table.values):
        around = Surroundings.closed(path.parent)
    else:
        around = Surroundings.of_lone_script(path)
    folder = CaseFolder(around, (), _downloads(table, given), wanted)
    return _case(path.stem, table, [folder], _lines(table, path.name))


def _folder_case(path: Path, given: tuple[Asset, ...], wanted: Collection[str]) -> Case:
    if not (path / "case.toml").is_file():
        raise BadInput(f"{shown(path)}: no case.toml here. Add one, or name a script.")
    table = Table.load(path / "case.toml")
    table.allow((*_CASE_KEYS, "steps_from"))
    folders = [_case_folder(table, given, wanted)]
    if lender := _lender(table):
        folders.append(_case_folder(lender, given, wanted))
    return _case(path.resolve().name, table, folders, _lines(table, None))


def _case_folder(table: Table, given: tuple[Asset, ...], wanted: Collection[str]) -> CaseFolder:
    around = Surroundings.closed(table.path.parent)
    scripts = set()
    for row in (table, *_workaround_tables(table).values()):
        for line in _lines(row, None):
            scripts.add(around.home / split_step(line, row.where("steps")).script)
    shared = set(folder_files(around.home)) - scripts
    return CaseFolder(around, shared, _downloads(table, given), wanted)


def _lender(table: Table) -> Table | None:
    """The file of the case, beside this one, that has the steps which this one lacks."""
    name = table.get("steps_from", str)
    if name is None:
        return None
    cases = tidy(table.path).parent.parent
    path = cases / plain_name(name, table.where("steps_from")) / "case.toml"
    if not path.is_file():
        others = [other.parent.name for other in cases.glob("*/case.toml")]
        advice = suggestion(name, others) or " Copy that case's folder beside this one."
        raise table.bad(
            "steps_from", f"there is no case folder '{name}' in {shown(cases)}.{advice}"
        )
    return Table.load(path)


def _own_table(script: Path) -> Table:
    """The script's `[tool.fixedin]`."""
    header = read_header(script) or Table({}, script)
    tools = header.table("tool")
    tools.allow({*tools.values} - _near_fixedin(header) | {"fixedin"})
    table = tools.table("fixedin")
    table.allow((*_CASE_KEYS, *STEP_KEYS))
    return table


def _with_header_notes(step: Step, case: Table) -> Step:
    """A step's header can hold a case's keys, as a copied script's does, but they do nothing."""
    if step.model or step.source == tidy(case.path):
        return step
    notes = [
        f"{step.script}: tool.fixedin.{key} does nothing in a step. Move it to {case.path.name}."
        for key, value in _own_table(step.source).values.items()
        if key not in STEP_KEYS and value != case.values.get(key)
    ]
    return replace(step, notes=(*step.notes, *notes))


def _near_fixedin(header: Table) -> set[str]:
    return {key for key in header.table("tool").values if suggestion(key, ["fixedin"], 0.8)}


def _case(name: str, table: Table, folders: list[CaseFolder], lines: list[str]) -> Case:
    """Each step comes from the first of the folders that has its script."""

    def steps_of(line: StepLine, where: str) -> tuple[Step, ...]:
        home = next((folder for folder in folders if folder.has(line.script)), folders[0])
        return home.of_a_model(line, where) if is_model(line.script) else (home.step(line, where),)

    def steps(row: Table, row_lines: list[str]) -> tuple[Step, ...]:
        where = row.where("steps")
        made = [step for line in row_lines for step in steps_of(split_step(line, where), where)]
        if all(step.hold for step in made):
            raise row.bad("steps", "every step has hold = true, so none could move. Remove one.")
        made = [replace(step, conda=merged_specs([*conda, *step.conda])) for step in made]
        return tuple(_with_header_notes(step, table) for step in made)

    conda = checked_specs(table.strings("conda") or [], table.where("conda"))
    own = steps(table, lines)
    workarounds = tuple(
        Workaround(
            name=key,
            about=one_line(row.get("about", str) or ""),
            steps=steps(row, _lines(row, None)),
            signature=check_signature(row.get("signature", str), row.where("signature")),
            bad_output=check_signature(row.get("bad_output", str), row.where("bad_output")),
            remedy=row.get("remedy", bool) is not False,
            images=tuple(row.strings("images") or ["*"]),
        )
        for key, row in _workaround_tables(table).items()
    )
    fails_in = table.get("fails_in", str)
    scripts = [step.script for step in own]
    if fails_in is not None and fails_in not in scripts:
        advice = suggestion(fails_in, scripts) or f" Name one of: {', '.join(scripts)}."
        raise table.bad("fails_in", f"'{fails_in}' is not one of the steps.{advice}")
    issue = table.get("issue", str)
    if issue is not None and not re.fullmatch(r"https?://[^\s<>\"]+", issue):
        raise table.bad("issue", f"'{issue}' is not a URL. Give the report's full address.")
    return Case(
        name=name,
        title=one_line(table.get("title", str) or name),
        source=table.path,
        steps=own,
        issue=issue,
        signature=check_signature(table.get("signature", str), table.where("signature")),
        bad_output=check_signature(table.get("bad_output", str), table.where("bad_output")),
        fails_in=fails_in,
        limits=Limits(
            timeout=table.number("timeout", Limits.timeout, MAX_TIMEOUT),
            memory_mb=int(
                table.number("memory_mb", Limits.memory_mb, MAX_MEMORY_MB, MIN_MEMORY_MB)
            ),
            threads=int(table.number("threads", Limits.threads, MAX_THREADS, 1)),
        ),
        workarounds=workarounds,
        images=tuple(table.strings("images") or ["*"]),
        assumed=tuple(guess for folder in folders for guess in folder.assumed),
        optional=bool(table.get("optional", bool)),
        comparison=_comparison(table),
        reference=tuple(table.requirements("reference")),
        as_of=as_of(table.values["as_of"], table.where("as_of"))
        if "as_of" in table.values
        else None,
    )


def _comparison(table: Table) -> Comparison | None:
    kind, rtol, atol, factor = map(table.values.get, ("compare", "rtol", "atol", "factor"))
    comparison = comparison_of(kind, rtol, atol, factor, table.where)
    if comparison is None and "reference" in table.values:
        raise table.bad("reference", 'is for a comparison. Add e.g. compare = "output".')
    for row in (table, *_workaround_tables(table).values()):
        for key in ("signature", "bad_output"):
            if comparison and key in row.values:
                raise row.bad(key, "cannot be used with `compare`. Remove one.")
    return comparison


def _lines(table: Table, default: str | None) -> list[str]:
    lines = table.strings("steps")
    if lines is None and default:
        return ["'" + default.replace("'", "'\\''") + "'"]
    if not lines:
        raise table.bad("steps", 'missing or empty. Add e.g. steps = ["export.py", "load.py"]')
    return lines


def _workaround_tables(table: Table) -> dict[str, Table]:
    parent = table.table("workarounds")
    rows = {plain_name(key, parent.where(key)): parent.table(key) for key in parent.values}
    for row in rows.values():
        row.allow(("about", "steps", "signature", "bad_output", "remedy", "images"))
    return rows


def _downloads(table: Table, given: tuple[Asset, ...]) -> tuple[Asset, ...]:
    parent = table.table("files")
    assets = {}
    for key in parent.values:
        entry = parent.table(key)
        if any(isinstance(value, dict) for value in entry.values.values()):
            raise parent.bad(key, 'put a name with a dot in quotes, as in [files."photo.jpg"].')
        entry.allow(("url", "sha256"))
        url = entry.need("url", '"https://example.org/photo.jpg"')
        if not url.startswith(("http://", "https://")):
            raise entry.bad("url", "must start with http:// or https://.")
        sha256 = entry.need("sha256", "the output of sha256sum, in quotes").lower()
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise entry.bad("sha256", "must be the 64 hex digits that sha256sum prints.")
        name = inner_path(key, parent.where(key))
        assets[name] = Asset(name, sha256, source=table.path, url=url)
    return tuple((assets | {asset.name: asset for asset in given}).values())
