"""An issue's attachments and its thread, on a mock of GitHub."""

import pytest
from support.github import GitHub, zipped

READING = (
    "widget 1.1\n```python\nimport widget\nopen('C:/Users/me/rows.csv').read()\nwidget.check()\n```"
)
ERROR = "\n```\nValueError: the bug\n```\n"


@pytest.fixture
def ask(lab, index, quick, github):
    lab.use(index)
    index.history("widget", "pbp")
    return lambda *more, **options: quick("why", github.address, *more, env=github.env, **options)


@pytest.fixture
def question(plain_lab, index, github):
    """Returns what `why` shows before it asks."""
    plain_lab.use(index)
    index.history("widget", "pbp")
    return lambda: plain_lab("why", github.address, env=github.env, status=2).err


def test_the_question_has_each_attachment_with_its_size_and_nothing_is_fetched(github, question):
    github.body = READING + ERROR + github.attach("rows.csv", b"1,2,3")
    assert "rows.csv (5 bytes)" in question()
    assert github.downloads == []


@pytest.mark.slow
def test_a_file_in_an_attached_archive_reaches_the_code_and_the_token_stays_home(github, ask):
    github.body = READING + ERROR + github.attach("data.zip", zipped({"data/rows.csv": "1,2"}))
    found = ask("--yes").json
    assert (found["broke"]["after"], found["fixed"]["after"]) == ("1.1", "1.2")
    assert found["quote"] == "ValueError: the bug"
    tokens = {path.startswith("/api/"): token for _, path, token in github.requests}
    assert tokens == {True: "Bearer for-the-mock", False: None}


def test_an_oversized_attachment_is_refused(github, ask):
    github.body = READING + ERROR + github.attach("rows.csv", b"1,2")
    github.claimed_sizes["rows.csv"] = 10**9
    done = ask("--yes", status=1)
    assert "larger than the limit" in done.notes and github.downloads == []
    assert "rows.csv" in done.json["missing"][0] and "rows.csv" in done.json["reply"]


@pytest.mark.parametrize("name", ["../../escaped.txt", "{folder}/escaped.txt"])
def test_an_archive_that_escapes_is_refused_whole(github, ask, tmp_path, name):
    archive = zipped({"rows.csv": "1,2", name.format(folder=tmp_path): "x"})
    github.body = READING + ERROR + github.attach("data.zip", archive)
    done = ask("--yes", status=1)
    assert "data.zip" in done.notes and "rows.csv" in done.json["missing"][0]
    assert not list(tmp_path.rglob("escaped.txt"))


@pytest.mark.parametrize("is_redirected", [False, True])
def test_another_host_is_never_asked(github, ask, request, is_redirected):
    other = GitHub()
    request.addfinalizer(other.stop)
    link = other.attach("rows.csv", b"1,2")
    if is_redirected:
        link = github.attach("rows.csv", other.root + next(iter(other.files)))
    github.body = READING + ERROR + link
    assert "was refused" in ask("--yes", status=1).notes
    assert other.requests == []


@pytest.mark.slow
def test_a_saved_report_takes_its_file_from_the_command_line(lab, index, quick):
    lab.use(index)
    index.history("widget", "pbp")
    lab.write("issue.md", READING + ERROR)
    lab.write("rows.csv", "1,2")
    assert quick("why", "issue.md", "--yes", "--file", "rows.csv").json["pins"] == ["widget>=1.2"]


def test_the_reporters_later_comments_are_read_over_several_pages(github, question):
    github.body = "It fails."
    stranger = ("stranger", "Try this:\n```python\nimport widget\nwidget.other()\n```")
    github.comments = [*[stranger] * 150, ("reporter", READING + ERROR)]
    shown = question()
    assert "widget.check()" in shown and "widget==1.1" in shown and "widget.other" not in shown


def test_a_thread_that_the_rate_limit_cuts_short_is_used_as_far_as_it_goes(github, question):
    github.comments = [("reporter", READING + ERROR), *[("stranger", "+1")] * 150]
    github.pages_allowed = 1
    shown = question()
    assert "widget.check()" in shown and "rate limit" in shown
