"""Planning, looking up and reporting 10,000 cells against 1,000. Each cell has really run once."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from benchmarks.measuring import Ratio, matrix, matrix_command, median_seconds, say

_COLUMNS = 20
_IMAGE = """python = "3.12"
sweep = { package = "pytz", versions = ">=2020.1,<=2025.1", every = "release" }
"""
_CASE = '# /// script\n# dependencies = ["pytz"]\n# ///\nassert {number} % 10, "one in ten fails"\n'


def measure(folder: Path, rounds: int) -> list[Ratio]:
    cache, seconds = folder / "cache", {}
    for cells in (1000, 10_000):
        lab = folder / str(cells)
        for part in ("cases", "images"):
            (lab / part).mkdir(parents=True)
        (lab / "images/pytz.toml").write_text(_IMAGE)
        for number in range(cells // _COLUMNS):
            (lab / f"cases/case-{number}.py").write_text(_CASE.format(number=number))
        say(f"running {cells} cells once")
        if len(matrix(lab, cache, "--engine", "bwrap")) != cells:
            raise SystemExit(f"the index does not give {_COLUMNS} columns of pytz")
        seconds[cells] = median_seconds(
            lambda lab=lab: matrix(lab, cache, "--engine", "bwrap"), rounds
        )
    return [
        Ratio("10,000 cells / 1,000", seconds[10_000], seconds[1000], "s", at_most=12),
        Ratio("10,000 cells: peak memory / 500 MB", _peak_mb(lab, cache), 500, "MB", at_most=1),
    ]


def _peak_mb(lab: Path, cache: Path) -> float:
    process = subprocess.Popen(
        matrix_command(lab, "--engine", "bwrap"),
        env=os.environ | {"FIXEDIN_CACHE": str(cache)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6
