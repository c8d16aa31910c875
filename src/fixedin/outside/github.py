"""The text of a GitHub issue, or of one comment on it."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fixedin.errors import BadInput, LabError
from fixedin.monitor import LATE_IMPORT
from fixedin.outside.processes import redacted
from fixedin.outside.web import http_client
from fixedin.text import one_line, unix_lines

_GITHUB = ("github.com", "www.github.com")
_API = "https://api.github.com"


@dataclass(frozen=True)
class Issue:
    name: str  # such as numpy-1234
    text: str  # its title, then its body
    day: str
    context: str = ""  # for a comment, its issue's text, which may give the versions


def is_address(word: str) -> bool:
    return word.startswith(("http://", "https://"))


def read_issue(address: str) -> Issue:
    parts = urlsplit(address)
    match = re.fullmatch(r"/([\w.-]+)/([\w.-]+)/(?:issues|pull)/(\d+)/?", parts.path, re.ASCII)
    if match is None:
        raise BadInput(
            f"'{redacted(address)}' is not a GitHub issue. Write e.g. "
            "https://github.com/OWNER/REPO/issues/1, or save the report's text as a file."
        )
    owner, repository, number = match.groups()
    comment = re.fullmatch(r"issuecomment-(\d+)", parts.fragment, re.ASCII)
    # A token is for the user's own GitHub, and never for a host that only the address names.
    own = os.environ.get("GITHUB_API_URL", _API).rstrip("/")
    api = own if parts.hostname in _GITHUB else _api_of(parts.scheme, parts.netloc)
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") if api == own else None
    issues = f"{api}/repos/{owner}/{repository}/issues"
    found = _get(f"{issues}/{f'comments/{comment[1]}' if comment else number}", token, address)
    text = f"# {found.get('title') or repository}\n\n{found.get('body') or ''}"
    context = ""
    if comment:
        with suppress(BadInput):  # the comment may stand alone
            context = unix_lines(str(_get(f"{issues}/{number}", token, address).get("body") or ""))
    return Issue(f"{repository}-{number}", unix_lines(text), str(found["created_at"])[:10], context)


def _api_of(scheme: str, host: str) -> str:
    """GHE.com has a host for its API. A company's own server has a path."""
    return f"{scheme}://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"


def _get(url: str, token: str | None, address: str) -> dict[str, object]:
    with LATE_IMPORT:
        import requests

    address = redacted(address)
    headers = {"Accept": "application/vnd.github+json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with http_client() as client:
            response = client.get(url, headers=headers, timeout=(10, 60))
        if response.status_code in (404, 410):
            raise BadInput(
                f"{address}: there is no such issue. If it is private, set GITHUB_TOKEN."
            )
        is_used_up = response.headers.get("X-RateLimit-Remaining") == "0"
        is_limited = is_used_up or "Retry-After" in response.headers
        if response.status_code == 429 or (response.status_code == 403 and is_limited):
            raise LabError(
                f"{address} could not be read: GitHub's rate limit is used up. "
                f"{'Wait' if token else 'Set GITHUB_TOKEN, wait'}, or save the report as a file."
            )
        response.raise_for_status()
        found = response.json()
        if not isinstance(found, dict) or "created_at" not in found:
            raise ValueError("its answer is not an issue")
    except (requests.RequestException, ValueError) as error:
        raise LabError(
            f"{address} could not be read: {one_line(redacted(str(error)), 200)}. "
            "Check the network and GITHUB_TOKEN, or save the report's text as a file."
        ) from None
    return found
