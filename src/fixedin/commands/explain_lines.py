"""From two releases to the definitions, the hunks or the binary that flip the verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fixedin.commands.explain_ends import EARLIER, LATER, Ends
from fixedin.mixtures.definitions import parse_part
from fixedin.mixtures.mixture import Choice, hunks_of, mixture_of
from fixedin.mixtures.trees import is_binary
from fixedin.mixtures.units import Changes, Trace, Unit, find_changes
from fixedin.results.explanation import Explained
from fixedin.search.groups import flipping_group
from fixedin.search.minimise import smallest

_MOST_RUNS = 40
_MOST_RUNS_FOR_A_GROUP = 26
_MOST_RUNS_FOR_HUNKS = 14
_MOST_UNITS = 8  # more is a rewrite, and no explanation


@dataclass(frozen=True)
class Lines:
    explained: Explained
    changes: Changes
    units: list[Unit]
    ends: list[int]  # those on which they flip the verdict


@dataclass
class _Mixtures:
    """The `Differences` of one end. A batch stops at its first flip, since runs are what counts."""

    members: Sequence[str]
    ends: Ends
    changes: Changes
    end: int
    most_runs: int
    choose: Callable[[frozenset[str]], Choice | None] = dict.fromkeys
    ran_out: bool = False

    def flips(self, subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        answers: list[bool | None] = []
        for subset in subsets:
            choice = None if any(answers) else self.choose(subset)
            answers.append(None if choice is None else self.run(choice))
        return answers

    def run(self, choice: Choice, is_final: bool = False) -> bool | None:
        ends = self.ends
        mixture = mixture_of(self.changes, choice, self.end)
        if not mixture.files:
            return False
        trial = ends.with_mixture(mixture, self.end)
        if trial.digest not in ends.tried and len(ends.tried) >= self.most_runs:
            self.ran_out = True
            return None
        count = f"{len(choice)} changes" if len(choice) > 1 else next(iter(choice)).rstrip(":")
        what = f"{ends.release(self.end)} with {count} of {ends.versions[1 - self.end]}"
        like = ends.resembles(trial, what, is_final)
        return None if like is None else like != self.end


def find_lines(ends: Ends, script: str, start: Explained) -> Lines:
    traces = [Trace.of(text) for text in ends.traces()]
    trees = ends.installed(EARLIER), ends.installed(LATER)
    changes = find_changes(trees, traces, script, ends.results[ends.failing].log)

    def no_further(why: str) -> Lines:
        evidence = f"It got no further than the release: {why}."
        return Lines(replace(start, evidence=(evidence,)), changes, [], [])

    if not changes.units:
        return no_further("no code that ran differs between the two")
    found = flipping_group(
        changes.tiers,
        ends.usable,
        lambda group, end: _Mixtures(group, ends, changes, end, _MOST_RUNS).run(
            dict.fromkeys(group)
        ),
        lambda: len(ends.tried) < _MOST_RUNS_FOR_A_GROUP,
    )
    if found is None:
        tried = f"{len(ends.tried)} mixtures of its {len(changes.units)} changes"
        return no_further(f"none of {tried} flips the verdict")
    group, end = found
    of_units = _Mixtures(group, ends, changes, end, _MOST_RUNS)
    keys = smallest(of_units, proof=0)
    if len(keys) > _MOST_UNITS:
        return no_further(f"the fewest changes that were seen to flip the verdict are {len(keys)}")
    choice = _fewest_hunks(replace(of_units, members=keys))
    flipped = _ends_that_flip(ends, changes, choice, end)
    if end not in flipped:
        return no_further("a mixture flipped the verdict once, but not when it was run again")
    units = [changes.units[key] for key in keys]
    explained = _explained(ends, changes, choice, flipped, start)
    if of_units.ran_out:
        explained = replace(explained, evidence=(*explained.evidence, "Fewer changes may do."))
    return Lines(explained, changes, units, flipped)


def _fewest_hunks(of_units: _Mixtures) -> Choice:
    changes, end = of_units.changes, of_units.end
    hunks = {
        key: found for key in of_units.members if (found := hunks_of(changes, changes.units[key]))
    }
    whole = [key for key in of_units.members if key not in hunks]
    members = {f"{key}@{n}": (key, n) for key in hunks for n in hunks[key].meaningful(end)}

    def choose(subset: frozenset[str]) -> Choice | None:
        chosen: dict[str, list[int]] = {}
        for key, number in (members[member] for member in sorted(subset)):
            chosen.setdefault(key, []).append(number)
        parses = all(parse_part(hunks[key].applied(chosen[key], end)) for key in chosen)
        return {**dict.fromkeys(whole), **chosen} if parses else None

    most_runs = len(of_units.ends.tried) + _MOST_RUNS_FOR_HUNKS
    of_hunks = replace(of_units, members=list(members), most_runs=most_runs, choose=choose)
    fewest = choose(frozenset(smallest(of_hunks, proof=0)))
    # Leaving out what has no meaning also makes another mixture, which has to run.
    if fewest and replace(of_hunks, most_runs=most_runs + 1).run(fewest):
        return fewest
    return dict.fromkeys(of_units.members)


def _ends_that_flip(ends: Ends, changes: Changes, choice: Choice, found_on: int) -> list[int]:
    """The failing end comes first."""
    flipped = []
    for end in ends.usable:
        mixtures = _Mixtures((), ends, changes, end, len(ends.tried) + 1)
        is_relied_on = end in (found_on, ends.failing)
        if mixtures.run(choice) and (not is_relied_on or mixtures.run(choice, is_final=True)):
            flipped.append(end)
    return flipped


def _explained(
    ends: Ends, changes: Changes, choice: Choice, flipped: list[int], start: Explained
) -> Explained:
    end = flipped[0]
    mixture = mixture_of(changes, choice, end)
    units = [changes.units[key] for key in choice]
    patch = mixture.patch()
    has_binary = any(map(is_binary, mixture.files)) or not patch
    what = "these files" if has_binary else "these lines"
    shown = len(units) if has_binary else mixture.size
    evidence = []
    for own in (end, 1 - end):
        needs_more = mixture_of(changes, choice, own).size > shown
        taken = f"{what}, and what they need," if needs_more else f"only {what}"
        subject = f"{ends.release(own)} with {taken} as in {ends.versions[1 - own]}"
        if own in flipped:
            evidence.append(f"{subject} {_outcome(ends, own)}.")
        elif own in ends.usable:
            evidence.append(f"The reverse does not hold: {subject} does not flip, or does not run.")
    return replace(
        start,
        level="binary" if has_binary else "lines",
        files=tuple(dict.fromkeys(unit.file for unit in units)),
        definitions=tuple(unit.name for unit in units if unit.name),
        diff=mixture.patch(reverse=end == LATER),
        patch="" if has_binary else patch,
        applies_to=None if has_binary else ends.versions[end],
        evidence=tuple(evidence),
    )


def _outcome(ends: Ends, end: int) -> str:
    if ends.change == "changed":
        return f"prints what {ends.versions[1 - end]} does"
    return "passes" if end == ends.failing else "has the bug"
