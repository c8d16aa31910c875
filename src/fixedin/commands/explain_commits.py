"""From a boundary to its commit: by grafts, else by bisecting commits, else by a guess."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from fixedin.commands.explain_ends import EARLIER, LATER, Ends
from fixedin.commands.explain_grafts import Grafts
from fixedin.commands.explain_lines import Lines
from fixedin.commands.explain_repository import Repository
from fixedin.errors import BadInput, Unavailable
from fixedin.lab.placement import with_local
from fixedin.mixtures.mixture import Mixture
from fixedin.mixtures.trees import is_binary
from fixedin.model import Trial
from fixedin.outside.history import Logged, blob_of
from fixedin.results.explanation import Explained, NamedCommit
from fixedin.search.commits import first_with_change
from fixedin.sources import Addition, Local

TrialAt = Callable[[str], Trial | None]  # None: the commit cannot be had

_MOST_RUNS = 40
_MOST_LISTED = 5
_COMPILED = [
    f"*.{suffix}"
    for suffix in (
        "c",
        "cc",
        "cpp",
        "cxx",
        "h",
        "hpp",
        "cu",
        "pyx",
        "pxd",
        "src",
        "rs",
        "f",
        "f90",
        "in",
        "tp",
    )
]


def find_commit(
    ends: Ends, repository: Repository, lines: Lines, script: str, build: bool
) -> Explained:
    found = lines.explained
    has_definitions = found.level == "lines" and all(unit.name for unit in lines.units)
    if has_definitions and (grafted := Grafts(ends, repository, lines).commit()):
        return _settled(found, *grafted)
    suspects: list[str] = []
    likely: list[Logged] = []
    if found.level != "binary":
        suspects = _bisect(ends, repository, _as_overlay(ends, repository), ())
        how = "The package's Python files were run as at this commit and as at its parent"
    if (
        len(suspects) != 1
        and any(tree.binaries for tree in repository.trees)
        and found.level != "lines"
    ):
        likely = _likely(repository, script + "\n" + ends.results[ends.failing].reason)
    if len(suspects) != 1 and build:
        suspects = _bisect(ends, repository, _as_built(ends, repository), likely[:1]) or suspects
        how = "This commit and its parent were built and run"
    if len(suspects) == 1:
        commit = repository.history.about(suspects[0])
        return _settled(found, commit, f"{how}, and the verdict flips between the two.")
    if suspects:
        listed = [repository.history.about(sha) for sha in suspects[:_MOST_LISTED]]
        why = f"A bisect of the commits left {len(suspects)}, which could not be told apart."
    else:
        listed = likely
        why = "No commit was settled: the source does not give the two verdicts here."
        if likely and not build:
            why = "These commits are guesses from the script's names, and untested. Try --build."
    commits = tuple(_named(commit, tested=False) for commit in listed)
    return replace(found, commits=commits, evidence=(*found.evidence, why))


def _settled(found: Explained, commit: Logged, evidence: str) -> Explained:
    kept = () if found.level == "release" else found.evidence
    return replace(
        found, level="commit", commits=(_named(commit, True),), evidence=(*kept, evidence)
    )


def _named(commit: Logged, tested: bool) -> NamedCommit:
    return NamedCommit(commit.sha, commit.subject, commit.date, commit.pull_request, tested)


def _bisect(
    ends: Ends, repository: Repository, trial_at: TrialAt, first: Sequence[Logged]
) -> list[str]:
    """The commits that may have made the change. One alone has run, as has each of its parents."""
    history = repository.history

    @cache
    def resembles(sha: str, is_final: bool = False) -> int | None:
        trial = trial_at(sha)
        return (
            None
            if trial is None
            else ends.resembles(trial, f"{ends.package} at {sha[:10]}", is_final)
        )

    def flips_at(sha: str, to: int) -> bool:
        parents = history.about(sha).parents
        for is_final in (False, True):
            likes = [resembles(commit, is_final) for commit in (sha, *parents)]
            if likes != [to, *[1 - to] * len(parents)]:
                return False
        return bool(parents)

    for commit in first:
        if flips_at(commit.sha, LATER):
            return [commit.sha]
    before, after = repository.tags
    base = history.merge_base(before, after)
    if base is None:
        return []
    # The earlier release may be on a branch of its own, which is where the change can be.
    tip, to = (before, EARLIER) if resembles(base) == LATER else (after, LATER)
    parents = history.parents(base, tip)
    if not parents or resembles(tip) != to:
        return []

    def has_change(sha: str) -> bool | None:
        like = resembles(sha)
        return None if like is None else like == to

    suspects = first_with_change(parents, has_change, _MOST_RUNS)
    return suspects if suspects[1:] or flips_at(suspects[0], to) else []


def _as_overlay(ends: Ends, repository: Repository) -> TrialAt:
    """The later release, with a commit's files in place of those that the repository holds."""
    base = repository.trees[LATER]
    tracked = repository.tree_at(repository.tags[LATER])[1].keys() & set(base.files)
    blobs = {file: blob_of(base.read(file)) for file in tracked}

    def trial_at(sha: str) -> Trial | None:
        tree, theirs = repository.tree_at(sha)
        wanted = [file for file in theirs if file in tracked or file.endswith(".py")]
        copied: dict[str, str | None] = dict.fromkeys(tracked - theirs.keys())
        for file in wanted:
            is_generated = file in base.files and file not in tracked
            if theirs[file] != blobs.get(file) and not is_binary(file) and not is_generated:
                copied[file] = file
        return ends.with_mixture(Mixture(base, tree, {}, copied), LATER) if wanted else None

    return trial_at


def _as_built(ends: Ends, repository: Repository) -> TrialAt:
    def trial_at(sha: str) -> Trial | None:
        name = f"{ends.package} at {sha[:10]}"
        try:
            source = ends.context.sources.of_commit(repository.history.commit(sha), name)
        except (BadInput, Unavailable):
            return None
        package = Local(ends.package, ends.versions[LATER], source)
        trial = ends.trials[LATER]
        # The release's dependencies stay, though nothing in the lock requires them any more.
        lock = ends.context.runs.locks(trial)[trial.focus]
        pins = [
            f"{held.name}=={held.version}" for held in lock.from_index if held.name != ends.package
        ]
        return with_local(trial, Addition(ends.package, tuple(pins), (package,), frozenset()))

    return trial_at


def _likely(repository: Repository, script: str) -> list[Logged]:
    """Commits to compiled code, by the script's words in them. A rare word counts for more."""
    wanted = _words(script)
    commits = repository.history.changes(*repository.tags, _COMPILED)
    in_subject = {commit: _words(commit.subject) & wanted for commit in commits}
    anywhere = {
        commit: _words(f"{commit.message} {' '.join(commit.files[:20])}") & wanted
        for commit in commits
    }
    counts = Counter(word for words in anywhere.values() for word in words)

    def score(commit: Logged) -> float:
        rarity = {word: math.log(1 + len(commits) / counts[word]) for word in anywhere[commit]}
        return sum(rarity.values()) / 4 + sum(rarity[word] for word in in_subject[commit])

    return sorted(commits, key=score, reverse=True)[:_MOST_LISTED]


def _words(text: str) -> set[str]:
    code = re.sub(r'(?s)""".*?"""|(?m:^\s*#[^\n]*)', "", text)
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", code)}
