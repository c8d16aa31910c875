"""The runs of changed lines inside one definition."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher

from fixedin.mixtures.definitions import Span, lines_of, meaning_of

_MOST_SPLIT = 6  # lines


@dataclass(frozen=True)
class Hunks:
    texts: tuple[list[str], list[str]]  # the earlier release's lines, and the later one's
    spans: list[tuple[Span, Span]]

    @classmethod
    def between(cls, before: str, after: str) -> Hunks:
        old, new = lines_of(before), lines_of(after)
        bare = [line.rstrip() for line in old], [line.rstrip() for line in new]
        spans = []
        for kind, a, b, c, d in SequenceMatcher(None, *bare, autojunk=False).get_opcodes():
            if kind == "replace" and b - a == d - c <= _MOST_SPLIT:  # line for line
                spans += [((a + n, a + n + 1), (c + n, c + n + 1)) for n in range(b - a)]
            elif kind != "equal":
                spans.append(((a, b), (c, d)))
        return cls((old, new), spans)

    def applied(self, chosen: Collection[int], end: int) -> str:
        """One end's text, with the chosen hunks as the other end has them."""
        lines = list(self.texts[end])
        for number in sorted(chosen, reverse=True):
            own, other = self.spans[number][end], self.spans[number][1 - end]
            lines[slice(*own)] = self.texts[1 - end][slice(*other)]
        return "".join(lines)

    def meaningful(self, end: int) -> list[int]:
        """Without those that change only layout, comments, docstrings or annotations."""
        kept = list(range(len(self.spans)))
        wanted = meaning_of(self.applied(kept, end))
        for size in (1, 2, 3, 1):  # a docstring's quotes can be in neighbouring hunks
            start = 0
            while start + size <= len(kept):
                fewer = kept[:start] + kept[start + size :]
                if meaning_of(self.applied(fewer, end)) == wanted:
                    kept = fewer
                else:
                    start += 1
        return kept
