"""The files that an issue links to. Only GitHub's own attachments are fetched, with no token."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit

from fixedin.errors import LabError, Unavailable
from fixedin.monitor import LATE_IMPORT, Monitor
from fixedin.outside.github import GITHUB, impatient_client
from fixedin.outside.processes import redacted
from fixedin.text import megabytes, one_line

if TYPE_CHECKING:
    import requests

MAX_ATTACHMENT = 100_000_000  # bytes. GitHub itself takes a quarter of that
_MOST_REDIRECTS = 5
_STORAGE = re.compile(r"https://[a-z\d-]+\.githubusercontent\.com")
_LINK = re.compile(r"(https?://[^\s/?#<>()\"'`\[\]]{1,200})(/[^\s<>()\"'`\[\]]{0,500})")
_ATTACHED = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/[^/?#]+", re.ASCII)
_DATA = re.compile(r"(?i)\.(?:onnx|zip|tar|t?gz|7z|np[yz]|pth?|pkl|h5|nc|csv|parquet|safetensors)$")
_SHARING = re.compile(r"drive\.google\.com|dropbox\.com|1drv\.ms|mega\.nz|we\.tl|pan\.baidu\.com")


@dataclass(frozen=True)
class Attachment:
    url: str
    name: str
    is_on_github: bool
    size: int | None = None


def linked_in(text: str, address: str | None) -> list[Attachment]:
    """The attachments, and then the files on other hosts. `address` is the issue's."""
    own_server = os.environ.get("GITHUB_SERVER_URL", GITHUB).rstrip("/")
    servers = {own_server, _origin(os.environ.get("GITHUB_API_URL", "")), _origin(address or "")}
    links = {}
    for origin, path in _LINK.findall(text):
        path = path.rstrip(".,;:!?*")
        origin = own_server if origin.lower() == GITHUB else origin
        last = unquote(re.split(r"[?#]", path)[0].rpartition("/")[2])
        name = re.sub(r"[^\w.+ -]", "_", last)[-100:].lstrip(".") or "a file"
        is_attached = _ATTACHED.fullmatch(path) is not None
        if is_attached or _DATA.search(name) or _SHARING.search(origin):
            links[origin + path] = Attachment(
                origin + path, name, is_attached and origin in servers
            )
    return sorted(links.values(), key=lambda link: not link.is_on_github)


def sized(link: Attachment) -> Attachment:
    """Asks for its size alone. Raises Unavailable for one that may not be fetched."""
    if not link.is_on_github:
        raise Unavailable(f"{redacted(link.url)} was refused: it is not a GitHub attachment")
    try:
        with _opened("HEAD", link) as response:
            return replace(link, size=_size_within_limit(link, response))
    except LabError:  # the storage may answer nothing but a download
        return link


def fetch_attachment(link: Attachment, target: Path, monitor: Monitor) -> None:
    with _opened("GET", link) as response, target.open("wb") as file:
        _size_within_limit(link, response)
        for chunk in response.iter_content(1 << 20):
            monitor.check()
            if file.tell() + len(chunk) > MAX_ATTACHMENT:  # its header may be false
                raise _too_large(link)
            file.write(chunk)


@contextmanager
def _opened(method: str, link: Attachment) -> Iterator[requests.Response]:
    """Each redirect is checked before it is followed."""
    with LATE_IMPORT:
        import requests

    url = link.url
    try:
        with impatient_client() as client:
            client.auth = lambda request: request  # and so no login from .netrc either
            for _ in range(_MOST_REDIRECTS):
                with client.request(
                    method, url, stream=True, allow_redirects=False, timeout=(10, 60)
                ) as response:
                    if not response.is_redirect:
                        response.raise_for_status()
                        yield response
                        return
                    url = urljoin(url, response.headers["Location"])
                if not _is_storage_of(link.url, url):
                    where = one_line(redacted(_origin(url)), 100)
                    raise Unavailable(f"{link.name} was refused: it leads to another host, {where}")
        problem = "too many redirects"
    except requests.HTTPError as error:  # its own text has the signed address
        problem = f"status {error.response.status_code}"
    except (requests.RequestException, ValueError) as error:
        problem = type(error).__name__
    raise LabError(f"{link.name} could not be fetched: {problem}")


def _is_storage_of(attachment: str, url: str) -> bool:
    """A company's own server keeps its files on a subdomain."""
    scheme, _, host = _origin(attachment).partition("://")
    is_own = re.fullmatch(rf"{scheme}://(?:[a-z\d-]+\.)?{re.escape(host)}", _origin(url))
    return bool(is_own or _STORAGE.fullmatch(_origin(url)))


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def _size_within_limit(link: Attachment, response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() else None
    if size and size > MAX_ATTACHMENT:
        raise _too_large(link, f" ({megabytes(size)})")
    return size


def _too_large(link: Attachment, size: str = "") -> Unavailable:
    limit = megabytes(MAX_ATTACHMENT)
    return Unavailable(f"{link.name}{size} was refused: it is larger than the limit of {limit}")
