"""The files that an index's page lists. Reading a large page is slow, so the list is kept."""

from __future__ import annotations

import hashlib
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from fixedin.digests import digest_of

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


class IndexFile(NamedTuple):
    name: str
    url: str
    version: str
    is_source: bool
    sha256: str | None
    size: int  # 0 where the index does not say
    requires_python: str | None
    is_yanked: bool
    uploaded: datetime | None

    @classmethod
    def of(cls, file: DistributionPackage) -> IndexFile:
        sha256 = file.digests.get("sha256", "").lower()
        return cls(
            name=file.filename,
            url=file.url,
            version=unquote(file.version or ""),
            is_source=file.package_type == "sdist",
            sha256=sha256 if re.fullmatch(r"[0-9a-f]{64}", sha256) else None,
            size=file.size or 0,
            requires_python=file.requires_python,
            is_yanked=file.is_yanked,
            uploaded=file.upload_time and in_utc(file.upload_time),
        )


def in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


class ReadPages:
    """Keeps the files of each package's last page, for as long as its bytes stay the same."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def recall(self, index: str, name: str, page: bytes) -> list[IndexFile] | None:
        if self._folder is None:
            return None
        with suppress(OSError, ValueError, TypeError):  # also one that is still being written
            digest, rows = json.loads((self._folder / digest_of(index, name)).read_bytes())
            if digest == _digest(page):
                files = [IndexFile(*row) for row in rows]
                return [_with_its_time(file) for file in files]
        return None

    def keep(self, index: str, name: str, page: bytes, files: list[IndexFile]) -> None:
        """An address with a login or a signature is not written down."""
        has_secrets = "@" in urlsplit(index).netloc or any("?" in file.url for file in files)
        if self._folder is None or has_secrets:
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            text = json.dumps([_digest(page), files], default=str)
            (self._folder / digest_of(index, name)).write_text(text)


def _with_its_time(file: IndexFile) -> IndexFile:
    return file._replace(uploaded=file.uploaded and datetime.fromisoformat(str(file.uploaded)))


def _digest(page: bytes) -> str:
    return digest_of(IndexFile._fields, hashlib.sha256(page).hexdigest())
