"""A script may print its packages' versions. That they differ is no change in its result."""

from __future__ import annotations

import re
from itertools import zip_longest

from fixedin.outcomes import Result

_VERSION = re.compile(r"(\d+(?:\.\d+)+(?:[.+-]?[a-z]+\d*)*|(?<=\()\d+(?:, \d+){1,2})")
_PYTHONS_BUILD = re.compile(
    r"(?: \| packaged by [^|\n]*\|)? \((?:main|default|tags/)[^)\n]*\)\s+\[(?:GCC|Clang)[^]\n]*\]"
    r"|(?<=version_info)\(major=[^)\n]*\)"
)


def outputs_less_versions(one: Result, other: Result) -> tuple[str, str]:
    """Both outputs. Where each gives its own version of a package, both get the first one's."""
    pairs = _version_pairs(one, other)
    ours, theirs = (_PYTHONS_BUILD.sub("", result.output or "") for result in (one, other))
    lines = []
    for our_line, their_line in zip(ours.split("\n"), theirs.split("\n"), strict=False):
        parts = zip_longest(_VERSION.split(our_line), _VERSION.split(their_line), fillvalue="")
        lines.append("".join(was if (was, now) in pairs else now for was, now in parts))
    return ours, "\n".join([*lines, *theirs.split("\n")[len(lines) :]])


def prints_versions(one: Result, other: Result) -> bool:
    return outputs_less_versions(one, other)[1] != _PYTHONS_BUILD.sub("", other.output or "")


def _version_pairs(one: Result, other: Result) -> set[tuple[str, str]]:
    """In full, cut short as 4.6.0 is of 4.6.0.66, and as a tuple."""
    pairs = set()
    for name in one.versions.keys() & other.versions.keys():
        was, now = one.versions[name].split("."), other.versions[name].split(".")
        for length in (2, 3, None):
            for separator in (".", ", "):
                pairs.add((separator.join(was[:length]), separator.join(now[:length])))
    return pairs
