"""An environment with an overlay: a passing copy, made of hard links."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from fixedin.model import Asset
from fixedin.sources import Overlay
from fixedin.storage.cache import link_tree
from fixedin.storage.environments import site_of
from fixedin.storage.files import Files


def overlaid(environment: Path, overlay: Overlay, files: Files, target: Path) -> Path:
    """A file is unlinked and never written, since its bytes are the stored environment's too."""
    link_tree(environment, target)
    site = site_of(target)
    for name, _ in overlay.files:
        path = site / name
        for old in (path, *path.parent.glob(f"__pycache__/{path.stem}.*.pyc")):
            if old.is_file():
                old.unlink()
        _remove_if_empty(path.parent, site)
    assets = [Asset(name, sha256) for name, sha256 in overlay.files if sha256]
    files.lay_out(assets, site, writable=False)
    return target


def _remove_if_empty(folder: Path, site: Path) -> None:
    """An empty folder would still be imported, as a namespace package."""
    while folder != site and folder.is_dir() and set(os.listdir(folder)) <= {"__pycache__"}:  # noqa: PTH208
        shutil.rmtree(folder)
        folder = folder.parent
