"""HTTP, with the certificates that uv would use."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.errors import LabError
from fixedin.monitor import LATE_IMPORT, Monitor
from fixedin.outside.processes import redacted
from fixedin.outside.uv_settings import Settings
from fixedin.text import megabytes, one_line

if TYPE_CHECKING:
    import requests

_NEWS_EVERY = 50 << 20


def http_client(
    settings: Settings | None = None, stored_login: Callable[[str], str | None] | None = None
) -> requests.Session:
    """`settings` are from uv's files. uv's variables count without them too."""
    with LATE_IMPORT:
        import requests

        from fixedin.outside.transport import UvTransport

    client = requests.Session()
    for scheme in ("http://", "https://"):
        client.mount(scheme, UvTransport(settings or {}, stored_login))
    client.cert = os.environ.get("SSL_CLIENT_CERT")
    return client


def download(
    url: str,
    target: Path,
    monitor: Monitor,
    news: Callable[[str], None],
    connect: Callable[[], requests.Session] = http_client,
) -> str:
    """Saves `url` as `target`, and returns its SHA-256."""
    with LATE_IMPORT:
        import requests

    digest, size = hashlib.sha256(), 0
    try:
        with (
            connect() as client,
            client.get(url, stream=True, timeout=(10, 60)) as response,
        ):
            response.raise_for_status()
            with target.open("wb") as file:
                for chunk in response.iter_content(1 << 20):
                    monitor.check()
                    digest.update(chunk)
                    file.write(chunk)
                    if (size + len(chunk)) // _NEWS_EVERY > size // _NEWS_EVERY:
                        news(f"{megabytes(size)} so far")
                    size += len(chunk)
    except requests.RequestException as error:
        raise LabError(redacted(f"Cannot fetch {url}: {one_line(str(error), 200)}")) from None
    return digest.hexdigest()
