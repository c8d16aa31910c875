"""The default matrix from an empty cache: its disk use, and what a second run saves."""

from __future__ import annotations

import csv
import os
import shutil
from pathlib import Path

from benchmarks.measuring import REPOSITORY, Ratio, matrix, median_seconds, say, timed

_NO_NETWORK = ("unshare", "--map-current-user", "--net")


def measure(folder: Path, rounds: int) -> list[Ratio]:
    lab, cache = folder / "lab", folder / "cache"
    for part in ("cases", "images", "results"):
        shutil.copytree(REPOSITORY / part, lab / part)
    first, cells = timed(lambda: matrix(lab, cache, "--check"))
    used, needed = _bytes_in(cache), _distinct_wheels(cache) + _bytes_in(cache / "pythons")
    say(f"the first run of {len(cells)} cells took {first:.0f} s")
    rerun, again = timed(lambda: matrix(lab, cache, "--rerun"))
    if [cell["verdict"] for cell in again] != [cell["verdict"] for cell in cells]:
        raise SystemExit("--rerun gave other verdicts")
    say(f"with bytecode, the cache is {_bytes_in(cache) / 1e9:.2f} GB")
    unchanged = median_seconds(lambda: matrix(lab, cache, prefix=_NO_NETWORK), rounds)
    return [
        Ratio("default matrix: `--rerun` / unchanged, offline", rerun, unchanged, "s", at_least=30),
        Ratio(
            "default matrix: cache / wheels and Pythons", used / 1e9, needed / 1e9, "GB", None, 1.15
        ),
    ]


def _bytes_in(top: Path) -> int:
    """Hard links count once."""
    paths = (Path(parent, name) for parent, _, names in os.walk(top) for name in names)
    return sum({status.st_ino: status.st_size for status in map(os.lstat, paths)}.values())


def _distinct_wheels(cache: Path) -> int:
    """From each wheel's own list of its files' sizes, so that no copy in the store can count."""
    sizes = {}
    for info in cache.glob("environments/*/lib/*/site-packages/*.dist-info"):
        with (info / "RECORD").open(newline="") as record:
            size = sum(int(row[2]) for row in csv.reader(record) if row and row[2])
        sizes[info.name, (info / "WHEEL").read_text()] = size
    return sum(sizes.values())
