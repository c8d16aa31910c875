"""Finding the commit by running a release with the definitions as each commit left them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from fixedin.commands.explain.ends import EARLIER, LATER, ReleasePair
from fixedin.commands.explain.lines import FoundLines
from fixedin.commands.explain.repository import Repository
from fixedin.mixtures.definitions import read_module
from fixedin.mixtures.graft import Graft
from fixedin.mixtures.mixture import Mixture
from fixedin.mixtures.trees import Tree
from fixedin.mixtures.units import Unit
from fixedin.outside.history import Logged

_MOST_RUNS = 24


class Grafts:
    def __init__(self, ends: ReleasePair, repository: Repository, lines: FoundLines) -> None:
        self._ends = ends
        self._repository = repository
        self._lines = lines
        self._paths = {unit: self._all_paths(unit) for unit in lines.units}
        self._file_at = cache(repository.history.file_at)
        self._module = cache(read_module)

    def commit(self) -> tuple[Logged, str] | None:
        """The last commit whose definitions flip the verdict, and what shows that."""
        ends = self._ends
        most_runs = len(ends.tried) + _MOST_RUNS
        for commit in self._candidates():
            for end in self._lines.ends:
                if len(ends.tried) >= most_runs:
                    return None
                if self._resembles(commit.sha, end) != LATER:
                    continue
                parent = self._resembles(commit.parents[0], end)
                if parent == EARLIER and self._holds_again(commit, end):
                    names = " and ".join(unit.name for unit in self._lines.units)
                    return commit, (
                        f"{ends.release(end)} was run with {names} as at this commit and as at "
                        "its parent, and the result differs between the two."
                    )
                if parent == LATER:
                    break
        return None

    def _holds_again(self, commit: Logged, end: int) -> bool:
        """What a definition calls may have changed later, and then the two ends disagree."""
        for other in set(self._lines.ends) - {end}:
            has_it_already = self._resembles(commit.parents[0], other) == LATER
            if has_it_already or self._resembles(commit.sha, other) == EARLIER:
                return False
        likes = [
            self._resembles(sha, end, is_final=True) for sha in (commit.parents[0], commit.sha)
        ]
        return likes == [EARLIER, LATER]

    def _all_paths(self, unit: Unit) -> list[str]:
        """The file's names over the range, the newest first."""
        repository = self._repository
        tagged = [repository.path_of(file, end) for end, file in enumerate(unit.files) if file]
        paths = [path for path in reversed(tagged) if path]
        former = repository.history.former_names(*repository.tags, paths[0]) if paths else []
        return list(dict.fromkeys([*former, *paths]))

    def _candidates(self) -> Iterator[Logged]:
        """Those that change what a definition means, newest first; but likelier ones earlier."""
        paths = sorted({path for own in self._paths.values() for path in own})
        if not all(self._paths.values()):
            return
        later = []
        for commit in self._repository.history.changes(*self._repository.tags, paths):
            if commit.parents and self._meanings(commit.sha) != self._meanings(commit.parents[0]):
                if self._touches_the_lines(commit):
                    yield commit
                else:
                    later.append(commit)
        yield from later

    def _touches_the_lines(self, commit: Logged) -> bool:
        diff = self._lines.explained.diff.split("\n")
        lines = {
            line[1:].strip().encode() for line in diff if line[:1] in "+-" and line[1:].strip()
        }
        counts = []
        for sha in (commit.sha, commit.parents[0]):
            text = b"".join(self._content(unit, sha) or b"" for unit in self._paths)
            counts.append({line: text.count(line) for line in lines})
        return counts[0] != counts[1]

    def _content(self, unit: Unit, sha: str) -> bytes | None:
        """Of the file's names, one that has the definition: the old one may remain as a stub."""
        found = []
        for path in self._paths[unit]:
            if (content := self._file_at(sha, path)) is not None:
                module = self._module(content)
                if module and unit.name in module.definitions:
                    return content
                found.append(content)
        return found[0] if found else None

    def _meanings(self, sha: str) -> list[str | None]:
        meanings = []
        for unit in self._paths:
            module = self._module(self._content(unit, sha) or b"")
            definition = module.definitions.get(unit.name) if module else None
            meanings.append(module.meaning(definition) if module and definition else None)
        return meanings

    def _resembles(self, sha: str, end: int, is_final: bool = False) -> int | None:
        base = self._repository.trees[end]
        contents = {unit.files[end] or "": self._content(unit, sha) for unit in self._paths}
        if not all(content and self._module(content) for content in contents.values()):
            return None
        rest = self._repository.tree_at(sha)[0]
        donor = Tree({*rest.files, *contents}, lambda name: contents.get(name) or rest.read(name))
        graft = Graft(base, donor, {})
        for unit in self._paths:
            file = unit.files[end] or ""
            graft.take((file, file), unit.name)
        trial = self._ends.with_mixture(Mixture.of(graft, base, donor), end)
        what = f"{self._ends.release(end)} with the definition at {sha[:10]}"
        return self._ends.resembles(trial, what, is_final)
