"""`pip install` in a shell's command line, as Dockerfiles and notebooks have it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.requirements import Lines, names_constraints

_PIP = re.compile(r"(?:.*/)?pip[\d.]*")
_FILE_OPTIONS = ("-r", "--requirement", "--requirements", "-c", "--constraint", "--constraints")
_OPTIONS_WITH_A_VALUE = {
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host", "--index"),
    *("-t", "--target", "--prefix", "--root", "--python", "--cache-dir", "--timeout", "--retries"),
    *("--default-timeout", "--no-binary", "--only-binary", "--upgrade-strategy", "--progress-bar"),
    *("--platform", "--proxy", "--root-user-action", "-C", "--config-settings", "--use-deprecated"),
    *("--use-feature", "--log", "--cert", "--index-strategy", "--default-index", "--channel"),
    *("-n", "--name"),
}


def read_installs(command: str, listing: Listing) -> bool:
    """Adds what the command line installs. Returns whether it has such a command."""
    found = False
    for words in _commands(command):
        if "install" not in words:
            continue
        place = words.index("install")
        tools = words[:place]
        if any(map(_PIP.fullmatch, tools)):
            _add_arguments(words[place + 1 :], listing)
        elif {"conda", "mamba", "micromamba"}.intersection(tools):
            _add_conda_arguments(words[place + 1 :], listing)
        else:
            continue
        found = True
    return found


def _commands(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    lexer.commenters = ""
    words: list[str] = []
    try:
        for word in lexer:
            if word.startswith("#"):
                break
            if not word.strip(";&|"):
                yield words
                words = []
            else:
                words.append(word)
    except ValueError:  # an open quote
        pass
    yield words


def _operands(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each argument with the file option before it, if any. Other options are left out."""
    remaining = iter(words)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if option in _FILE_OPTIONS:
            yield option, value if has_value else next(remaining, "")
        elif word in _OPTIONS_WITH_A_VALUE or re.fullmatch(r"\d?>>?", word):
            next(remaining, "")
        elif not re.match(r"-|\d?>|$", word):
            yield "", word


def _add_arguments(words: list[str], listing: Listing) -> None:
    lines = Lines(listing)
    for option, word in _operands(words):
        if not option:
            lines.line(word)
            continue
        # In an image the file is wherever COPY put it, so its last parts are tried too.
        parts = word.split("/")
        tails = ("/".join(parts[start:]) for start in range(word.startswith("/"), len(parts)))
        name = next((tail for tail in tails if (listing.path.parent / tail).is_file()), None)
        if name:
            lines.include(name, listing.path, names_constraints(option))
        else:
            listing.notes.append(f"did not find {word}, which it installs from")


def _add_conda_arguments(words: list[str], listing: Listing) -> None:
    """With no build string a C library looks like a Python package, so only pins are taken."""
    for option, word in _operands(words):
        pin = re.fullmatch(r"(?:[\w-]+::)?([\w.-]+)==?(\d[\w.]*)(?:=(\w+))?", word)
        if pin and not option:
            listing.add_conda(*pin.groups(""))
