from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import (
    answer,
    disk,
    last_release,
    model,
    noise,
    project,
    readers,
    scale,
    shrinking,
    side_by_side,
    whole_matrix,
)
from fixedin.storage.cache import cache_root

PARTS = {
    "peers": side_by_side.measure,
    "matrix": whole_matrix.measure,
    "scale": scale.measure,
    "noise": noise.measure,
    "project": project.measure,
    "why": answer.measure_why,
    "bisect": answer.measure_bisect,
    "release": last_release.measure,
    "disk": disk.measure,
    "readers": readers.measure,
    "model": model.measure,
    "shrink": shrinking.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description="Measures fixedin.")
    parser.add_argument("--only", action="append", choices=PARTS, help="default: every part")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # it would slow every contender's start
    cache_root().parent.mkdir(parents=True, exist_ok=True)
    ratios = []
    for part in arguments.only or PARTS:
        # Beside the cache, since /tmp is often small, or in memory.
        with tempfile.TemporaryDirectory(prefix="fixedin-bench-", dir=cache_root().parent) as at:
            ratios += PARTS[part](Path(at), arguments.rounds)
    print("\n| measure | figures | ratio | target | met |\n|---|---|---|---|---|")
    print(*ratios, sep="\n")


main()
