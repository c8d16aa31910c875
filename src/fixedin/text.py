"""Text as people save it, and as it is safe to show."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from fixedin.errors import BadInput

MAX_TEXT_FILE = 1 << 20
MAX_GENERATED_FILE = 64 << 20  # lock files, logs and notebooks

_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def read_bytes(path: Path, limit: int = MAX_TEXT_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{shown(path)}: cannot read it: {error.strerror}.") from None
    if len(data) > limit:
        raise BadInput(
            f"{shown(path)}: larger than the limit of {limit >> 20} MiB. "
            "Move data into a file of its own."
        )
    return data


def read_text(path: Path, limit: int = MAX_TEXT_FILE) -> str:
    """Returns the text of a file in UTF-8, UTF-16 or UTF-32, with any BOM and line ends."""
    data = read_bytes(path, limit)
    try:
        return unix_lines(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{shown(path)}: line {line} is not UTF-8. Save it as UTF-8.") from None


def exact_codec(data: bytes) -> str:
    """Names the codec that keeps a file's BOM as a character, and so gives its bytes back."""
    codec = json.detect_encoding(data)
    if codec in ("utf-16", "utf-32"):
        return codec + ("-le" if data.startswith(b"\xff") else "-be")
    return codec.removesuffix("-sig")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shown(path: Path) -> str:
    """A path as the user would type it."""
    try:
        return str(path.absolute().relative_to(Path.cwd()))
    except ValueError:
        return str(path)


def without_ansi(text: str) -> str:
    return _ANSI.sub("", text)


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break an XML file."""
    return _UNPRINTABLE.sub("\ufffd", unix_lines(without_ansi(text)))


def one_line(text: str, width: int = 400) -> str:
    line = " ".join(printable(text).split())
    if len(line) <= width:
        return line
    head = width // 3  # an error's substance is mostly at its end
    return f"{line[:head]} ... {line[head + 5 - width :]}"


def clipped(text: str, limit: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to end an error with, where there is a near match."""
    by_folded = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean '{by_folded[near[0]]}'?" if near else ""


def shell_word(text: str) -> str:
    """Quoted for a shell, in double quotes where that reads better."""
    plain_in_double_quotes = not re.search(r'["$`!]|\\(?:\\|$)', text)
    return f'"{text}"' if "'" in text and plain_in_double_quotes else shlex.quote(text)


def megabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def size_in_bytes(text: str, where: str) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) ?(?:([kmgt])(i?))?(b?)", text.strip().lower())
    if not match or (float(match[1]) and not (match[2] or match[4])):
        raise BadInput(f"{where}: '{text}' is not a size with its unit. Write e.g. 10GB, or 0.")
    unit: int = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    return int(float(match[1]) * unit)


def listed(versions: list[str]) -> str:
    if len(versions) <= 3:
        return ", ".join(versions)
    return f"{len(versions)} releases from {versions[0]} to {versions[-1]}"


def some_of(items: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return one_line(", ".join(items[:most]), 600) + rest


def versions_in_words(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
