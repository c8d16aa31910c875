"""The cache's size: a first run beside its estimate, and two sweeps that exceed the limit."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from shutil import disk_usage

from benchmarks.measuring import JOBS, REPOSITORY, Ratio, fixedin, say, timed

_LIMIT_MB = 900
_SCRIPT = "import scipy.linalg\nassert abs(scipy.linalg.det([[2, 0], [0, 3]]) - 6) < 1e-9\n"
_SWEEP = ("matrix", "det.py", "--sweep", "scipy>=1.9,<1.17", "-j", str(JOBS))
_FIRST_TRY = ("matrix", str(REPOSITORY / "cases/ort-pad-averagepool-fusion.py"))
_TWO_RELEASES = ("--sweep", "onnxruntime>=1.20,<1.22")


def measure(folder: Path, rounds: int) -> list[Ratio]:
    return [_first_run(folder), *_under_a_limit(folder)]


def _first_run(folder: Path) -> Ratio:
    run = partial(fixedin, folder, folder / "first-cache")
    planned = run(*_FIRST_TRY, *_TWO_RELEASES, "--plan")["disk_bytes"]
    run(*_FIRST_TRY, *_TWO_RELEASES)
    filled = run("cache")["bytes"]
    return Ratio("a first run: estimate / disk", planned / 1e6, filled / 1e6, "MB", 0.85, 1.15)


def _under_a_limit(folder: Path) -> list[Ratio]:
    (folder / "det.py").write_text(_SCRIPT)
    ratios = []
    for commands in (1, 2):
        cache = folder / f"cache-for-{commands}"
        run = partial(fixedin, folder, cache, FIXEDIN_CACHE_LIMIT=f"{_LIMIT_MB}MB")
        with _watching_the_disk(folder) as used, ThreadPoolExecutor(commands) as pool:
            started = [pool.submit(timed, partial(run, *_SWEEP)) for _ in range(commands)]
            ended = [each.result() for each in started]
        for seconds, table in ended:
            if [cell["verdict"] for cell in table["cells"]] != ["pass"] * 8:
                raise SystemExit(f"scipy did not pass on eight minors: {table['cells']}")
            say(f"  eight minors took {seconds:.0f} s")
        measure = f"scipy sweep, {commands} at once"
        kept = run("cache")["bytes"] / 1e6
        ratios.append(Ratio(f"{measure}: cache at the end / limit", kept, _LIMIT_MB, "MB", None, 1))
        ratios.append(Ratio(f"{measure}: peak / limit", max(used) / 1e6, _LIMIT_MB, "MB"))
    return ratios


@contextmanager
def _watching_the_disk(folder: Path) -> Iterator[list[int]]:
    """Yields the growth of the whole disk's use over time, so nothing else should write to it."""
    at_first = disk_usage(folder).used
    used = [0]
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            used.append(disk_usage(folder).used - at_first)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield used
    finally:
        ended.set()
