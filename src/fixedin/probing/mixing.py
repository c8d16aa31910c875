"""Running mixes of two environments, to find the differences that change a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy

from fixedin.model import Trial
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.mixes import differences, loosened, mix
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.symptoms import Sighting


def first_flip(
    prober: Prober,
    subsets: Sequence[frozenset[str]],
    flips: Callable[[Sequence[frozenset[str]]], list[bool | None]],
) -> list[bool | None]:
    """Runs as many at once as the machine can. The minimiser takes only the first that flips."""
    answers: list[bool | None] = []
    while len(answers) < len(subsets) and not any(answers):
        answers += flips(subsets[len(answers) :][: prober.width])
    return answers + [None] * (len(subsets) - len(answers))


class Mixes:
    """The first environment with some versions of the second. It flips if it ends like that."""

    def __init__(
        self,
        prober: Prober,
        first: Trial,
        second: Trial,
        *,
        has_bug: bool,
        forced: bool = True,
        pulls: bool = False,
    ) -> None:
        """`has_bug` is said of the second. With `pulls`, a package brings what it requires."""
        self.prober = prober
        self._sides = prober.side(first), prober.side(second)
        self.differences = differences(*self._sides)
        self._has_bug = has_bug
        self._forced = forced
        self._pulls = pulls

    @property
    def members(self) -> list[str]:
        return list(self.differences)

    def trial(self, taken: frozenset[str]) -> Trial:
        exact = mix(*self._sides, taken, self._forced)
        if not self._pulls or self.prober.can_install(exact):
            return exact
        return next(filter(self.prober.can_install, self._with_more(taken)), exact)

    def judged_by(self, prober: Prober) -> Mixes:
        mixes = copy(self)
        mixes.prober = prober
        return mixes

    def forced_trial(self, taken: frozenset[str]) -> Trial:
        return mix(*self._sides, taken, forced=True)

    def pulled_by(self, taken: frozenset[str]) -> list[str]:
        trial = self.trial(taken)
        if not self.prober.can_install(trial):
            return []
        moved = differences(self._sides[0], self.prober.side(trial))
        return [one for one in moved if one in self.differences and one not in taken]

    def flips(self, subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        def run(some: Sequence[frozenset[str]]) -> list[bool | None]:
            probes = self._probe(list(map(self.trial, some)))
            return [self._flip(one.sighting.is_this_failure, one.sighting) for one in probes]

        return first_flip(self.prober, subsets, run)

    def flips_if_forced(self, subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        """Runs just those changes, whatever the packages require.

        That can fail in ways of its own, so here the failure's message must be the same too.
        """

        def run(some: Sequence[frozenset[str]]) -> list[bool | None]:
            probes = self._probe(list(map(self.forced_trial, some)))
            return [self._flip(one.sighting is Sighting.SAME, one.sighting) for one in probes]

        return first_flip(self.prober, subsets, run)

    def _probe(self, trials: Sequence[Trial]) -> list[Probe]:
        """A cause rests on the mixes that pass, and a flaky failure can stay away by luck."""
        probes = self.prober.probe(trials)
        return self.prober.confirm(probes) if self.prober.lessons.saw_flaky else probes

    def _with_more(self, taken: frozenset[str]) -> Iterator[Trial]:
        """A new release may need a newer Python, too."""
        for some in dict.fromkeys([taken, taken | self.differences.keys() & {PYTHON}]):
            free = {one: change for one, change in self.differences.items() if one not in some}
            yield loosened(mix(*self._sides, some, self._forced), free)

    def _flip(self, has_bug: bool, sighting: Sighting) -> bool | None:
        return has_bug is self._has_bug if has_bug or sighting.is_gone else None
