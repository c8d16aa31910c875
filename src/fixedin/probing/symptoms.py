"""How one failure is told from another: by its place in the user's code, and by its type.

The message only tells two failures at one place apart, since releases reword their messages.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby

from fixedin import names
from fixedin.oracles.failures import TRACEBACK, failure_line, propose_signature
from fixedin.oracles.model_run import model_failure
from fixedin.outcomes import Outcome, Result, Verdict
from fixedin.suites import WHOLE_RUN, FailedTest
from fixedin.text import one_line, without_ansi

Frame = tuple[str, int]  # a file of the user's, and a line in it

_OWN_FRAME = re.compile(r'(?m)^[ |]+File "(/(?:case|work)/[^"\n]+)", line (\d+)')
_CRASH_DUMP = "(most recent call first):"
_FAILED_TEST = re.compile(r"(?m)^(?:_{3,} .* _{3,}|(?:FAIL|ERROR): \w+ \(.*\))$")
_TYPE = re.compile(r"(?:[\w<>]+\.)*(\w+)(?::|$)")


class Sighting(Enum):
    """What a run shows of the failure that is looked for. The likest failure comes first."""

    SAME = auto()
    REWORDED = auto()  # at the same place and of the same type, with another message
    RETYPED = auto()  # at the same place, of another type
    HIDDEN = auto()  # it fails before it gets to that place
    ELSEWHERE = auto()  # it fails, and where is not known
    VARIES = auto()  # from run to run
    NOT_RUN = auto()  # it cannot be installed, or the container lacks something
    GETS_PAST = auto()  # it gets past that place, and fails later
    PASSES = auto()

    @property
    def is_gone(self) -> bool:
        return self in (Sighting.PASSES, Sighting.GETS_PAST)

    @property
    def is_this_failure(self) -> bool:
        return self in (Sighting.SAME, Sighting.REWORDED)

    @property
    def fails_there(self) -> bool:
        return self.is_this_failure or self is Sighting.RETYPED

    @property
    def verdict(self) -> Verdict:
        """What the searches in `search/` steer by."""
        if self.is_gone:
            return Verdict.PASS
        return _VERDICTS.get(self, Verdict.OTHER)


ANOTHER_FAILURE = frozenset([Sighting.REWORDED, Sighting.RETYPED])  # at the same place
_VERDICTS = {
    Sighting.SAME: Verdict.BUG,
    Sighting.VARIES: Verdict.FLAKY,
    Sighting.NOT_RUN: Verdict.UNAVAILABLE,
}


@dataclass(frozen=True)
class Symptom:
    error: str = field(compare=False)
    type: str
    words: str | None  # of the message, less its numbers, paths and hints. None: it varies
    test: str = WHOLE_RUN  # or the file that could not be collected
    step: int = 0
    frames: tuple[Frame, ...] = ()  # the outermost first
    python: str = field(default="", compare=False)

    def sighting_in(self, other: Symptom) -> Sighting:
        """What another run's failure says of this one."""
        if other.step != self.step:
            return Sighting.GETS_PAST if other.step > self.step else Sighting.HIDDEN
        is_alike = other.type == self.type and self.words in (None, other.words)
        if is_alike and other.python != self.python:
            return Sighting.SAME  # Pythons differ in the line that they give for a long statement
        if bool(other.frames) != bool(self.frames):
            return Sighting.ELSEWHERE
        for (file, line), (other_file, other_line) in zip(self.frames, other.frames, strict=False):
            if other_file != file:
                return Sighting.ELSEWHERE
            if other_line != line:
                return Sighting.GETS_PAST if other_line > line else Sighting.HIDDEN
        if other.type != self.type:
            return Sighting.RETYPED
        return Sighting.SAME if is_alike else Sighting.REWORDED


def symptom_of(run: Result) -> Symptom:
    """Reads one run that failed."""
    statuses = [step.status for step in run.steps if step.status]
    python = names.minor_of(run.versions.get("python", ""))
    return _read_log(run.log, statuses[-1] if statuses else "", len(statuses), python)


@lru_cache(maxsize=4096)
def symptom_of_test(failure: FailedTest) -> Symptom:
    line = failure_line(Outcome(f"{TRACEBACK}\n{failure.error}\n", exit_code=1))
    return Symptom(one_line(line), _type_of(line), _words_of(line), failure.test)


@lru_cache(maxsize=256)  # a search reads the same few logs again and again
def _read_log(log: str, status: str, step: int, python: str) -> Symptom:
    text = _first_failure(without_ansi(log))
    exited = re.fullmatch(r"exit (-?\d+)", status)
    outcome = Outcome(text, int(exited[1])) if exited else Outcome(text, ending=status)
    line = failure_line(outcome)
    frames = _own_frames(text, has_crashed=not exited)
    if of_a_model := model_failure(outcome):  # its place is how far it got
        line, frames = of_a_model.line, (("", of_a_model.stage),)
    return Symptom(one_line(line), _type_of(line), _words_of(line), WHOLE_RUN, step, frames, python)


def _first_failure(log: str) -> str:
    """A test runner goes on after a failure. Its first is the one that a script would end with."""
    _, *sections = _FAILED_TEST.split(log)
    return next((section for section in sections if TRACEBACK in section), log)


def _own_frames(text: str, has_crashed: bool) -> tuple[Frame, ...]:
    if has_crashed:
        found = _OWN_FRAME.findall(text.partition(_CRASH_DUMP)[2])[::-1]
    elif TRACEBACK in text:
        found = _OWN_FRAME.findall(text.rpartition(TRACEBACK)[2])
    else:
        found = []
    # Before Python 3.12, a comprehension has a frame of its own on the same line.
    return tuple((file, int(line)) for (file, line), _ in groupby(found))


def _type_of(line: str) -> str:
    """An exception's class, less its module, which may change; else how the step ended."""
    named = _TYPE.match(line)
    return named[1] if named else line.partition(":")[0]


def _words_of(line: str) -> str:
    if named := _TYPE.match(line):
        line = line[named.start(1) :]  # less the class's module
    return re.sub(r"\d+", "", propose_signature(line) or "")
