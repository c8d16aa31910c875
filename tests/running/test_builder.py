"""Source archives, folders, wheels and git revisions, built in real containers."""

import socket

import pytest
from support.index import Index
from support.labs import script
from support.projects import add_source, archive_of, commit, git, source_files, write_files

CHECK = "import widget; widget.check()"
PASSES, FAILS = "def check(): pass", "def check(): raise ValueError('the bug')"
SETUP_PY = """
from setuptools import Extension, setup
setup(name="widget", version="1.0", ext_modules=[Extension("widget", ["widget.c"])])
"""
C_MODULE = """
#include <Python.h>
static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(42); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "widget", NULL, -1, methods};
PyMODINIT_FUNC PyInit_widget(void) { return PyModule_Create(&module); }
"""


@pytest.mark.slow
def test_releases_with_only_a_source_archive_are_bisected(lab, index, quick):
    lab.use(index)
    for number, day in enumerate(["2024-01-01", "2024-05-01"]):
        index.add("helper", f"1.{number}", day)
    for number, code in enumerate([PASSES, FAILS, None, PASSES]):
        before = "pass" if code else "print('the log'); raise OSError('no header')"
        files = source_files("widget", f"1.{number}", f"import helper\n{code}", ["helper"], before)
        add_source(index, "widget", f"1.{number}", f"2024-03-0{number + 1}", files)
    lab.write("repro.py", script(CHECK, "widget"))
    found = quick("bisect", "repro.py", "widget", "--signature", "the bug").json
    edges = [(edge["before"], edge["after"], edge["untested"]) for edge in found["boundaries"]]
    assert edges == [("1.0", "1.1", []), ("1.1", "1.3", ["1.2"])]
    assert found["probes"][0]["versions"]["helper"] == "1.0"  # of the archive's day
    again = quick("run", "repro.py", "--with", "widget==1.2")
    assert again.json["verdict"] == "unavailable" and "OSError: no header" in again.json["reason"]
    assert "the log" in again.json["log"]


@pytest.mark.slow
def test_a_dependency_with_only_an_archive_is_built_at_the_release_that_is_asked_for(
    lab, index, quick
):
    lab.use(index)
    for number in range(3):
        files = source_files("helper", f"1.{number}")
        add_source(index, "helper", f"1.{number}", f"2024-02-0{number + 1}", files)
    index.add("widget", "1.0", "2024-03-01", "import helper", ["helper<1.2"])
    lab.write("images/one.toml", 'packages = ["widget==1.0"]')
    lab.write("cases/use.py", script("import widget", "widget"))
    planned = quick("matrix", "--plan").json["cells"][0]
    assert "--plan builds nothing" in planned["unavailable"] and not (lab.cache / "wheels").exists()
    (cell,) = quick("matrix").json["cells"]
    assert (cell["verdict"], cell["versions"]["helper"]) == ("pass", "1.1")
    (lock,) = lab.files("images/locks").values()
    assert b"built = true" in lock and b"://" not in lock
    lab("cache", "--prune", "0")
    assert quick("matrix", "--rerun").cells() == {"use@one": "pass"}


@pytest.mark.slow
def test_a_c_extension_builds_and_a_broken_one_gives_the_compilers_error(lab, index, engines):
    lab.env["UV_INDEX"] = index.url
    add_source(index, "widget", "1.0", "2024-03-01", {"setup.py": SETUP_PY, "widget.c": C_MODULE})
    broken = {"setup.py": SETUP_PY.replace("1.0", "1.1"), "widget.c": "#include <absent.h>"}
    add_source(index, "widget", "1.1", "2024-03-02", broken)
    lab.write("repro.py", script("import widget; assert widget.answer() == 42", "widget==1.0"))
    assert lab.json("run", "repro.py", "--python", "3.7")["verdict"] == "pass"
    assert lab.json("run", "repro.py", "--engine", engines[0])["verdict"] == "pass"
    result = lab.json("run", "repro.py", "--with", "widget==1.1", "--engine", engines[1])
    assert result["verdict"] == "unavailable" and "absent.h: No such file" in result["reason"]
    assert "building 'widget' extension" in result["log"]


@pytest.mark.slow
def test_a_setup_py_reaches_neither_the_network_nor_a_host_file(lab, engine, tmp_path):
    secret, written = tmp_path / "secret", tmp_path / "written"
    secret.write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        setup = f"""
import os, socket
from setuptools import setup

def reaches(action):
    try:
        action()
    except OSError:
        return False
    return True

reached = [
    reaches(lambda: socket.create_connection({server.getsockname()!r}, 5)),
    reaches(lambda: open({str(secret)!r})),
    reaches(lambda: open({str(written)!r}, "w")),
    "HOST_ONLY" in os.environ,
    [name for _, name in socket.if_nameindex()] != ["lo"],
]
open("widget.py", "w").write("REACHED = " + repr(reached))
setup(name="widget", version="1.0", py_modules=["widget"])
"""
        lab.write("widget/setup.py", setup)
        lab.write("scripts/repro.py", script("import widget; print(widget.REACHED)"))
        options = ("--with", "./widget", "--engine", engine)
        result = lab.json("run", "scripts/repro.py", *options, env={"HOST_ONLY": "1"})
    assert "[False, False, False, False, False]" in result["log"]
    assert not written.exists() and list(lab.files("widget")) == ["setup.py"]


def test_an_archive_that_writes_outside_its_folder_is_refused(lab, index, quick):
    lab.use(index)
    files = source_files("widget", "1.0") | {"../../../../../escaped": "x"}
    add_source(index, "widget", "1.0", "2024-03-01", files)
    lab.write("repro.py", script(CHECK, "widget==1.0"))
    result = quick("run", "repro.py").json
    assert result["verdict"] == "unavailable" and "leads outside its folder" in result["reason"]
    lab.write("widget-1.0.tar.gz", archive_of(files))
    assert "leads outside" in quick("run", "repro.py", "--with", "widget-1.0.tar.gz", status=2).err
    assert not list(lab.root.parent.rglob("escaped"))


def test_a_wheel_rebuilt_under_the_same_name_is_run_anew(lab, index, quick):
    lab.use(index)
    index.history("widget", "p")
    index.add("helper", "1.0", "2024-01-01")
    lab.write("repro.py", script(CHECK, "widget==1.0"))
    seen = []
    for code in (FAILS, PASSES, FAILS):
        made = Index()
        made.add("widget", "1.0", None, f"import helper\n{code}", ["helper"])
        made.stop()
        ((name, content),) = made.files.items()
        lab.write(f"dist/{name}", content)
        result = quick("run", "repro.py", "--with", f"dist/{name}").json
        seen.append((result["verdict"], result["cached"]))
    assert seen == [("bug", False), ("pass", False), ("bug", True)]


@pytest.mark.slow
def test_with_a_git_revision_or_a_folder(lab, index, quick, tmp_path):
    lab.use(index)
    repository = tmp_path / "repository"
    first = commit(repository, source_files("my-widget", "1.0", FAILS))
    git(repository, "tag", "v1.0")
    commit(repository, source_files("my-widget", "1.1", PASSES))
    write_files(repository, source_files("my-widget", "1.2", PASSES))
    hook = repository / ".git/hooks/post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked")
    hook.chmod(0o755)
    lab.write("repro.py", "import my_widget; my_widget.check()")
    url = f"git+{repository.as_uri()}"
    expected = {
        f"{url}@v1.0": ("bug", "1.0"),
        f"my-widget @ {url}@{first[:8]}": ("bug", "1.0"),
        url: ("pass", "1.1"),
        str(repository): ("pass", "1.2"),
    }
    for text, wanted in expected.items():
        result = quick("run", "repro.py", "--with", text, "--python", "3.12").json
        assert (result["verdict"], result["versions"]["my-widget"]) == wanted
    assert "no 'absent'" in quick("run", "repro.py", "--with", f"{url}@absent", status=2).err
    assert not (tmp_path / "hooked").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("./absent", "is not a wheel, a source archive or a folder"),
        ("./empty", "has no pyproject.toml or setup.py"),
        ("widget-1.0-py3-none-any.whl", "is not a valid wheel"),
        ("https://example.org/widget-1.0-py3-none-any.whl", "Give its file"),
    ],
)
def test_what_cannot_be_installed_is_bad_input(plain_lab, text, said):
    plain_lab.write("repro.py", script(CHECK))
    plain_lab.write("empty/notes.txt", "")
    plain_lab.write("widget-1.0-py3-none-any.whl", "cut short")
    assert said in plain_lab("run", "repro.py", "--with", text, status=2).err


def test_a_wheel_is_run_and_not_its_source_beside_the_script(lab, index, quick):
    index.add("widget", "1.0", None, FAILS)
    ((name, content),) = index.files.items()
    lab.write(name, content)
    lab.write("widget/__init__.py", PASSES)
    lab.write("repro.py", CHECK)
    assert quick("run", "repro.py", "--with", name, "--python", "3.12").json["verdict"] == "bug"
