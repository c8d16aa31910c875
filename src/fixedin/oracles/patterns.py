"""The regular expressions that users give: checking, matching and writing them."""

from __future__ import annotations

import re

import regex

from fixedin.errors import BadInput
from fixedin.text import one_line

Match = regex.Match
MAX_SECONDS = 5


def check_signature(pattern: str | None, where: str) -> str | None:
    if pattern is None:
        return None
    try:
        re.compile(pattern)  # the syntax that users are promised
        matches_anything = first_match(pattern, "") and first_match(pattern, "\0")
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise BadInput(
            f"{where}: not a regular expression: {error}. To match it as plain text, write "
            f"'{escape_signature(pattern)}'."
        ) from None
    if matches_anything:
        raise BadInput(
            f"{where}: '{pattern}' matches any output. Name the error's text, or leave it out."
        )
    return pattern


def first_match(pattern: str, text: str, start: int = 0) -> Match[str] | None:
    """Raises BadInput if the search passes its time limit."""
    # A leading `.*` changes no answer, and makes the search quadratic.
    quick = re.sub(r"^\.\*\??(?![+*?{|]|$)", "", pattern)
    # `{e}` is plain text to `re`, and asks `regex` for a fuzzy match.
    quick = re.sub(r"(?<!\\)\{(?=\d*(?:<=?)?[deis]\b)", r"\\{", quick)
    try:
        return regex.search(quick, text, regex.M, start, concurrent=True, timeout=MAX_SECONDS)
    except TimeoutError:
        raise BadInput(
            f"The pattern '{one_line(pattern, 100)}' took more than {MAX_SECONDS} s to match a "
            "step's output. Simplify it: name the error's own words, and repeat no group that "
            "itself repeats. Finished runs are kept."
        ) from None


def matches_past(pattern: str, text: str, position: int) -> bool:
    """Whether some match ends after this position."""
    found = first_match(pattern, text)
    if found is None:
        return False
    if found.end() > position:
        return True
    # A match that starts earlier spans at most a few lines.
    start = max(found.end(), position - 10_000)
    while found := first_match(pattern, text, start):
        if found.end() > position:
            return True
        start = max(found.end(), start + 1)
    return False


def matched_line(match: Match[str]) -> str:
    """The line of the match, from near the match where the line is long."""
    text = match.string
    first = match.start() + len(match[0]) - len(match[0].lstrip())
    start = text.rfind("\n", 0, first) + 1
    end = text.find("\n", max(first, match.end() - 1))
    if end < 0:
        end = len(text)
    if first - start > 120 and end - start > 300:
        return "..." + text[first:end]
    return text[start:end].lstrip("> ")


def escape_signature(text: str) -> str:
    """Like `re.escape`, but leaves spaces and harmless punctuation readable."""
    return re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", text)
