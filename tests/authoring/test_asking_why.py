"""`why` on a stranger's report, from a file or from a mock of GitHub."""

import json
import os
import pty
import subprocess
import sys

import pytest
from support.index import Index

import fixedin
from fixedin.outside.github import read_issue

REPORT = """widget 1.1 on Python 3.12 fails:
```python
import widget
widget.check()
```
```
ValueError: the bug
```
"""


@pytest.fixture
def reported(plain_lab, index):
    plain_lab.use(index)
    index.history("widget", "pbp")
    plain_lab.write("issue.md", REPORT)
    return plain_lab


def test_without_a_terminal_it_shows_the_code_and_stops(reported, index, monkeypatch):
    done = reported("why", "issue.md", status=2)
    assert "    widget.check()" in done.err and "It would install: widget==1.1" in done.err
    assert "add --yes" in done.err
    monkeypatch.setattr("os.environ", reported.env)
    with pytest.raises(fixedin.BadInput, match="yes=True"):
        fixedin.why(reported.root / "issue.md")
    assert not [path for path in index.requests if path.startswith("/files/")]


def test_on_a_terminal_it_asks_and_takes_no_for_an_answer(reported):
    ours, theirs = pty.openpty()
    os.write(ours, b"\n")
    command = [sys.executable, "-m", "fixedin", "why", "issue.md"]
    done = subprocess.run(
        command, cwd=reported.root, env=reported.env, stdin=theirs, capture_output=True, text=True
    )
    os.close(ours), os.close(theirs)
    assert done.returncode == 1 and "Run it? [y/N] fixedin: Nothing was run." in done.stderr


@pytest.mark.parametrize(
    ("report", "missing"),
    [("It is broken.", "Code."), ("```\nfrom utils import rows\nrows()\n```", "The module utils.")],
)
def test_a_report_that_cannot_run_says_what_it_lacks(reported, report, missing):
    reported.write("issue.txt", report)
    found = reported.json("why", "issue.txt", status=1)
    assert found["outcome"] == "not-reproduced" and found["missing"][0].startswith(missing)


def serve_issue(index, path, body):
    """The mock index serves any file, so it stands for GitHub's API too."""
    issue = {"title": "It <b>fails</b>", "body": body, "created_at": "2024-03-02T18:00:00Z"}
    index.files[f"repos/acme/widget/issues/{path}"] = json.dumps(issue).encode()
    return {"GITHUB_API_URL": f"{index.root}/files"}


@pytest.mark.slow
def test_an_issue_with_no_version_is_run_as_of_its_day(lab, index, quick):
    lab.use(index)
    index.history("widget", "pbp")
    env = serve_issue(index, "7", REPORT.replace("widget 1.1", "This").replace("\n", "\r\n"))
    found = quick("why", "https://github.com/acme/widget/issues/7", "--yes", env=env).json
    assert (found["case"], found["versions"]["widget"]) == ("widget-7", "1.1")
    assert (found["broke"]["after"], found["fixed"]["after"]) == ("1.1", "1.2")


def test_a_comment_a_missing_issue_and_another_address(reported, index):
    env = serve_issue(index, "comments/55", REPORT) | {"GITHUB_TOKEN": "for-the-mock"}
    start = "https://github.com/acme/widget"
    shown = reported("why", f"{start}/issues/7#issuecomment-55", env=env, status=2).err
    assert "widget.check()" in shown
    assert "no such issue" in reported("why", f"{start}/issues/8", env=env, status=2).err
    assert "is not a GitHub issue" in reported("why", start, env=env, status=2).err


def test_a_comment_has_the_versions_of_its_issue(reported, index):
    serve_issue(index, "7", "It fails with widget 1.1.\n```python\nimport other\n```")
    env = serve_issue(index, "comments/55", REPORT.replace("widget 1.1", "This"))
    address = "https://github.com/acme/widget/issues/7#issuecomment-55"
    assert "It would install: widget==1.1\n" in reported("why", address, env=env, status=2).err


def test_githubs_rate_limit_is_named(reported, index):
    env = serve_issue(index, "7", REPORT)
    index.status, index.headers = 403, {"X-RateLimit-Remaining": "0"}
    done = reported("why", "https://github.com/acme/widget/issues/7", env=env, status=3)
    assert "rate limit" in done.err and "network" not in done.err


def test_ghe_com_has_its_api_on_another_host(index, monkeypatch):
    """The index stands for a proxy, and so sees the whole address."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", index.root)
    with pytest.raises(fixedin.BadInput):
        read_issue("http://acme.ghe.com/acme/widget/issues/7")
    assert index.requests == ["http://api.acme.ghe.com/repos/acme/widget/issues/7"]


def test_a_token_goes_to_the_users_own_github_alone(reported, request):
    index = Index()
    request.addfinalizer(index.stop)
    env = serve_issue(index, "7", REPORT) | {"GITHUB_TOKEN": "for-the-mock"}
    index.authorization = "Bearer for-the-mock"
    own = reported("why", "https://github.com/acme/widget/issues/7", env=env, status=2)
    assert "widget.check()" in own.err
    other = reported("why", f"{index.root}/acme/widget/issues/7", env=env, status=3)
    assert "401" in other.err and index.requests[-1] == "/api/v3/repos/acme/widget/issues/7"
