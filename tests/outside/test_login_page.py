"""A login page with status 200 is a failure of the lab, and never a fact about a package."""

import pytest
from support.labs import script

from fixedin.errors import NotAnIndex
from fixedin.monitor import Monitor
from fixedin.outside.index import Archive, Index
from fixedin.outside.uv import IndexSettings

LOGIN = "<html><body><form>Sign in</form></body></html>"
SEARCHES = [
    "why repro.py",
    "bisect repro.py widget",
    "blame repro.py --good 2024-03-01 --bad today",
]


@pytest.fixture
def broken(lab, index):
    lab.use(index)
    index.add("helper", "1.0", "2024-01-01")
    index.history("widget", "pb", requires=["helper"])
    lab.write("repro.py", script("import widget; widget.check()", "widget"))


@pytest.mark.slow
@pytest.mark.parametrize("command", SEARCHES)
def test_a_warm_cache_does_not_stand_in(index, quick, broken, command):
    quick(*command.split())
    index.login_page = LOGIN
    assert "login page" in quick(*command.split(), status=3).json["error"]


@pytest.mark.parametrize("command", SEARCHES)
def test_one_that_uv_meets_first_is_no_refusal(lab, index, quick, broken, command):
    """The lab has read the named package's page by then, and keeps it."""
    seen = []

    def from_uvs_first_request(path, agent):
        seen.append(agent)
        return any(agent.startswith("uv/") for agent in seen)

    index.login_page, index.needs_login = LOGIN, from_uvs_first_request
    assert "login page" in quick(*command.split(), status=3).json["error"]
    assert not list(lab.cache.glob("locks/*/*.refused"))


def test_one_for_a_dependency_alone_is_no_refusal(index, quick, broken):
    index.login_page, index.needs_login = LOGIN, lambda path, _: path == "/simple/helper/"
    assert "login page" in quick("run", "repro.py", status=3).json["reason"]


def reader_of(index):
    settings = IndexSettings((index.url,), False, {}, lambda _: None, lambda _: False)
    return Index(lambda: settings, Monitor())


@pytest.mark.parametrize(
    "page",
    [
        LOGIN,
        "<html><script src='/sso.js'></script></html>",
        "<meta http-equiv='refresh' content='0; url=/login'>",
        "<iframe src='/login'></iframe>",
    ],
)
def test_a_page_with_no_words_may_be_one_too(index, page):
    index.login_page = page
    with pytest.raises(NotAnIndex):
        reader_of(index).project("widget")


def test_one_in_place_of_a_source_archive_is_not_built(index, tmp_path):
    index.login_page = LOGIN
    archive = Archive("a-1.tar.gz", f"{index.root}/files/a-1.tar.gz", None, None, None, index.url)
    with pytest.raises(NotAnIndex):
        reader_of(index).fetch(archive, tmp_path / "archive")
