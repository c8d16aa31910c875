"""The errors that ended a run, read from its output: each with its frames and its causes."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from itertools import pairwise

from fixedin.oracles.failures import TRACEBACK
from fixedin.text import unix_lines, without_ansi

_TAIL = 200_000  # characters
_LONGEST_MESSAGE = 4000
_LAST_LINES = 3  # of a run that ends with no traceback
_FRAME = re.compile(r'^  File "([^"\n]+)", line (\d+)(?:, in (.*))?\n((?: {4}.*\n)*)', re.M)
_PYTEST_FRAME = re.compile(r"^(\S+\.py|<frozen \S+>):(\d+): in (\S+)$", re.M)
_NEXT_TEST = re.compile(r"^(?:_+ \S.* _+|={70})$", re.M)  # pytest's heading, and unittest's
_AFTER_THE_ERROR = re.compile(r"^(?:={3,} .* ={3,}|-+ Captured .*|-{70})$", re.M)
_CAUSED = "The above exception was the direct cause of the following exception:"
_HANDLED = "During handling of the above exception, another exception occurred:"


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    source: str

    @property
    def is_standard(self) -> bool:
        return self.file.startswith("<") or bool(
            re.search(r"/lib/python[\d.]+/(?!site-packages/)", self.file)
        )


@dataclass(frozen=True)
class Raised:
    message: str  # with the exception's name, and its later lines
    frames: tuple[Frame, ...] = ()
    cause: Raised | None = None  # the error that this one only rewords

    @property
    def headline(self) -> str:
        """What went wrong. Later lines tend to give advice."""
        if not self.frames:
            return self.message
        return re.sub(r"^(\S+:)\s+", r"\1 ", self.message).partition("\n")[0]

    @property
    def chain(self) -> list[Raised]:
        chain = [self]
        while cause := chain[-1].cause:
            chain.append(cause)
        return chain


def final_errors(output: str) -> list[Raised]:
    """One for a script, and one for each failure that a test runner prints."""
    text = unix_lines(without_ansi(output[-_TAIL:])) + "\n"
    if TRACEBACK not in text:
        text = _as_python_prints(text)
    of_tests = [section for section in _NEXT_TEST.split(text)[1:] if TRACEBACK in section]
    return [_last_error(section) for section in of_tests or [text]]


def _as_python_prints(text: str) -> str:
    """pytest has its own style for an error in a conftest.py."""
    first = _PYTEST_FRAME.search(text)
    if first is None:
        return text

    def frame(match: re.Match[str]) -> str:
        file = match[1] if match[1].startswith("<") else posixpath.join("/work", match[1])
        return f'  File "{posixpath.normpath(file)}", line {match[2]}, in {match[3]}'

    frames = _PYTEST_FRAME.sub(frame, text[first.start() :])
    return f"{TRACEBACK}\n" + re.sub(r"(?m)^E {1,3}", "", frames)


def _last_error(text: str) -> Raised:
    sections = text.split(TRACEBACK)
    error = Raised("\n".join(text.strip().split("\n")[-_LAST_LINES:])[-_LONGEST_MESSAGE:])
    for before, section in pairwise(sections):
        found = list(_FRAME.finditer(section))
        frames = tuple(Frame(m[1], int(m[2]), m[3] or "", m[4].strip()) for m in found)
        message = section[found[-1].end() :] if found else section
        message = _AFTER_THE_ERROR.split(message)[0].strip()
        message = message.removesuffix(_CAUSED).removesuffix(_HANDLED).strip()
        link = before.rstrip()
        is_reworded = link.endswith(_HANDLED) and _handler_raises(error, frames)
        cause = error if link.endswith(_CAUSED) or is_reworded else None
        error = Raised(message[:_LONGEST_MESSAGE], frames, cause)
    return error


def _handler_raises(caught: Raised, frames: tuple[Frame, ...]) -> bool:
    """A handler that goes on and then fails has a failure of its own."""
    if not caught.frames or not frames:
        return False
    catcher, last = caught.frames[0], frames[-1]
    is_same_function = (catcher.file, catcher.function) == (last.file, last.function)
    return is_same_function and last.source.startswith("raise")
