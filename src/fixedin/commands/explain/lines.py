"""From two releases to the definitions, the hunks or the binary that flip the verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fixedin.commands.explain.ends import EARLIER, LATER, ReleasePair
from fixedin.mixtures.definitions import parse_part
from fixedin.mixtures.mixture import Choice, hunks_of, mixture_of
from fixedin.mixtures.patches import as_text, diff_of, patch_of
from fixedin.mixtures.trees import is_binary
from fixedin.mixtures.units import Changes, Trace, Unit, find_changes
from fixedin.results.explanation import Explained
from fixedin.search.groups import flipping_group
from fixedin.search.minimise import smallest
from fixedin.text import some_of

_MOST_RUNS = 40
_MOST_RUNS_FOR_A_GROUP = 26
_MOST_RUNS_FOR_HUNKS = 14
_MOST_UNITS = 8  # more is a rewrite, and no explanation


@dataclass(frozen=True)
class FoundLines:
    explained: Explained
    changes: Changes
    units: list[Unit]
    ends: list[int]  # those on which they flip the verdict


@dataclass
class _Mixtures:
    """The `Differences` of one end. A batch stops at its first flip, since runs are what counts."""

    members: Sequence[str]
    ends: ReleasePair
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


def find_lines(ends: ReleasePair, script: str, start: Explained) -> FoundLines:
    traces = [Trace.of(text) for text in ends.traces()]
    trees = ends.installed(EARLIER), ends.installed(LATER)
    changes = find_changes(trees, traces, script, ends.results[ends.failing].log)

    def no_further(why: str) -> FoundLines:
        evidence = f"No changed lines were found: {why}."
        return FoundLines(replace(start, evidence=(evidence,)), changes, [], [])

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
        return no_further(f"none of {tried} changes the result")
    group, end = found
    of_units = _Mixtures(group, ends, changes, end, _MOST_RUNS)
    keys = smallest(of_units)
    if len(keys) > _MOST_UNITS:
        return no_further(f"the fewest changes that were seen to change the result are {len(keys)}")
    choice = _fewest_hunks(replace(of_units, members=keys))
    flipped = _ends_that_flip(ends, changes, choice, end)
    if end not in flipped:
        return no_further("a mixture changed the result once, but not when it was run again")
    units = [changes.units[key] for key in keys]
    explained = _explained(ends, changes, choice, flipped, start)
    if of_units.ran_out:
        explained = replace(
            explained, evidence=(*explained.evidence, "Fewer changes may be enough.")
        )
    return FoundLines(explained, changes, units, flipped)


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
    fewest = choose(frozenset(smallest(of_hunks)))
    # Leaving out what has no meaning also makes another mixture, which has to run.
    if fewest and replace(of_hunks, most_runs=most_runs + 1).run(fewest):
        return fewest
    return dict.fromkeys(of_units.members)


def _ends_that_flip(
    ends: ReleasePair, changes: Changes, choice: Choice, found_on: int
) -> list[int]:
    """The failing end comes first."""
    flipped = []
    for end in ends.usable:
        mixtures = _Mixtures((), ends, changes, end, len(ends.tried) + 1)
        is_relied_on = end in (found_on, ends.failing)
        if mixtures.run(choice) and (not is_relied_on or mixtures.run(choice, is_final=True)):
            flipped.append(end)
    return flipped


def _explained(
    ends: ReleasePair, changes: Changes, choice: Choice, flipped: list[int], start: Explained
) -> Explained:
    end = flipped[0]
    mixture = mixture_of(changes, choice, end)
    units = [changes.units[key] for key in choice]
    changed = mixture.changes()
    compiled = list(filter(is_binary, mixture.files))
    patch = b"" if compiled else patch_of(changed)
    is_whole_files = bool(compiled) or any(file.is_data for file in changed)
    what = "these files" if is_whole_files else "these lines"
    shown = len(units) if compiled else mixture.size
    evidence = []
    for own in (end, 1 - end):
        needs_more = mixture_of(changes, choice, own).size > shown
        taken = f"{what}, and what they need," if needs_more else f"only {what}"
        subject = f"{ends.release(own)} with {taken} as in {ends.versions[1 - own]}"
        if own in flipped:
            evidence.append(f"{subject} {_outcome(ends, own)}.")
        elif own in ends.usable:
            evidence.append(
                f"The reverse does not hold: {subject} does not change the result, or does not run."
            )
    if compiled and changed:
        evidence.append(f"No patch is saved, since it would lack {some_of(compiled)}.")
    if patch and not as_text(patch):
        evidence.append("The patch is not UTF-8 text, so the JSON lacks it. --out DIR saves it.")
    if end == LATER:
        changed = [file.reversed() for file in changed]
    return replace(
        start,
        level="lines" if patch else "binary",
        files=tuple(dict.fromkeys(unit.file for unit in units)),
        definitions=tuple(unit.name for unit in units if unit.name),
        diff=diff_of(changed),
        patch=as_text(patch),
        patch_file=patch,
        applies_to=ends.versions[end] if patch else None,
        evidence=tuple(evidence),
    )


def _outcome(ends: ReleasePair, end: int) -> str:
    if ends.change == "changed":
        return f"prints what {ends.versions[1 - end]} does"
    if end != ends.failing:
        return "has the bug"
    return "passes" if ends.other_passes else "no longer has this failure"
