"""An environment's own indexes, as one string: URLs, and `package=URL` for one package alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

_FOR_ONE_PACKAGE = re.compile(r"([a-z0-9-]+)=(\S+)")


def joined_indexes(urls: Iterable[str], by_package: Mapping[str, str]) -> str | None:
    own = [f"{package}={url}" for package, url in sorted(by_package.items())]
    return " ".join(dict.fromkeys([*urls, *own])) or None


def shared_urls(index: str | None) -> list[str]:
    """Returns those that any package may come from, in the order in which they are asked."""
    return [word for word in (index or "").split() if not _FOR_ONE_PACKAGE.fullmatch(word)]


def urls_by_package(index: str | None) -> dict[str, str]:
    """Returns each package that must come from one index."""
    matches = map(_FOR_ONE_PACKAGE.fullmatch, (index or "").split())
    return {match[1]: match[2] for match in matches if match}


def all_urls(index: str | None) -> list[str]:
    return list(dict.fromkeys([*shared_urls(index), *urls_by_package(index).values()]))
