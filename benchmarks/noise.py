"""How often `--compare time` is right while another process keeps a core busy."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from benchmarks.measuring import FIXEDIN, Ratio, say

_EQUAL, _SLOWED = 40, 20
_RELEASES = 6
_LOOPS = 3_000_000  # some hundredths of a second: short, so noise counts for much
_WORK = "def work():\n    for _ in range({loops}):\n        pass\n"
_SCRIPT = """# /// script
# requires-python = "==3.12.*"
# dependencies = ["{name}"]
# ///
import {name}
{name}.work()
"""


def measure(folder: Path, _rounds: int) -> list[Ratio]:
    busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        quiet = sum(_boundaries(folder, f"equal{n}", _RELEASES) == [] for n in range(_EQUAL))
        exact = 0
        for number in range(_SLOWED):
            first_slow = 1 + number % (_RELEASES - 1)
            expected = [("regressed", f"1.{first_slow - 1}", f"1.{first_slow}")]
            exact += _boundaries(folder, f"slowed{number}", first_slow) == expected
    finally:
        busy.kill()
        busy.wait()
    return [
        Ratio("equal speed: no boundary / bisects", quiet, _EQUAL, "", at_least=1),
        Ratio("twofold slowdown: found exactly / bisects", exact, _SLOWED, "", at_least=0.95),
    ]


def _boundaries(folder: Path, name: str, first_slow: int) -> list[tuple[str, str, str]]:
    """Each bisect has a package of its own, so that none starts from another's work."""
    project = folder / "index" / name
    project.mkdir(parents=True)
    links = []
    for number in range(_RELEASES):
        wheel = _wheel(project, name, f"1.{number}", _LOOPS * (2 if number >= first_slow else 1))
        links.append(f'<a href="{wheel.name}">{wheel.name}</a>')
    (project / "index.html").write_text("\n".join(links))
    (folder / "repro.py").write_text(_SCRIPT.format(name=name))
    env = {"FIXEDIN_CACHE": str(folder / "cache"), "UV_DEFAULT_INDEX": project.parent.as_uri()}
    command = [*FIXEDIN, "bisect", "repro.py", name, "--compare", "time", "--json"]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False
    )
    found = json.loads(done.stdout or "{}")
    values = [probe["value"] for probe in found.get("probes", [])]
    if len(values) != _RELEASES or not all(values):
        raise SystemExit(f"not every release was measured:\n{done.stderr[-3000:]}")
    boundaries = [(edge["change"], edge["before"], edge["after"]) for edge in found["boundaries"]]
    say(f"{name}: {' '.join(f'{value:.3f}' for value in values)} s, {boundaries}")
    return boundaries


def _wheel(folder: Path, name: str, version: str, loops: int) -> Path:
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", _WORK.format(loops=loops))
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"{info}/RECORD", "")
    return path
