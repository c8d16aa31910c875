"""The regular expressions that users give: checking them, and writing them."""

from __future__ import annotations

import re

from fixedin.errors import BadInput


def check_signature(pattern: str | None, where: str) -> str | None:
    if pattern is None:
        return None
    try:
        matches_anything = re.search(pattern, "") and re.search(pattern, "\0")
    except (re.error, OverflowError) as error:
        raise BadInput(
            f"{where}: not a regular expression: {error}. To match it as plain text, write "
            f"'{escape_signature(pattern)}'."
        ) from None
    if matches_anything:
        raise BadInput(
            f"{where}: '{pattern}' matches any output. Name the error's text, or leave it out."
        )
    return pattern


def escape_signature(text: str) -> str:
    """Like `re.escape`, but leaves spaces and harmless punctuation readable."""
    return re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", text)
