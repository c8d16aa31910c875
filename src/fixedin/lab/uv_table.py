"""The `[tool.uv]` of a script or a project, read as `uv run` would."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, timedelta

from fixedin import names
from fixedin.lab.tables import Table
from fixedin.model import UvTable

_APPLIED = {
    *("exclude-newer", "index", "index-url", "extra-index-url"),
    *("constraint-dependencies", "override-dependencies"),
}
_MISSED_IN_A_PROJECT = (
    *("resolution", "prerelease", "find-links", "no-binary", "dependency-metadata"),
    *("exclude-newer-package", "extra-build-dependencies", "no-build-isolation-package"),
)
NEVER = 'sys_platform == "never"'  # as an override's marker, it leaves the package out
_DAYS = {"h": 1 / 24, "d": 1, "w": 7}


def read_uv_table(table: Table) -> tuple[UvTable, list[str]]:
    """Returns what applies, and a note for each key that does not."""
    notes = [
        f"{table.path.name}: fixedin does not apply tool.uv.{key}."
        for key in table.values
        if key not in _APPLIED
    ]
    settings = UvTable(
        as_of=_as_of(table),
        index=" ".join(url for _, url, _ in index_entries(table)) or None,
        overrides=tuple(sorted(table.requirements("override-dependencies"))),
        constraints=tuple(sorted(table.requirements("constraint-dependencies"))),
    )
    return settings, notes


def read_project_limits(table: Table) -> tuple[UvTable, list[str]]:
    """Returns a project's date, constraints and overrides, and notes on what does not apply."""
    notes = [
        f"{table.path.name}: fixedin does not apply uv's setting {key}."
        for key in _MISSED_IN_A_PROJECT
        if key in table.values
    ]
    overrides = _by_name(table, "override-dependencies")
    overrides += [f"{name}; {NEVER}" for name in _by_name(table, "exclude-dependencies")]
    constraints = _by_name(table, "constraint-dependencies")
    return UvTable(_as_of(table), None, tuple(overrides), tuple(constraints)), notes


def _by_name(table: Table, key: str) -> list[str]:
    """Leaves out an entry that is a table or has a URL, which no lock could hold."""
    texts = [text for text in table.get(key, list) or [] if isinstance(text, str)]
    return sorted(names.requirement(text, table.where(key)) for text in texts if "@" not in text)


def index_entries(table: Table) -> list[tuple[str, str, bool]]:
    """Returns each one's name, its URL and whether it is explicit, in the order that uv asks."""
    first: list[tuple[str, str, bool]] = []
    last: list[tuple[str, str, bool]] = []
    for values in table.get("index", list) or []:
        if not isinstance(values, dict):
            raise table.bad("index", 'must be tables. Write [[tool.uv.index]], then url = "..."')
        entry = Table(values, table.path, f"{table.prefix}index.")
        url = entry.need("url", '"https://example.org/simple"')
        found = entry.get("name", str) or "", url, bool(entry.get("explicit", bool))
        (last if entry.get("default", bool) else first).append(found)
    first += [("", url, False) for url in table.strings("extra-index-url") or []]
    if default := table.get("index-url", str):
        last.append(("", default, False))
    return [(name, _as_url(table, url), is_explicit) for name, url, is_explicit in (*first, *last)]


def _as_url(table: Table, text: str) -> str:
    return text if "://" in text else (table.path.parent / text).resolve().as_uri()


def _as_of(table: Table) -> str | None:
    value = table.values.get("exclude-newer")
    if value is None or value is False:
        return None
    text = str(value).strip()
    if span := re.fullmatch(r"(?:PT?)?(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?", text, re.I):
        day = datetime.now(UTC) - timedelta(days=int(span[1]) * _DAYS[span[2].lower()])
        text = day.date().isoformat()
    try:
        if len(text) <= len("2024-01-31"):  # a date takes in that whole day
            text = (date.fromisoformat(text) + timedelta(days=1)).isoformat()
        time = datetime.fromisoformat(text)
        return (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        raise table.bad(
            "exclude-newer", f"'{value}' is not a date. Write e.g. '2024-01-31'."
        ) from None
