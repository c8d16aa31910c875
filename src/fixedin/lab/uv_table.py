"""A script's own `[tool.uv]`, read as `uv run` would."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, timedelta

from fixedin.lab.tables import Table
from fixedin.model import UvTable

_APPLIED = {
    *("exclude-newer", "index", "index-url", "extra-index-url"),
    *("constraint-dependencies", "override-dependencies"),
}
_DAYS = {"h": 1 / 24, "d": 1, "w": 7}


def read_uv_table(table: Table) -> tuple[UvTable, list[str]]:
    """Returns what applies, and a note for each key that does not."""
    notes = [
        f"{table.path.name}: the lab does not apply tool.uv.{key}."
        for key in table.values
        if key not in _APPLIED
    ]
    settings = UvTable(
        as_of=_as_of(table),
        index=" ".join(_indexes(table)) or None,
        overrides=tuple(sorted(table.requirements("override-dependencies"))),
        constraints=tuple(sorted(table.requirements("constraint-dependencies"))),
    )
    return settings, notes


def _indexes(table: Table) -> list[str]:
    """In the order that uv asks them, with the default last."""
    first: list[str] = []
    last: list[str] = []
    for values in table.get("index", list) or []:
        if not isinstance(values, dict):
            raise table.bad("index", 'must be tables. Write [[tool.uv.index]], then url = "..."')
        entry = Table(values, table.path, f"{table.prefix}index.")
        url = entry.need("url", '"https://example.org/simple"')
        (last if entry.get("default", bool) else first).append(url)
    first += table.strings("extra-index-url") or []
    if default := table.get("index-url", str):
        last.append(default)
    return [_as_url(table, text) for text in (*first, *last)]


def _as_url(table: Table, text: str) -> str:
    return text if "://" in text else (table.path.parent / text).resolve().as_uri()


def _as_of(table: Table) -> str | None:
    value = table.values.get("exclude-newer")
    if value is None:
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
