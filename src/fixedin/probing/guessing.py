"""Making a later stage's runs early, on cores that the current stage leaves idle.

A guess has a prober of its own, and its answer is thrown away. Only its stored runs remain, so a
poor guess costs runs and never changes an answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from fixedin.monitor import Monitor
from fixedin.probing.criteria import SameCost
from fixedin.probing.prober import Prober


@contextmanager
def guessing(prober: Prober, stage: Callable[[Prober], object]) -> Iterator[None]:
    """Runs `stage` in the background until the block ends."""
    context = prober.context
    silent = Monitor()
    if context.local and context.runs.jobs > 1 and not isinstance(prober.criterion, SameCost):
        lessons = prober.lessons.for_a_guess()
        own = replace(prober, context=replace(context, monitor=silent), lessons=lessons)
        context.local.in_background(lambda: stage(own))
    try:
        yield
    finally:
        silent.stop()
