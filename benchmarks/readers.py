"""Reading a file ten times the usual size, as people write them and at their worst."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import fixedin
from benchmarks.measuring import Ratio, say

_USUAL_BYTES = 20_000
_LEAST_SECONDS = 0.02  # below it, a ratio is mostly noise
_AWKWARD = [
    *("(\n", "(", "[", '"""\n', "'", "`", "```\n", ">>> x\n", "> ", "x = (\n", "\\\n", " ", "\n"),
    *("a", "a.", "1.", "numpy ", "import os\n", "%time ", "%%time\n", "!x\n", "# ", "a==1 ", "-"),
    *("x = 1\n", "f(x)\n", "x = [1,\n", "1.2 ", "KeyError ", "a.B: ", "got 1 ", "`f(1)` ", "<!--"),
    *("# got 1\n", "- - ", "a/", "```\nf(1)\n", "pip install a\n", "not ", "Error: ", "x;", "a.b("),
]


def _notebook(source: str) -> str:
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": []}
    cells = [cell | {"source": source}]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


# Each kind: its file's name, an ordinary piece, and how pieces become the file.
_KINDS: dict[str, tuple[str, str, Callable[[str], str]]] = {
    "report": (
        "report.md",
        "numpy 2.1 fails:\n```python\nimport numpy\nnumpy.f()\n```\nKeyError: 5\n",
        lambda text: "```\nimport numpy\n{0}\n```\n{0}".format(text[: len(text) // 2]),
    ),
    "notebook": ("saved.ipynb", "import numpy\n%time x = numpy.f(1)\n", _notebook),
    "environment file": ("saved.txt", "numpy==2.1  # a pin\n", lambda text: f"six==1\n{text}"),
}


def measure(folder: Path, rounds: int) -> list[Ratio]:
    ratios = []
    for kind, (name, ordinary, whole) in _KINDS.items():
        times = {}
        for piece in (ordinary, *_AWKWARD):
            texts = [whole(piece * (size * _USUAL_BYTES // len(piece))) for size in (10, 1)]
            times[piece] = [_seconds(folder / name, text, rounds) for text in texts]
        worst = max(_AWKWARD, key=lambda piece: times[piece][0] / times[piece][1])
        slowest = max(times, key=times.__getitem__)
        say(f"{kind}: the worst piece is {worst!r}")
        say(f"{kind}: the slowest piece is {slowest!r}, with {times[slowest][0]:.1f} s")
        for words, piece in (("ordinary", ordinary), ("worst", worst)):
            ratios.append(Ratio(f"{kind}, {words}: 200 kB / 20 kB", *times[piece], "s", at_most=15))
    return ratios


def _seconds(path: Path, text: str, rounds: int) -> float:
    """Of the processor, and the least of the rounds."""
    path.write_text(text)
    times = []
    for _ in range(rounds):
        began = time.process_time()
        with suppress(fixedin.BadInput):
            fixedin.inspect(path)
        times.append(time.process_time() - began)
    return max(min(times), _LEAST_SECONDS)
