"""Running a search that Ctrl-C or a time limit may stop, with what it knew by then."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from fixedin.errors import BadInput, Interrupted
from fixedin.probing.lessons import OutOfTime
from fixedin.results.layout import Json
from fixedin.running.context import Context

T = TypeVar("T")

Keep = Callable[[T], None]  # takes the answer so far. It must hold only what is confirmed

_SECONDS_TO_UNWIND = 2


class SearchEnd(Enum):
    FINISHED = auto()
    OUT_OF_TIME = auto()
    INTERRUPTED = auto()


@dataclass(frozen=True)
class Searched(Generic[T]):
    answer: T
    end: SearchEnd
    runs: int

    @property
    def is_complete(self) -> bool:
        return self.end is SearchEnd.FINISHED

    def with_counts(self, document: Mapping[str, object]) -> Json:
        return {**document, "complete": self.is_complete, "runs": self.runs}


def keep_nothing(_answer: object) -> None:
    """For a search inside another."""


def until_stopped(
    context: Context,
    search: Callable[[Keep[T]], T],
    nothing_yet: T,
    max_time: float | None,
    goes_on: bool = True,
) -> Searched[T]:
    """`goes_on` says that its runs are stored, so that the same command gets further."""
    if max_time is not None and not 0 < max_time < math.inf:
        raise BadInput("--max-time: must be a number of seconds above 0.")
    answers = [nothing_yet]
    try:
        if max_time is None:
            answer = search(answers.append)
        else:
            answer = _within(context, max_time, lambda: search(answers.append))
        return Searched(answer, SearchEnd.FINISHED, context.runs.runs_made)
    except (KeyboardInterrupt, Interrupted):
        end, how = SearchEnd.INTERRUPTED, "was interrupted"
    except OutOfTime:
        end, how = SearchEnd.OUT_OF_TIME, f"reached --max-time {max_time:g}"
    context.monitor.stop()
    advice = " The same command goes on from here." if goes_on else ""
    context.monitor.warn(f"The search {how}, so the answer is not complete.{advice}")
    return Searched(answers[-1], end, context.runs.runs_made)


def _within(context: Context, seconds: float, work: Callable[[], T]) -> T:
    """The work has a thread of its own, since it may be waiting for an index that is silent."""
    done: Future[T] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        is_in_time = bool(wait([done], min(seconds, threading.TIMEOUT_MAX)).done)
    finally:
        if not done.done():
            context.monitor.stop()
            wait([done], _SECONDS_TO_UNWIND)
    if not is_in_time:
        raise OutOfTime
    return done.result()
