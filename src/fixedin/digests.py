"""Stable names for content."""

from __future__ import annotations

import hashlib
import json


def digest_of(*parts: object) -> str:
    """A stable name for JSON-like content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def if_set(**parts: object) -> list[object]:
    """Parts of a digest that count only when set, so that format 1's names stay as they are."""
    return [[name, value] for name, value in parts.items() if value]
