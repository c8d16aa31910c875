"""A project and its test suite, under run, bisect and blame. pytest comes from the real index."""

import re
import subprocess

import pytest
from support.projects import commit, source_files, write_files
from uv import find_uv_bin

import fixedin

SUITE = """
import os, pytest, app, widget

def test_always_fails():
    assert 1 == 2, "not the bug"

def test_calm():
    assert app.VERSION == "0.1"

@pytest.mark.parametrize("number", [1, 2])
def test_widget(number):
    print("the bug is not in this line")
    app.use(widget)
"""
CHANGED = ["tests/test_app.py::test_widget[1]", "tests/test_app.py::test_widget[2]"]
USE = "def use(widget): widget.check()"


@pytest.fixture
def project(lab, index):
    lab.env["UV_INDEX"] = index.url
    files = source_files("app", "0.1", USE, ["widget"])
    write_files(lab.root, files | {"tests/test_app.py": SUITE, ".python-version": "3.12\n"})
    return lab


@pytest.fixture
def ask(project, bwrap):
    def run(name, *arguments, **options):
        return project(name, "--engine", bwrap, "--json", *arguments, **options)

    return run


@pytest.mark.slow
def test_run_needs_no_flags_and_writes_nothing_to_the_project(project, index, engine):
    index.history("widget", "p")
    index.add("helper", "1.0", "2024-01-01")
    extras = ["widget", 'helper; extra == "test"', 'absent; extra == "docs"']
    files = source_files("app", "0.1", USE, extras, extras=["test", "docs"])
    test = "import app, helper, os\ndef test_it():\n    open('made', 'w')\n"
    test += "    assert 'site-packages' in app.__file__ and not os.path.exists('.env')\n"
    commit(project.root, files | {"tests/test_app.py": test, ".gitignore": ".env", ".env": "x"})
    before = project.files(".")
    done = project("run", "--json", "--engine", engine, "--", "pytest")
    assert (done.json["verdict"], done.json["versions"]["app"]) == ("pass", "0.1")
    assert "--extra test" in done.notes and project.files(".") == before


@pytest.mark.slow
def test_a_node_id_a_script_and_commands_that_show_nothing(project, index, ask):
    index.history("widget", "b")
    result = ask("run", "tests/test_app.py::test_widget[2]").json
    assert result["reason"] == f"ValueError: the bug (in {CHANGED[1]})"
    assert ask("run", "tests/test_app.py::test_calm").json["verdict"] == "pass"
    project.write("tools/try.py", "import app, widget; app.use(widget)")
    assert ask("run", "tools/try.py", "--project", ".").json["reason"] == "ValueError: the bug"
    for words in (["pytest", "-k", "absent"], ["pytest", "absent.py"], ["absent"]):
        assert ask("run", "--", *words).json["verdict"] == "other"
    project.write("crashes.py", "raise AttributeError('in a plugin')")
    assert ask("run", "--", "python", "-m", "pytest", "-p", "crashes").json["verdict"] == "other"
    # pytest quotes the source of a test that fails, which is no evidence.
    assert ask("run", "--signature", r"app\.use", "--", "pytest").json["verdict"] == "other"


@pytest.mark.slow
def test_bisect_names_the_tests_that_changed_and_leaves_out_the_rest(project, index, ask):
    index.history("widget", "ppbb")
    done = ask("bisect", "widget", "--", "pytest", "-x")
    (boundary,) = done.json["boundaries"]
    assert (boundary["before"], boundary["after"], boundary["tests"]) == ("1.1", "1.2", CHANGED)
    assert done.json["pin"] == "<1.2"
    assert (
        "Left out, because they fail on 1.1 and 1.2: tests/test_app.py::test_always_fails"
        in done.notes
    )
    assert len(list((project.cache / "wheels").iterdir())) == 1


@pytest.mark.slow
def test_a_window_is_found_behind_a_test_that_always_fails(project, index, ask):
    index.history("widget", "pbp")
    found = ask("bisect", "widget", "--", "python", "-m", "pytest").json
    assert [edge["change"] for edge in found["boundaries"]] == ["regressed", "fixed"]


@pytest.mark.slow
def test_a_test_that_fails_only_after_another_is_judged_by_the_whole_command(project, index, ask):
    for number, code in enumerate(["pass", "STATE.append(1)"]):
        index.add(
            "widget", f"1.{number}", f"2024-03-0{number + 1}", f"STATE = []\ndef check(): {code}"
        )
    tests = "import widget\ndef test_a(): widget.check()\ndef test_b(): assert not widget.STATE\n"
    project.write("tests/test_app.py", tests)
    done = ask("blame", "--good", "2024-03-01", "--bad", "2024-03-02", "--", "pytest")
    assert done.json["cause"][0]["first_bad"] == "1.1" and "the whole command ran" in done.notes
    (boundary,) = ask("bisect", "widget", "--", "pytest").json["boundaries"]
    assert boundary["tests"] == ["tests/test_app.py::test_b"]


@pytest.mark.slow
def test_blame_finds_what_keeps_every_test_from_starting(project, index, ask):
    index.add("widget", "1.0", "2024-03-01", "def check(): pass")
    index.add("widget", "1.1", "2024-03-02")
    project.write("tests/conftest.py", "from widget import check")
    found = ask("blame", "--good", "2024-03-01", "--bad", "2024-03-02", "--", "pytest").json
    assert found["pins"] == ["widget<1.1"] and "cannot import name 'check'" in found["reason"]


def lock_with_uv(project, *options):
    env = project.env | {"UV_CACHE_DIR": str(project.cache / "own-uv")}
    subprocess.run([find_uv_bin(), "lock", "-q", *options], cwd=project.root, env=env, check=True)


@pytest.mark.slow
def test_blame_between_commits_of_a_real_uv_lock(project, index, ask):
    index.history("widget", "ppbb")
    lock_with_uv(project, "--upgrade-package", "widget==1.0")
    commit(project.root, {})
    commit(
        project.root,
        source_files("app", "0.1", "def use(widget): raise KeyError('ours')", ["widget"]),
    )
    lock_with_uv(project, "--upgrade")
    commit(project.root, source_files("app", "0.1", USE, ["widget"]))
    project.write("src/app.py", "raise SystemExit('not committed')")

    found = ask("blame", "--good", "HEAD~2", "--bad", "HEAD", "--", "pytest").json
    cause = {
        "package": "widget",
        "good": "1.0",
        "bad": "1.3",
        "last_good": "1.1",
        "first_bad": "1.2",
    }
    assert (found["cause"], found["tests"], found["pins"]) == ([cause], CHANGED, ["widget<1.2"])
    assert "HEAD~2:uv.lock" in found["notes"][0] and not found["own_code"]

    done = ask("blame", "--good", "HEAD~2", "--bad", "HEAD~1", "--", "pytest")
    assert (done.json["cause"], done.json["own_code"], done.json["tests"]) == ([], True, CHANGED)
    assert "The project's own code, and no dependency, makes the difference" in done.notes


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "-c pins.txt\nwidget\n", "pins.txt": "widget==1.0", "app.py": USE},
        {
            "setup.cfg": "[metadata]\nname = app\nversion = 1\n[options]\npy_modules = app\n"
            "package_dir = =lib\ninstall_requires = widget<1.1\n",
            "lib/app.py": USE,
        },
    ],
    ids=["requirements", "setup.cfg"],
)
def test_other_kinds_of_project_from_python(lab, index, bwrap, monkeypatch, files):
    index.history("widget", "pb")
    root = write_files(lab.root / "app", files)
    monkeypatch.setenv("UV_INDEX", index.url)
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    command = "python -c 'import app, widget; app.use(widget)'"
    result = fixedin.run(command=command, project=root, python="3.12", engine=bwrap)
    assert (result["verdict"], result["versions"]["widget"]) == ("pass", "1.0")


def test_a_project_that_does_not_build_is_unavailable_with_its_log(project, ask):
    write_files(project.root, source_files("app", "0.1", before="print('the log'); 1 / 0"))
    result = ask("run", "--", "pytest").json
    assert result["verdict"] == "unavailable" and "the log" in result["log"]
    assert "the log" in ask("bisect", "widget", "--", "pytest", status=1).err


@pytest.mark.slow
def test_a_baked_image_reports_its_tests_too(project, index, docker_client):
    index.history("widget", "b")
    done = project("run", CHANGED[0], "--baked", "--json")
    for name in re.findall(r"baking (\S+)", done.err):
        docker_client.images.remove(name)
    result = done.json
    assert result["reason"] == f"ValueError: the bug (in {CHANGED[0]})"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run"], "a CASE, or a command after --"),
        (["run", "--project", "absent", "--", "pytest"], "no folder 'absent'"),
        (["run", "--group", "tset", "--", "pytest"], "Did you mean 'test'?"),
        (["run", "--", "pytest -x"], "Leave out the quotes"),
        (["run", "absent.py::test_a"], "is not a file of the project"),
        (["blame", "--good", "mian", "--bad", "today", "--", "pytest"], "nor a git revision"),
    ],
)
def test_bad_input(plain_lab, arguments, said):
    plain_lab.write("pyproject.toml", '[dependency-groups]\ntest = ["six"]')
    assert said in plain_lab(*arguments, status=2).err


@pytest.mark.slow
def test_a_release_that_skips_the_tests_has_not_passed(project, index, ask):
    for number, body in enumerate(["pass", "import pytest; pytest.skip()", "1 / 0"]):
        index.add("widget", f"1.{number}", f"2024-03-0{number + 1}", f"def check(): {body}")
    (boundary,) = ask("bisect", "widget", "--", "pytest").json["boundaries"]
    assert (boundary["before"], boundary["untested"]) == ("1.0", ["1.1"])


@pytest.mark.slow
def test_a_pin_that_breaks_other_tests_is_not_offered(project, index, ask):
    for number, code in enumerate(["def check(): pass", "def other(): pass"]):
        index.add("widget", f"1.{number}", f"2024-03-0{number + 1}", code)
    project.write("tests/test_new.py", "import widget\ndef test_other(): widget.other()")
    done = ask("blame", "--good", "2024-03-01", "--bad", "2024-03-02", "--", "pytest")
    assert done.json["pins"] == []
    assert "is no remedy: it breaks 1 other test: tests/test_new.py::test_other" in done.notes


@pytest.mark.slow
def test_an_error_whose_text_varies_is_still_blamed(project, index, ask):
    for number, body in enumerate(["pass", "import os; raise KeyError('k' + os.urandom(2).hex())"]):
        index.add("widget", f"1.{number}", f"2024-03-0{number + 1}", f"def check(): {body}")
    found = ask("blame", "--good", "2024-03-01", "--bad", "2024-03-02", "--", "pytest").json
    assert (found["pins"], found["signature"]) == (["widget<1.1"], None)


@pytest.mark.slow
def test_a_pin_that_moved_in_the_projects_own_metadata_is_a_dependencys_doing(project, index, ask):
    index.history("widget", "pbb")
    for pin in ("widget==1.0", "widget==1.2"):
        commit(project.root, source_files("app", "0.1", USE, [pin]))
    found = ask("blame", "--good", "HEAD~1", "--bad", "HEAD", "--", "pytest").json
    assert not found["own_code"] and found["cause"][0]["first_bad"] == "1.1"


@pytest.mark.slow
def test_a_listing_may_come_through_a_pipe(lab, index, bwrap):
    lab.use(index)
    index.history("widget", "pb")
    lab.write("repro.py", "import widget; widget.check()")
    shell = ("bash", "-c", '"$@" --good <(echo widget==1.0) --bad <(echo widget==1.1)', "-")
    found = lab.json("blame", "repro.py", "--engine", bwrap, prefix=shell)
    assert found["pins"] == ["widget<1.1"]
