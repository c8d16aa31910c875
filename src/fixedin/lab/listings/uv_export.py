"""The versions that uv itself takes from a uv.lock whose extras or groups conflict."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

_OPTIONS = (
    *("--frozen", "--offline", "--no-cache", "--no-config", "--no-python-downloads", "--quiet"),
    *("--no-emit-local", "--no-hashes", "--no-annotate", "--no-header", "--output-file=out.txt"),
)


def exported(lock: str, options: Sequence[str]) -> str:
    """Returns them as a requirements file. Raises ValueError with uv's reason."""
    with tempfile.TemporaryDirectory(prefix="fixedin-") as folder:
        Path(folder, "uv.lock").write_text(lock)
        done = subprocess.run(
            [find_uv_bin(), "export", *_OPTIONS, *options],
            cwd=folder,
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise ValueError(done.stderr)
        return Path(folder, "out.txt").read_text()
