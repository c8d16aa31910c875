"""The keys that every JSON document has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

FORMAT = 1


def enveloped(document: Mapping[str, Any], warnings: Sequence[str]) -> dict[str, Any]:
    """The document with `format`, and with the command's warnings before its own `notes`."""
    notes = dict.fromkeys([*warnings, *document.get("notes", ())])
    return {"format": FORMAT, **document, "notes": list(notes)}
