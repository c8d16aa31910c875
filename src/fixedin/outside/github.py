"""The text of a GitHub issue with its author's later comments, or of one comment on it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from fixedin.errors import BadInput, LabError
from fixedin.monitor import LATE_IMPORT
from fixedin.outside.processes import redacted
from fixedin.outside.web import http_client
from fixedin.text import one_line, unix_lines

if TYPE_CHECKING:
    import requests

GITHUB = "https://github.com"
_HOSTS = ("github.com", "www.github.com")
_API = "https://api.github.com"
_MOST_PAGES = 5  # each is one request, and GitHub allows 60 an hour with no token
_PER_PAGE = 100


@dataclass(frozen=True)
class Issue:
    name: str  # such as numpy-1234
    posts: Sequence[str]  # its title with its body, then its author's comments
    address: str | None = None
    day: str | None = None
    around: Sequence[str] = ()  # for a comment, its issue's text, which may give the versions
    notes: Sequence[str] = ()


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
    api = own if parts.hostname in _HOSTS else _api_of(parts.scheme, parts.netloc)
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") if api == own else None
    issues = f"{api}/repos/{owner}/{repository}/issues"
    name, get = f"{repository}-{number}", partial(_get, token=token, address=address)
    found = _post(get(f"{issues}/{f'comments/{comment[1]}' if comment else number}"), address)
    text = unix_lines(f"# {found.get('title') or repository}\n\n{_body(found)}")
    issue = Issue(name, [text], address, str(found["created_at"])[:10])
    if comment:
        with suppress(BadInput):  # the comment may stand alone
            return replace(issue, around=[_body(_post(get(f"{issues}/{number}"), address))])
    if comment or found.get("comments") == 0:
        return issue
    later, notes = _comments_by(_author(found), f"{issues}/{number}/comments", get)
    return replace(issue, posts=[text, *later], notes=notes)


def impatient_client() -> requests.Session:
    """GitHub may ask for a wait of an hour, which is the user's to choose."""
    client = http_client()
    for adapter in client.adapters.values():
        adapter.max_retries = adapter.max_retries.new(  # type: ignore[attr-defined]
            respect_retry_after_header=False, status_forcelist=(500, 502, 503, 504)
        )
    return client


def _comments_by(
    author: object, url: str, get: Callable[[str], requests.Response]
) -> tuple[list[str], list[str]]:
    """Returns notes too. The issue can be answered without its thread."""
    texts: list[str] = []
    try:
        for page in range(1, _MOST_PAGES + 1):
            # Pages are asked for by number, so that no answer can send the token elsewhere.
            response = get(f"{url}?per_page={_PER_PAGE}&page={page}")
            comments = [one for one in response.json() if isinstance(one, dict)]
            texts += [_body(one) for one in comments if _author(one) == author]
            if "next" not in response.links:
                return texts, []
    except BadInput:
        return texts, []
    except (LabError, ValueError, TypeError) as problem:
        return texts, [f"Not all of the comments were read: {problem}"]
    return texts, [f"Only the first {_MOST_PAGES * _PER_PAGE} comments were read."]


def _author(post: Mapping[str, object]) -> object:
    user = post.get("user")
    return user.get("login") if isinstance(user, dict) else None


def _body(post: Mapping[str, object]) -> str:
    return unix_lines(str(post.get("body") or ""))


def _post(response: requests.Response, address: str) -> dict[str, object]:
    with suppress(ValueError):
        found = response.json()
        if isinstance(found, dict) and "created_at" in found:
            return found
    raise _unread(address, "its answer is not an issue")


def _api_of(scheme: str, host: str) -> str:
    """GHE.com has a host for its API. A company's own server has a path."""
    return f"{scheme}://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"


def _get(url: str, token: str | None, address: str) -> requests.Response:
    with LATE_IMPORT:
        import requests

    address = redacted(address)
    headers = {"Accept": "application/vnd.github+json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with impatient_client() as client:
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
    except (requests.RequestException, ValueError) as error:
        raise _unread(address, str(error)) from None
    return response


def _unread(address: str, problem: str) -> LabError:
    return LabError(
        f"{redacted(address)} could not be read: {one_line(redacted(problem), 200)}. "
        "Check the network and GITHUB_TOKEN, or save the report's text as a file."
    )
