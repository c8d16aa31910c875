"""Fetches a package's page from one index, and tells "no such package" from a failure."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from fixedin.errors import LabError
from fixedin.monitor import LATE_IMPORT
from fixedin.outside.processes import redacted
from fixedin.outside.uv import IndexSettings
from fixedin.outside.uv_settings import credentials, ignored_statuses
from fixedin.outside.web import http_client
from fixedin.text import one_line

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage, ProjectPage
    from requests import Response, Session


def index_client(settings: IndexSettings, index: str, url: str) -> Session:
    """Returns a client for `url`. The index's credentials go only to the index's own host."""
    client = http_client(settings.from_files, settings.stored_login)
    if urlsplit(url).netloc == urlsplit(index).netloc:
        client.auth = credentials(settings.from_files, index)
    return client


def project_files(
    settings: IndexSettings, index: str, name: str, absent: tuple[int, ...] = (404,)
) -> list[DistributionPackage]:
    """Returns no files if the index lacks the package, which the statuses in `absent` mean."""
    with LATE_IMPORT:
        import requests
        from pypi_simple import ACCEPT_JSON_PREFERRED, ProjectPage

    if not index.startswith(("http://", "https://")):
        return _local_files(index, name)
    url = f"{index.rstrip('/')}/{name}/"
    try:
        with index_client(settings, index, url) as client:
            response = client.get(url, headers={"Accept": ACCEPT_JSON_PREFERRED}, timeout=(10, 60))
        if response.status_code in absent or _is_ignored(settings, index, response.status_code):
            return []
        response.raise_for_status()
        page = ProjectPage.from_response(response, name)
    except (requests.RequestException, ValueError) as error:
        raise _no_answer(index, name, error) from None
    if not _is_package_list(page, response):
        raise LabError(
            f"The package index {redacted(index)} answered for {name} with a page that lists "
            "no packages, as a proxy's login page would. Check the network, and log in."
        )
    return page.packages


def _local_files(index: str, name: str) -> list[DistributionPackage]:
    from pypi_simple import ProjectPage

    path = Path(unquote(urlsplit(index).path), name, "index.html")
    if not path.parent.parent.is_dir():
        raise LabError(f"The package index {index} does not exist.")
    if not path.is_file():
        return []
    return ProjectPage.from_html(name, path.read_bytes(), path.absolute().as_uri()).packages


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
    body = response.text
    words = re.sub(r"<[^>]*>", " ", body).lower()
    return "links for" in words or (not words.strip() and "<form" not in body.lower())
