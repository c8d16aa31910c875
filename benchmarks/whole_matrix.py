"""The default matrix from an empty cache: its download and disk, and what a second run saves."""

from __future__ import annotations

import csv
import os
import shutil
from pathlib import Path

from benchmarks.measuring import (
    REPOSITORY,
    Ratio,
    matrix,
    matrix_document,
    median_seconds,
    say,
    timed,
)
from fixedin.storage.measuring import sizes

_NO_NETWORK = ("unshare", "--map-current-user", "--net")


def measure(folder: Path, rounds: int) -> list[Ratio]:
    lab, cache = folder / "lab", folder / "cache"
    os.environ["FIXEDIN_CACHE_LIMIT"] = "100GB"  # the whole size is what is measured
    for part in ("cases", "images", "results"):
        shutil.copytree(REPOSITORY / part, lab / part)
    plan = matrix_document(lab, cache, "--plan")
    before = _received_bytes()
    first, cells = timed(lambda: matrix(lab, cache, "--check"))
    download, disk = (_received_bytes() - before) / 1e9, sum(sizes(cache).values()) / 1e9
    planned_download, planned_disk = plan["download_bytes"] / 1e9, plan["disk_bytes"] / 1e9
    used, needed = _bytes_in(cache), _distinct_wheels(cache) + _bytes_in(cache / "pythons")
    say(f"the first run of {len(cells)} cells took {first:.0f} s")
    rerun, again = timed(lambda: matrix(lab, cache, "--rerun"))
    if [cell["verdict"] for cell in again] != [cell["verdict"] for cell in cells]:
        raise SystemExit("--rerun gave other verdicts")
    say(f"with bytecode, the cache is {_bytes_in(cache) / 1e9:.2f} GB")
    unchanged = median_seconds(lambda: matrix(lab, cache, prefix=_NO_NETWORK), rounds)
    return [
        Ratio("default matrix: download / 5 GB", download, 5, "GB", at_most=1),
        Ratio("default matrix: disk / 11 GB", disk, 11, "GB", at_most=1),
        Ratio("`--plan` / download", planned_download, download, "GB", 0.85, 1.15),
        Ratio("`--plan` / disk", planned_disk, disk, "GB", 0.85, 1.15),
        Ratio("default matrix: `--rerun` / unchanged, offline", rerun, unchanged, "s", at_least=30),
        Ratio(
            "default matrix: cache / wheels and Pythons", used / 1e9, needed / 1e9, "GB", None, 1.15
        ),
    ]


def _received_bytes() -> int:
    """By the whole machine, so nothing else should be downloading."""
    cards = (card for card in Path("/sys/class/net").iterdir() if (card / "device").exists())
    return sum(int((card / "statistics/rx_bytes").read_text()) for card in cards)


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
