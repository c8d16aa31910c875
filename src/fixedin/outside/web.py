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
from fixedin.text import megabytes, one_line

if TYPE_CHECKING:
    import requests

_NEWS_EVERY = 50 << 20


def http_client(auth: tuple[str, str] | None = None) -> requests.Session:
    with LATE_IMPORT:
        import ssl

        import requests
        from urllib3.util import Retry

    client = requests.Session()
    retry = Retry(total=3, backoff_factor=0.2, status_forcelist=(429, 500, 502, 503, 504))
    for scheme in ("http://", "https://"):
        client.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    client.auth = auth
    client.cert = os.environ.get("SSL_CLIENT_CERT")
    if os.environ.get("UV_SYSTEM_CERTS") or os.environ.get("UV_NATIVE_TLS"):
        client.verify = ssl.get_default_verify_paths().cafile or True
    client.verify = os.environ.get("SSL_CERT_FILE") or client.verify
    return client


def download(
    url: str,
    target: Path,
    monitor: Monitor,
    news: Callable[[str], None],
    auth: tuple[str, str] | None = None,
) -> str:
    """Saves `url` as `target`, and returns its SHA-256."""
    with LATE_IMPORT:
        import requests

    digest, size = hashlib.sha256(), 0
    try:
        with (
            http_client(auth) as client,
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
