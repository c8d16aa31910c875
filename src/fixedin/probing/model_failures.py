"""When a smaller model fails as the whole one does."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from fixedin.models.guest import lines
from fixedin.oracles.model_run import BUGS
from fixedin.outcomes import Result, Verdict
from fixedin.probing.criteria import Criterion
from fixedin.probing.symptoms import Sighting

_SHORT = 12  # such a name may be the start of another word


@dataclass(frozen=True)
class SameModelFailure(Criterion):
    """The same error, whatever its names and numbers; the same crash; or wrong values."""

    seen: Result  # one run
    names: set[str] = field(default_factory=set, compare=False)  # in any of the models so far
    is_learnt = True
    follows_flaky = True

    def sighting(self, run: Result) -> Sighting:
        if run.verdict is Verdict.PASS:
            return Sighting.PASSES
        if run.verdict is not Verdict.BUG:
            return Sighting.ELSEWHERE
        first, second = _ending(self.seen), _ending(run)
        is_same = first == second or _words(first, self.names) == _words(second, self.names)
        return Sighting.SAME if is_same else Sighting.ELSEWHERE


def _ending(run: Result) -> str:
    """The log has the whole line, of which the reason may be a part."""
    if run.reason.startswith(lines.WRONG):
        return lines.WRONG
    said = [line for line in run.log.split("\n") if line.startswith(BUGS)]
    return said[-1] if said else run.reason


def _words(line: str, names: Collection[str]) -> list[str]:
    line = re.sub(r"/case/\S+", "", line)
    for name in named_in(line, names):
        line = re.sub(_as_a_word(name), " ", line)
    return re.findall("[A-Za-z]+", line)


def named_in(text: str, names: Collection[str]) -> list[str]:
    """Returns the longest first, since one name may be the start of another."""
    found = [name for name in names if name and name in text and re.search(_as_a_word(name), text)]
    return sorted(found, key=lambda name: (-len(name), name))


def _as_a_word(name: str) -> str:
    """An error may go on after a name with no space, as in "output_0for node"."""
    if name[-1].isdigit():
        return rf"(?<![A-Za-z0-9]){re.escape(name)}(?![0-9])"
    return rf"(?<![A-Za-z0-9]){re.escape(name)}" + ("" if name[_SHORT:] else "(?![A-Za-z0-9])")
