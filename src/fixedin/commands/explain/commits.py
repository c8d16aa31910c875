"""From a boundary to its commit: by grafts, else by bisecting commits, else by a guess."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from fixedin.commands.explain.ends import EARLIER, LATER, ReleasePair
from fixedin.commands.explain.grafts import Grafts
from fixedin.commands.explain.guesses import COMPILED, likeliest
from fixedin.commands.explain.lines import FoundLines
from fixedin.commands.explain.repository import Repository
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
_MOST_RANKED = 200
_FLIPS = "and the result differs between the two."


def find_commit(
    ends: ReleasePair, repository: Repository, lines: FoundLines, script: str, build: bool
) -> Explained:
    found, history = lines.explained, repository.history
    # Compiled code and generated files come from a release, and either may suit a commit.
    overlays = [_as_overlay(ends, repository, end) for end in (LATER, EARLIER)]
    has_definitions = found.level == "lines" and all(unit.name for unit in lines.units)
    grafted = Grafts(ends, repository, lines).commit() if has_definitions else None
    if grafted and not _is_contradicted(ends, grafted[0], overlays[0]):
        return _settled(found, *grafted)
    suspects: list[str] = []
    if found.level != "binary":
        suspects = _bisect(ends, repository, overlays, ())
        if len(suspects) == 1:
            how = "The package's Python files were run as at this commit and as at its parent"
            return _settled(found, history.about(suspects[0]), f"{how}, {_FLIPS}")
    of_nodes = " ".join(shrunk.words for shrunk in found.shrunk).strip()
    words = of_nodes or f"{script}\n{ends.results[ends.failing].reason}"
    may_be_compiled = found.level != "lines" and any(tree.binaries for tree in repository.trees)
    likely = (
        likeliest(history.changes(*repository.tags, COMPILED), words) if may_be_compiled else []
    )
    if build and (built := _bisect(ends, repository, [_as_built(ends, repository)], likely[:1])):
        suspects = built
    if len(suspects) == 1:
        how = "This commit and its parent were built and run"
        return _settled(found, history.about(suspects[0]), f"{how}, {_FLIPS}")
    if suspects:
        likely = likeliest([history.about(sha) for sha in suspects[:_MOST_RANKED]], words)
        why = f"A bisect left {len(suspects)} commits, which could not be told apart."
    elif likely and not build:
        whose = "the nodes' and the optimizer's" if of_nodes else "the script's"
        why = f"These commits are guesses from {whose} names, and untested. Try --build."
    else:
        why = "No commit was found: the repository's source does not give the two verdicts here."
    commits = tuple(_named(commit, tested=False) for commit in likely)
    return replace(found, commits=commits, evidence=(*found.evidence, why))


def _is_contradicted(ends: ReleasePair, commit: Logged, trial_at: TrialAt) -> bool:
    """By the whole source at the commit or at its parent, where that runs."""
    for sha, unexpected in ((commit.sha, EARLIER), (commit.parents[0], LATER)):
        trial = trial_at(sha)
        if trial and ends.resembles(trial, f"{ends.package} at {sha[:10]}") == unexpected:
            return True
    return False


def _settled(found: Explained, commit: Logged, evidence: str) -> Explained:
    kept = () if found.level == "release" else found.evidence
    return replace(
        found, level="commit", commits=(_named(commit, True),), evidence=(*kept, evidence)
    )


def _named(commit: Logged, tested: bool) -> NamedCommit:
    return NamedCommit(commit.sha, commit.subject, commit.date, commit.pull_request, tested)


def _bisect(
    ends: ReleasePair, repository: Repository, ways: Sequence[TrialAt], first: Sequence[Logged]
) -> list[str]:
    """The commits that may have made the change. One alone has run, as has each of its parents."""
    history = repository.history

    @cache
    def by_way(sha: str, trial_at: TrialAt, is_final: bool) -> int | None:
        trial = trial_at(sha)
        what = f"{ends.package} at {sha[:10]}"
        return None if trial is None else ends.resembles(trial, what, is_final)

    def resembles(sha: str) -> int | None:
        likes = (by_way(sha, way, False) for way in ways)
        return next((like for like in likes if like is not None), None)

    def flips_at(sha: str, to: int) -> bool:
        """Both are run in one way, or the way could be what differs."""
        parents = history.about(sha).parents
        wanted = {sha: to} | dict.fromkeys(parents, 1 - to)
        checks = [(commit, is_final) for is_final in (False, True) for commit in wanted]
        return bool(parents) and any(
            all(by_way(commit, way, is_final) == wanted[commit] for commit, is_final in checks)
            for way in ways
        )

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


def _as_overlay(ends: ReleasePair, repository: Repository, end: int) -> TrialAt:
    """A release, with a commit's files in place of those that the repository holds."""
    base = repository.trees[end]

    @cache
    def tracked_blobs() -> dict[str, str]:
        tracked = repository.tree_at(repository.tags[end])[1].keys() & set(base.files)
        return {file: blob_of(base.read(file)) for file in tracked}

    def trial_at(sha: str) -> Trial | None:
        tracked = tracked_blobs()
        tree, theirs = repository.tree_at(sha)
        wanted = [file for file in theirs if file in tracked or file.endswith(".py")]
        copied: dict[str, str | None] = dict.fromkeys(tracked.keys() - theirs.keys())
        for file in wanted:
            is_generated = file in base.files and file not in tracked
            if theirs[file] != tracked.get(file) and not is_binary(file) and not is_generated:
                copied[file] = file
        return ends.with_mixture(Mixture(base, tree, {}, copied), end) if wanted else None

    return trial_at


def _as_built(ends: ReleasePair, repository: Repository) -> TrialAt:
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
