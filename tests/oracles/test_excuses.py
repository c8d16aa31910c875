"""The lab's own doing is never the bug."""

import pytest
from support.labs import script

CONNECT = "import urllib.request; urllib.request.urlopen('http://{}/weights')"


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        ("import time; time.sleep(60)", ["--timeout", "1"], "time limit"),
        ("import time; x = b'x' * 10**9; time.sleep(60)", ["--memory", "99"], "memory limit"),
        (CONNECT.format("models.invalid"), [], "steps have no network"),
        (CONNECT.format("127.0.0.1:9"), [], "steps have no network"),
        ("open(__file__ + '.out', 'w')", [], "can write only to its working folder"),
        ("open(''.join(reversed('txt.atad')))", [], "needs data.txt, which was left out"),
        ("def test_it(mocker): pass", [], "Add its plugin"),
    ],
)
def test_with_no_signature_it_is_another_failure(lab, quick, body, options, words):
    lab.write("data.txt", "")
    lab.write("repro.py", script(body))
    done = quick("run", "repro.py", *options)
    assert done.json["verdict"] == "other"
    assert words in done.notes and words in done.err


@pytest.mark.parametrize(
    "path",
    [
        "Path.cwd().parent / name",
        "Path.cwd().parent.parent / 'team' / name",
        "Path(globals()['__file__']).parent.parent / name",
        "os.path.join(os.getcwd(), '..', name)",
        "os.chdir('..') or name",
    ],
)
def test_a_file_above_the_working_folder_is_no_bug_if_the_user_has_it(lab, quick, path):
    body = f"import os\nfrom pathlib import Path\nname = 'txt.a/atad'[::-1]\nopen({path})"
    lab.write("team/code/repro.py", script(body))
    assert quick("run", "team/code/repro.py").json["verdict"] == "bug"
    lab.write("team/data/a.txt", "")
    done = quick("run", "team/code/repro.py")
    assert done.json["verdict"] == "other" and "a.txt, which was left out" in done.notes


def test_a_script_that_downloads_gives_no_boundary(lab, index, quick):
    lab.use(index)
    index.history("widget", "pp")
    lab.write("repro.py", script(CONNECT.format("models.invalid"), "widget"))
    done = quick("bisect", "repro.py", "widget", status=1)
    assert "2 releases give no verdict (1.0, 1.1), other: steps have no network" in done.err
    assert "not fixed" not in done.err and "--signature" not in done.err
    assert "no network" in quick("run", "repro.py", "--signature", "URLError").notes
