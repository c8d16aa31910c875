"""The changes between two releases that a run touched, the likeliest causes first."""

from __future__ import annotations

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fixedin.mixtures.definitions import Definition, Module
from fixedin.mixtures.trees import Installed, is_binary, stem

Pair = tuple[str | None, str | None]  # a file in the earlier release, and in the later

_NEVER_READ = re.compile(
    r"\.(?:py|pyi|pyx|pxd|pxi|typed|h|hpp|cuh|c|cc|cpp|a|cmake|md|rst)$|/tests?/"
)
_MOST_DATA_FILES = 200
_SIMILAR = 0.5  # the share of definitions that makes a new file a renamed one


@dataclass(frozen=True)
class Unit:
    files: Pair
    name: str = ""  # of a definition; with none, it is the whole file

    @property
    def key(self) -> str:
        return f"{self.file}::{self.name}"

    @property
    def file(self) -> str:
        return self.files[1] or self.files[0] or ""


@dataclass
class Trace:
    """What one run called, from the lines that `engines/guest/tracing` writes."""

    calls: dict[str, dict[int, bool]] = field(default_factory=dict)  # file, line: after import?
    order: dict[tuple[str, int], int] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str) -> Trace:
        trace = cls()
        for when, line, file in re.findall(r"(?m)^(early|late) (\d+) (.+)$", text):
            lines = trace.calls.setdefault(file, {})
            lines[int(line)] = lines.get(int(line), False) or when == "late"
            trace.order[file, int(line)] = len(trace.order)
        return trace

    def lines_in(self, file: str | None, definition: Definition | None) -> dict[int, bool]:
        called = self.calls.get(file or "", {})
        spans = definition.spans if definition else ()
        return {line: late for line, late in called.items() if any(a < line <= b for a, b in spans)}


@dataclass(frozen=True)
class Changes:
    trees: tuple[Installed, Installed]
    units: dict[str, Unit]
    tiers: list[list[str]]


def find_changes(
    trees: tuple[Installed, Installed], traces: Sequence[Trace], script: str, log: str
) -> Changes:
    """The script's text and the failure's log only order the changes, and leave none out."""
    ranking = _Ranking(trees, traces, script, log)
    ranked: list[tuple[tuple[int, float], Unit]] = []
    for pair in _python_files(trees, traces):
        ranked += ranking.of_file(pair)
    ranked += [
        ((_BINARIES, -ranking.mentions(unit.file)), unit) for unit in _binaries(trees, traces)
    ]
    ranked += [((_DATA, 0), unit) for unit in _data_files(trees)]
    tiers: list[list[str]] = [[] for _ in range(_DATA + 1)]
    for (tier, _), unit in sorted(ranked, key=lambda entry: (entry[0], entry[1].key)):
        tiers[tier].append(unit.key)
    return Changes(trees, {unit.key: unit for _, unit in ranked}, [tier for tier in tiers if tier])


_NAMED, _RAN, _BINARIES, _OF_CLASSES_IN_USE, _SET_ON_IMPORT, _RAN_ON_IMPORT, _DATA = range(7)


class _Ranking:
    def __init__(
        self, trees: tuple[Installed, Installed], traces: Sequence[Trace], script: str, log: str
    ) -> None:
        self._trees = trees
        self._traces = traces
        # A later mention is nearer to the failure, and the traceback's last frame is nearest.
        words = re.findall(r"[A-Za-z_]\w+", script)
        words += re.findall(r"[A-Za-z_]\w+", "".join(re.findall(r"(?m)^.*Error\b.*$", log)))
        words += re.findall(r'(?m)(?:", line \d+,?|\.py:\d+:) in (\w+)$', log)
        self._nearness = {word: place for place, word in enumerate(words, 1)}
        self._named_files = {
            file
            for file in trees[0].files
            if file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
            in self._nearness
        }
        self._classes_in_use = self._find_classes_in_use()

    def mentions(self, file: str) -> int:
        return sum(word.strip("_") in self._nearness for word in re.findall(r"\w+", file))

    def of_file(self, files: Pair) -> Iterator[tuple[tuple[int, float], Unit]]:
        before, after = (tree.module(file) for tree, file in zip(self._trees, files, strict=True))
        if before is None or after is None:
            yield (_RAN, 0), Unit(files)
            return
        for name in dict.fromkeys([*after.definitions, *before.definitions]):
            pair = before.definitions.get(name), after.definitions.get(name)
            if _is_a_change(before, after, *pair) and (rank := self._rank(files, pair)):
                yield rank, Unit(files, name)

    def _rank(
        self, files: Pair, pair: tuple[Definition | None, Definition | None]
    ) -> tuple[int, float] | None:
        definition = pair[1] or pair[0]
        assert definition
        nearness = self._nearness.get(definition.word, 0)
        calls = [
            (late, trace.order[file or "", line] / len(trace.order))
            for trace, file, own in zip(self._traces, files, pair, strict=True)
            for line, late in trace.lines_in(file, own).items()
        ]
        is_late, recency = max(calls, default=(False, 0))
        is_on_one_side = None in pair
        if definition.kind == "function" and is_late:
            return (_NAMED, -nearness) if nearness else (_RAN, -recency)
        # A module may start to import a name for its own use, or to offer it.
        is_offered = definition.kind != "import" or files[0] in self._named_files
        if nearness and (
            (is_on_one_side and is_offered) or (definition.kind == "function" and calls)
        ):
            return _NAMED, 0
        if definition.kind == "function":
            return (_RAN_ON_IMPORT, -recency) if calls else None
        if definition.scope in self._classes_in_use or definition.name in self._classes_in_use:
            return _OF_CLASSES_IN_USE, -nearness - (definition.kind == "class")
        if is_on_one_side and not definition.scope and definition.kind != "statement":
            return None  # it comes along with whatever needs it
        return _SET_ON_IMPORT, -nearness

    def _find_classes_in_use(self) -> set[str]:
        """Those whose methods ran after import, or that are named; and their bases."""
        bases: dict[str, set[str]] = defaultdict(set)
        used = set()
        for tree, trace in zip(self._trees, self._traces, strict=True):
            for file, lines in trace.calls.items():
                is_active = any(lines.values()) or self.mentions(file.rpartition("/")[2])
                if not is_active or not (module := tree.module(file)):
                    continue
                for definition in module.definitions.values():
                    if definition.kind == "class":
                        bases[definition.name].update(
                            re.findall(r"\w+", module.text(definition.spans))
                        )
                        used.update(self._nearness.keys() & {definition.name})
                    elif definition.scope and any(trace.lines_in(file, definition).values()):
                        used.add(definition.scope)
        while more := {base for name in used for base in bases[name]} - used:
            used |= more
        return used


def _is_a_change(
    before: Module, after: Module, old: Definition | None, new: Definition | None
) -> bool:
    if old is None or new is None:
        scopes = {definition.scope for definition in (old, new) if definition}
        return scopes <= before.starts.keys() & after.starts.keys()  # else its class is the change
    if not old.statement and before.text(old.spans) == after.text(new.spans):
        return False
    return before.meaning(old) != after.meaning(new)


def _differ(trees: tuple[Installed, Installed], before: str, after: str) -> bool:
    return not filecmp.cmp(trees[0].site / before, trees[1].site / after, shallow=False)


def _python_files(trees: tuple[Installed, Installed], traces: Sequence[Trace]) -> Iterator[Pair]:
    before, after = trees
    ran = sorted({file for trace in traces for file in trace.calls if file.endswith(".py")})
    for file in ran:
        if file in before.files and file in after.files and _differ(trees, file, file):
            yield file, file
    gone = [file for file in ran if file in before.files and file not in after.files]
    for new in (file for file in ran if file in after.files and file not in before.files):
        shares = {old: _similarity(before.module(old), after.module(new)) for old in gone}
        old = max(shares, key=shares.__getitem__, default=None)
        if old and shares[old] >= _SIMILAR:
            gone.remove(old)
            yield old, new


def _similarity(one: Module | None, other: Module | None) -> float:
    if not one or not other:
        return 0
    ours, theirs = (
        {name for name, found in module.definitions.items() if found.kind != "import"}
        for module in (one, other)
    )
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def _binaries(trees: tuple[Installed, Installed], traces: Sequence[Trace]) -> Iterator[Unit]:
    """A library whose name holds its hash is no unit: it comes with the binary that names it."""
    loaded = {stem(file) for trace in traces for file in trace.calls if is_binary(file)}
    before, after = (tree.binaries for tree in trees)
    for name in sorted(loaded & before.keys() & after.keys()):
        is_bundled = before[name] != after[name] and ".libs/" in name
        if not is_bundled and _differ(trees, before[name], after[name]):
            yield Unit((before[name], after[name]))


def _data_files(trees: tuple[Installed, Installed]) -> list[Unit]:
    """A trace does not show which were read."""
    before, after = (set(filter(_is_data, tree.files)) for tree in trees)
    units = [Unit((file, file)) for file in sorted(before & after) if _differ(trees, file, file)]
    units += [Unit((file, None)) for file in sorted(before - after)]
    units += [Unit((None, file)) for file in sorted(after - before)]
    return units[:_MOST_DATA_FILES]


def _is_data(file: str) -> bool:
    return not _NEVER_READ.search(file) and not is_binary(file)
