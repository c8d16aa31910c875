"""One package a line: requirements files, pip freeze, pip list, conda list and its export."""

from __future__ import annotations

import json
import re
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement

from fixedin.lab.listings.listing import NAME, VERSION, Listing
from fixedin.text import MAX_GENERATED_FILE, one_line, read_text

_LONGEST_LINE = 2000  # without its hashes
_HEADINGS = re.compile(
    r"(?:package|name)\s+version\b.*|[-=─ ]+|```\w*|\[notice\].*|warning:.*"
    r"|(?:\(.*\) )?(?:\$|PS .*>) .*",
    re.IGNORECASE,
)
_INDEX = re.compile(r"(-i|--index-url|--extra-index-url)[= ]?\s*(\S+)")
_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[= ]?\s*(.+)")


def names_constraints(option: str) -> bool:
    return option.lstrip("-").startswith("c")


class Requirements:
    kind = "requirements"

    def recognises(self, text: str) -> bool:
        return True

    def read(self, text: str, listing: Listing) -> None:
        Lines(listing).read(text, listing.path)


class Lines:
    """Reads lines into a listing, and follows the files that they name."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._seen = {listing.path.resolve()}

    def read(self, text: str, path: Path, constrains: bool = False) -> None:
        for raw in _json_rows(text) or text.replace("\\\n", " ").split("\n"):
            line = re.sub(r"(?:^|\s)#.*|\s--hash[= ]\S+", "", raw).strip()
            line = line.removeprefix("- ").strip()[:_LONGEST_LINE]
            if included := _INCLUDE.fullmatch(line):
                self.include(included[2], path, constrains or names_constraints(included[1]))
            elif python := re.match(r"Using Python (3\.\d+\.\d+)", line):
                self._listing.python = python[1]
            elif line and not _HEADINGS.fullmatch(line):
                self.line(line, constrains)

    def include(self, name: str, beside: Path, constrains: bool) -> None:
        if "://" in name:
            self._listing.notes.append("did not fetch a file that it names by URL")
            return
        path = (beside.parent / name.strip("'\"")).resolve()
        if path not in self._seen:
            self._seen.add(path)
            self._listing.included.append(path)
            self.read(read_text(path, MAX_GENERATED_FILE), path, constrains)

    def line(self, line: str, constrains: bool = False) -> None:
        listing = self._listing
        columns = re.fullmatch(
            rf"(_?{NAME})(?:\s+|=)(\d[\w.!+-]*)(?:(?:\s+|=)(\S+)(?:\s+\S.*)?)?", line
        )
        if re.match(rf"-e|--editable|[./]|[\w+]+://|{NAME}(?:\[[^\]]*\])?\s*@", line):
            self._located(line)
        elif index := _INDEX.fullmatch(line):
            self._index(index[1], index[2])
        elif line.startswith("-"):
            listing.notes.append(f"ignored the option {re.split('[= ]', line)[0]}")
        elif columns:
            # The third column is conda's build string, or pip's location.
            name, version, third = columns.groups("")
            listing.add_conda(name, version, third if re.fullmatch(r"[\w.]+", third) else "")
        else:
            self._requirement(line, constrains)

    def _index(self, option: str, url: str) -> None:
        """No variable is filled in, since the file would choose where its value goes."""
        self._listing.notes.append(f"ignored the option {option}")
        if "://" in url and "$" not in url:
            self._listing.indexes.append(url.strip("'\""))
            self._listing.dropped.add(self._listing.notes[-1])  # a project does use it

    def _requirement(self, line: str, constrains: bool) -> None:
        listing = self._listing
        try:
            wanted = Requirement(line)
        except (InvalidRequirement, RecursionError):
            listing.skip_unread(f"'{one_line(line, 60)}'")
            return
        (listing.constraints if constrains else listing.asked).append(wanted)
        listing.add_requirement(wanted)

    def _located(self, line: str) -> None:
        """A package from a path or a URL. A wheel's file name still gives its version."""
        listing = self._listing
        listing.located.append(re.sub(r"^(?:-e|--editable)[= ]?\s*", "", line))
        named = re.match(rf"({NAME})(?:\[.*\])?\s*@", line) or re.search(rf"#egg=({NAME})", line)
        wheel = re.search(r"/([\w.]+)-(\d[\w.!+]*)-[^/]+\.whl", unquote(line))
        if wheel and VERSION.fullmatch(wheel[2]):
            listing.add_version(wheel[1], wheel[2])
        elif named:
            listing.drop_located(named[1])
        else:
            listing.drop("an editable install with no name")


def _json_rows(text: str) -> list[str]:
    try:
        rows = json.loads(text)
        return [f"{row['name']} {row['version']} {row.get('build_string', '')}" for row in rows]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []
