"""Ranking commits that were not run, by the script's words in them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from fixedin.outside.history import Logged

_SUFFIXES = ("c", "cc", "cpp", "cxx", "h", "hpp", "cu", "pyx", "pxd", "src", "rs", "f", "f90", "in")
COMPILED = [f"*.{suffix}" for suffix in _SUFFIXES]
_MOST_LISTED = 5
_MOST_FILES = 20  # a sweeping commit would have every word
_SUBJECT_WEIGHT = 4


def likeliest(commits: Sequence[Logged], script: str) -> list[Logged]:
    """A rare word counts for more, and so does one in the subject."""
    wanted = _words(re.sub(r'(?ms)^\s*#.*?$|""".*?"""', "", script))
    shared = {
        commit: _words(" ".join([commit.message, *commit.files[:_MOST_FILES]])) & wanted
        for commit in commits
    }
    counts = Counter(word for words in shared.values() for word in words)

    def score(commit: Logged) -> float:
        in_subject = _words(commit.subject)
        return sum(
            math.log(1 + len(commits) / counts[word])
            * (_SUBJECT_WEIGHT if word in in_subject else 1)
            for word in sorted(shared[commit])
        )

    return sorted(commits, key=score, reverse=True)[:_MOST_LISTED]


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}", text)}
