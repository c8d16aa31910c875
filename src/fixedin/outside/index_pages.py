"""Fetches a package's page from one index, and tells "no such package" from a failure."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from fixedin.errors import BadInput, LabError, NotAnIndex
from fixedin.monitor import LATE_IMPORT, Once
from fixedin.outside.index_files import IndexFile, ReadPages, in_utc
from fixedin.outside.processes import redacted
from fixedin.outside.uv import IndexSettings
from fixedin.outside.uv_settings import credentials, ignored_statuses
from fixedin.outside.web import http_client
from fixedin.text import one_line

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage, ProjectPage
    from requests import Response, Session

_ACCEPT = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.5, "
    "text/html;q=0.01"
)


def index_client(settings: IndexSettings, index: str, url: str) -> Session:
    """Returns a client for `url`. The index's credentials go only to the index's own host."""
    client = http_client(settings.from_files, settings.stored_login)
    if urlsplit(url).netloc == urlsplit(index).netloc:
        client.auth = credentials(settings.from_files, index)
    return client


class Pages:
    """Fetches each page once for a command, over connections that stay open."""

    def __init__(self, settings: Callable[[], IndexSettings], folder: Path | None) -> None:
        self._read_pages = ReadPages(folder)
        self._settings = settings
        self._clients: Once[Session] = Once()
        self._responses: Once[Response | None] = Once()

    def files(self, index: str, name: str, absent: tuple[int, ...] = (404,)) -> list[IndexFile]:
        """Returns no files if the index lacks the package, which the statuses in `absent` mean."""
        if not _is_remote(index):
            return _local_files(index, name)
        response = self._response(index, name, absent)
        if response is None:
            return []
        files = self._read_pages.recall(index, name, response.content)
        if files is None:
            files = _files_on(response, index, name)
            self._read_pages.keep(index, name, response.content, files)
        return files

    def digest(self, index: str, name: str, is_fetched_again: bool) -> str:
        """Returns a hash of the package's page. It is cheaper than reading the page."""
        if not _is_remote(index):
            return hashlib.sha256(repr(_local_files(index, name)).encode()).hexdigest()
        fetch = self._fetch if is_fetched_again else self._response
        response = fetch(index, name, (404,))
        if response is None:
            return ""
        if not response.headers.get("Content-Type", "").startswith("application/vnd.pypi.simple."):
            _files_on(response, index, name)  # it may be a login page
        return hashlib.sha256(response.content).hexdigest()

    def _response(self, index: str, name: str, absent: tuple[int, ...]) -> Response | None:
        return self._responses.get((index, name, absent), lambda: self._fetch(index, name, absent))

    def _fetch(self, index: str, name: str, absent: tuple[int, ...]) -> Response | None:
        with LATE_IMPORT:
            import requests

        settings = self._settings()
        url = f"{index.rstrip('/')}/{name}/"
        try:
            client = self._clients.get(index, lambda: index_client(settings, index, url))
            response = client.get(url, headers={"Accept": _ACCEPT}, timeout=(10, 60))
            if response.status_code in absent or _is_ignored(settings, index, response.status_code):
                return None
            response.raise_for_status()
        except (requests.RequestException, ValueError) as error:
            raise _no_answer(index, name, error) from None
        return response


def _is_remote(index: str) -> bool:
    return index.startswith(("http://", "https://"))


def _files_on(response: Response, index: str, name: str) -> list[IndexFile]:
    from pypi_simple import ProjectPage

    try:
        page = ProjectPage.from_response(response, name)
    except ValueError as error:
        raise not_an_index(index, name, f"a page that cannot be read ({error})") from None
    if page.status == "quarantined":
        reason = f" ({one_line(page.status_reason, 200)})" if page.status_reason else ""
        raise BadInput(
            f"The package index {redacted(index)} has put {name} in quarantine{reason}, and offers "
            "none of its files. Leave that package out."
        )
    if not _is_package_list(page, response):
        raise not_an_index(index, name, "a page that lists no packages")
    return _with_upload_times(page.packages, response.content)


def _with_upload_times(listed: list[DistributionPackage], page: bytes) -> list[IndexFile]:
    """uv reads this attribute of an HTML page's links, and pypi-simple does not."""
    from pypi_simple import RepositoryPage

    files = list(map(IndexFile.of, listed))
    if b"data-upload-time" not in page:
        return files
    times = {}
    for link in RepositoryPage.from_html(page).links:
        with suppress(ValueError):
            time = datetime.fromisoformat(str(link.attrs.get("data-upload-time")))
            times[link.text] = in_utc(time)
    return [file._replace(uploaded=times.get(file.name, file.uploaded)) for file in files]


def not_an_index(index: str, asked: str, answer: str) -> NotAnIndex:
    return NotAnIndex(
        f"The package index {redacted(index)} answered for {asked} with "
        f"{one_line(redacted(answer), 200)}, as a proxy's login page would. "
        "Check the network, and log in."
    )


def _local_files(index: str, name: str) -> list[IndexFile]:
    from pypi_simple import ProjectPage

    path = Path(unquote(urlsplit(index).path), name, "index.html")
    if not path.parent.parent.is_dir():
        raise LabError(f"The package index {index} does not exist.")
    if not path.is_file():
        return []
    page = ProjectPage.from_html(name, path.read_bytes(), path.absolute().as_uri())
    return _with_upload_times(page.packages, path.read_bytes())


def _is_ignored(settings: IndexSettings, index: str, status: int) -> bool:
    """Whether uv goes on to the next index after this status."""
    ignored = ignored_statuses(settings.from_files, index)
    if ignored is not None:
        return status in ignored
    return status == 403 and settings.is_pytorch_index(index)


def _no_answer(index: str, name: str, error: Exception) -> LabError:
    cause = re.search(r"\[Errno -?\d+\] ([^'\")]+)", str(error))
    detail = one_line(redacted(cause[1] if cause else str(error)), 200)
    return LabError(
        f"The package index {redacted(index)} did not answer for {name}: {detail}. "
        "Check the network and your uv index settings."
    )


def _is_package_list(page: ProjectPage, response: Response) -> bool:
    """A proxy's login page comes with status 200 too, and has no file of any release."""
    if page.repository_version or any(file.version for file in page.packages):
        return True
    body = response.text.lower()
    words = re.sub(r"<[^>]*>", " ", body)
    leads_elsewhere = re.search(r"<(?:form|script|i?frame|input)\b|http-equiv=.?refresh", body)
    return "links for" in words or not (words.strip() or leads_elsewhere)
