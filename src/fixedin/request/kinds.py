"""The kinds of input that a file's name tells. The command line's start-up imports this."""

from __future__ import annotations

from enum import Enum, auto
from pathlib import Path


class InputKind(Enum):
    SCRIPT = auto()
    NOTEBOOK = auto()
    MODEL = auto()
    REPORT = auto()
    CASE_FILE = auto()
    OTHER_TOML = auto()
    UNKNOWN = auto()  # only its content can tell

    @property
    def is_code(self) -> bool:
        """Whether such a file is a case by itself."""
        return self in (InputKind.SCRIPT, InputKind.NOTEBOOK)


_BY_SUFFIX = {
    ".py": InputKind.SCRIPT,
    ".ipynb": InputKind.NOTEBOOK,
    ".onnx": InputKind.MODEL,
    ".md": InputKind.REPORT,
    ".toml": InputKind.OTHER_TOML,
}


def kind_of(word: str | Path) -> InputKind:
    path = Path(word)
    if path.name == "case.toml":
        return InputKind.CASE_FILE
    return _BY_SUFFIX.get(path.suffix.lower(), InputKind.UNKNOWN)
