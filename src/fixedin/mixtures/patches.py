"""Changed files as a patch that restores every byte, and as a diff for people to read."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import unified_diff

from fixedin.mixtures.definitions import lines_of

_NO_FILE = "/dev/null"
_EMPTY_BLOB = "e69de29"  # git's name for a file with no bytes


@dataclass(frozen=True)
class FileChange:
    name: str
    old: bytes | None  # None: there is no such file
    new: bytes | None

    @property
    def has_lines(self) -> bool:
        """An empty file that comes or goes has none."""
        return bool(self.old or self.new)

    @property
    def is_data(self) -> bool:
        return b"\0" in (self.old or b"") or b"\0" in (self.new or b"")

    def reversed(self) -> FileChange:
        return FileChange(self.name, self.new, self.old)


def patch_of(changes: Iterable[FileChange]) -> bytes:
    """For `patch -p1` and `git apply`. Both take any bytes in a hunk."""
    parts: list[str] = []
    # A header with no hunk goes last, or it would claim the next file's.
    for change in sorted(changes, key=lambda change: not change.has_lines):
        old = (change.old or b"").decode(errors="surrogateescape")
        new = (change.new or b"").decode(errors="surrogateescape")
        parts += _section(change, old, new)
    return "".join(parts).encode(errors="surrogateescape")


def diff_of(changes: Iterable[FileChange]) -> str:
    """Each source is read in its own encoding, and data is only named."""
    parts: list[str] = []
    for change in changes:
        old, new = _readable(change.old), _readable(change.new)
        if change.is_data or (change.has_lines and old == new):
            parts.append("Binary files {} and {} differ\n".format(*_names(change)))
        else:
            parts += _section(change, old, new)
    return "".join(parts)


def as_text(patch: bytes) -> str:
    """Returns nothing where text cannot hold the patch."""
    try:
        return "" if b"\0" in patch else patch.decode()
    except UnicodeDecodeError:
        return ""


def _section(change: FileChange, old: str, new: str) -> Iterator[str]:
    if not change.has_lines:
        yield _empty_file_header(change)
        return
    for name, mark in zip(_names(change), ("---", "+++"), strict=True):
        yield f"{mark} {name}\t\n" if " " in name else f"{mark} {name}\n"  # a tab ends the name
    _, _, *lines = unified_diff(lines_of(old), lines_of(new))
    for line in lines:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _empty_file_header(change: FileChange) -> str:
    """Only git's form can say this. Inside a repository, git reads its paths from the top."""
    start = f"diff --git {_quoted('a/' + change.name)} {_quoted('b/' + change.name)}\n"
    if change.old is None:
        return f"{start}new file mode 100644\nindex 0000000..{_EMPTY_BLOB}\n"
    return f"{start}deleted file mode 100644\nindex {_EMPTY_BLOB}..0000000\n"


def _names(change: FileChange) -> tuple[str, str]:
    def written(path: str) -> str:
        return _quoted(path) if re.search(r'["\\\x00-\x1f]| $', path) else path

    old = _NO_FILE if change.old is None else written(f"a/{change.name}")
    new = _NO_FILE if change.new is None else written(f"b/{change.name}")
    return old, new


def _quoted(path: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", path)
    return f'"{escaped}"'


def _readable(content: bytes | None) -> str:
    content = content or b""
    try:
        return content.decode(tokenize.detect_encoding(io.BytesIO(content).readline)[0])
    except (SyntaxError, ValueError, LookupError):
        return content.decode(errors="replace")
