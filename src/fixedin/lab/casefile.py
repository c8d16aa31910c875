"""Case files: a folder with `case.toml`, or one script."""

from __future__ import annotations

import re
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.script import read_script
from fixedin.lab.steps import CaseFolder, folder_files, split_step
from fixedin.lab.tables import Table, inner_path, plain_name
from fixedin.model import Asset, Case, Limits, Step, Workaround
from fixedin.oracles.patterns import check_signature
from fixedin.text import one_line, shown, suggestion

MAX_TIMEOUT = 86_400
MIN_MEMORY_MB, MAX_MEMORY_MB = 32, 1 << 22
MAX_THREADS = 1024
_CASE_KEYS = (
    *("title", "issue", "steps", "signature", "fails_in", "workarounds", "files", "images"),
    *("timeout", "memory_mb", "threads"),
)


def load_case(path: Path, given: tuple[Asset, ...] = ()) -> Case:
    """Reads the case at `path`. `given` files join, or replace, its `[files]`."""
    if path.name == "case.toml":
        path = path.parent
    if path.is_dir():
        if not (path / "case.toml").is_file():
            raise BadInput(f"{shown(path)}: no case.toml here. Add one, or name a script.")
        table = Table.load(path / "case.toml")
        table.allow(_CASE_KEYS)
        lines = _lines(table, None)
        scripts = {
            split_step(line, row.where("steps"))[0]
            for row in (table, *_workaround_tables(table).values())
            for line in _lines(row, None)
        }
        shared = set(folder_files(path)) - scripts
        folder = CaseFolder(path, shared, _downloads(table, given))
        return _case(path.resolve().name, table, folder, lines)
    if path.suffix in (".toml", ".ipynb", ".md"):
        raise BadInput(f"{shown(path)}: not a case. Name a Python script or a case's folder.")
    path = path.resolve() if path.is_symlink() else path
    header = read_script(path).header or Table({}, path)
    header.table("tool").allow({*header.table("tool").values} - _near_fixedin(header) | {"fixedin"})
    table = header.table("tool").table("fixedin")
    table.allow((*_CASE_KEYS, "gpu"))
    folder = CaseFolder(path.parent, (), _downloads(table, given))
    return _case(path.stem, table, folder, _lines(table, path.name))


def _near_fixedin(header: Table) -> set[str]:
    return {key for key in header.table("tool").values if suggestion(key, ["fixedin"], 0.8)}


def _case(name: str, table: Table, folder: CaseFolder, lines: list[str]) -> Case:
    def steps(row: Table, row_lines: list[str]) -> tuple[Step, ...]:
        where = row.where("steps")
        return tuple(folder.step(*split_step(line, where), where) for line in row_lines)

    own = steps(table, lines)
    workarounds = tuple(
        Workaround(
            name=key,
            about=one_line(row.get("about", str) or ""),
            steps=steps(row, _lines(row, None)),
            signature=check_signature(row.get("signature", str), row.where("signature")),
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
        assumed=tuple(folder.assumed),
    )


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
        row.allow(("about", "steps", "signature", "remedy", "images"))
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
