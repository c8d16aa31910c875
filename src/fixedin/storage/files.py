"""Files kept by their content: what cases hold and fetch, and what steps hand on."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from fixedin.errors import BadInput, LabError
from fixedin.model import Asset
from fixedin.monitor import Monitor, Once
from fixedin.outside.web import download
from fixedin.storage.cache import Cache, make_accessible, write_whole
from fixedin.text import shown


class Files:
    def __init__(self, cache: Cache, monitor: Monitor) -> None:
        self._cache = cache
        self._monitor = monitor
        self._kept: Once[Path] = Once()
        self._is_whole: Once[bool] = Once()
        self._checked: set[str] = set()

    def path(self, sha256: str) -> Path:
        return self._cache.root / "files" / sha256

    def has(self, asset: Asset) -> bool:
        """A copy is hashed before its first use, since a power cut can leave one empty."""
        path = self.path(asset.sha256)
        self._cache.lease(path)
        if not path.is_file():
            return False
        if asset.sha256 not in self._checked:
            if not self._is_whole.get(asset.sha256, lambda: file_sha256(path) == asset.sha256):
                return False
            self._checked.add(asset.sha256)
        return True

    def keep(self, asset: Asset) -> Path:
        """The stored copy, read or fetched first if need be."""
        if self.has(asset):
            return self.path(asset.sha256)
        return self._kept.get(asset.sha256, lambda: self._obtain(asset))

    def keep_bytes(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self.receive(sha256, content)
        return sha256

    def receive(self, sha256: str, content: bytes) -> None:
        """Keeps a file that came from another machine."""
        if not self.has(Asset("", sha256)):
            write_whole(self.path(sha256), content)
            self._checked.add(sha256)

    def lay_out(self, assets: Iterable[Asset], folder: Path, writable: bool) -> None:
        folder.mkdir(exist_ok=True)
        for asset in assets:
            target = folder / asset.name
            target.parent.mkdir(parents=True, exist_ok=True)
            if writable or asset.executable:
                shutil.copyfile(self.keep(asset), target)
                target.chmod(0o755 if asset.executable else 0o644)
            else:
                target.hardlink_to(self.keep(asset))

    def harvest(self, folder: Path) -> tuple[Asset, ...]:
        """Keeps what a step left. A link counts only if it leads to a file in the folder."""
        make_accessible(folder)
        root = folder.resolve()
        assets = []
        for parent, _, names in os.walk(root):
            for path in (Path(parent, name) for name in names):
                real = Path(os.path.realpath(path))
                if real.is_relative_to(root) and real.is_file():
                    assets.append(self.adopt(real, str(path.relative_to(root))))
        return tuple(sorted(assets, key=lambda asset: asset.name))

    def adopt(self, path: Path, name: str) -> Asset:
        """Keeps a copy of a file that a step or the lab made."""
        mode = path.stat().st_mode
        if not mode & stat.S_IRUSR:
            path.chmod(0o600)
        asset = Asset(name, file_sha256(path), bool(mode & stat.S_IXUSR))
        if not self.has(asset):
            with self._cache.temporary() as folder:
                self._admit(shutil.copyfile(path, folder / "file"), asset)
        return asset

    def _obtain(self, asset: Asset) -> Path:
        if asset.source is None:
            raise LabError(f"{asset.name} has gone from the cache. Run again.")
        with self._cache.temporary() as folder:
            draft = folder / "file"
            if asset.url:
                with self._monitor.task(f"fetching {asset.name}") as news:
                    found = download(asset.url, draft, self._monitor, news)
                if found != asset.sha256:
                    raise BadInput(
                        f'{shown(asset.source)}: files."{asset.name}".sha256: the download has '
                        f"the hash {found}. Fix the url, or the hash if you trust that file."
                    )
            elif asset.content is not None:
                draft.write_bytes(asset.content)
            elif file_sha256(shutil.copyfile(asset.source, draft)) != asset.sha256:
                raise LabError(f"{shown(asset.source)} changed while fixedin ran. Run again.")
            return self._admit(draft, asset)

    def _admit(self, draft: Path, asset: Asset) -> Path:
        draft.chmod(0o644)
        self.path(asset.sha256).parent.mkdir(exist_ok=True)
        stored = draft.replace(self.path(asset.sha256))
        self._checked.add(asset.sha256)
        return stored


def left_in(path: Path, limit: int = 256 << 20) -> str:
    """The text that a step left for the lab. It could have put a link or a pipe in its place."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open(errors="replace") as file:
        return file.read(limit)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
