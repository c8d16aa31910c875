"""`explain` in real containers, on a loopback index and on local repositories."""

import hashlib
import json
import signal
import subprocess

import pytest
from support.labs import script, wait_for
from support.projects import add_source, commit, git, source_files, write_files

import fixedin

USE = "import widget\nassert widget.price(10) == 12, 'the bug'\n"
INIT = "from widget.core import price\n"
CORE = """
def tax(net):
    return net * {rate} // 10


def price(net):
    {log}
    return net + tax(net)
"""


def core(rate=2, log="pass"):
    return {"widget/core.py": CORE.format(rate=rate, log=log), "widget/__init__.py": INIT}


def publish(index, version, files, **more):
    # The index's wheels have a widget.py too, which the package of that name hides.
    index.add("widget", version, f"2024-03-0{version[-1]}", extra=files, **more)


@pytest.fixture
def explain(lab, index, quick):
    lab.use(index)
    lab.write("repro.py", script(USE, "widget"))

    def run(*options, **more):
        between = ("--between", "1.1", "1.2")
        (found,) = quick("explain", "repro.py", "widget", *between, *options, **more).json[
            "boundaries"
        ]
        return found

    return run


def test_each_boundary_of_a_bisect_gets_its_lines_and_a_patch(lab, index, engine):
    lab.use(index)
    for number, files in enumerate([core(), core(3, "net = net + 0"), core(2, "net = +net")], 1):
        publish(index, f"1.{number}", files)
    lab.write("repro.py", script(USE, "widget"))
    done = lab("explain", "repro.py", "widget", "--engine", engine, "--out", "out", "--json")
    broke, fixed = done.json["boundaries"]
    assert (broke["level"], broke["files"], broke["definitions"]) == (
        "lines",
        ["widget/core.py"],
        ["tax"],
    )
    assert "-    return net * 2 // 10\n+    return net * 3 // 10\n" in broke["diff"]
    assert "+    return net * 2 // 10" in fixed["diff"]
    assert broke["applies_to"] == fixed["applies_to"] == "1.2" and broke["commits"] == []
    site = write_files(lab.root / "site", core(3, "net = net + 0"))
    patch = lab.root / "out/repro.widget-1.1-1.2.patch"
    subprocess.run(["patch", "-p1", "-i", patch], cwd=site, check=True)
    assert "net * 2" in (site / "widget/core.py").read_text()


def test_a_change_that_needs_two_hunks_gives_both(index, explain):
    lines = ["a = {}", "_ = 0", "b = {}", "_ = 1", "c = {}", "return net + max(a, c)"]
    body = "def price(net):\n" + "".join(f"    {line}\n" for line in lines)
    publish(index, "1.1", {"widget/__init__.py": body.format(3, 0, 3)})
    publish(index, "1.2", {"widget/__init__.py": body.format(2, 9, 2)})
    changed = [line for line in explain()["diff"].split("\n")[2:] if line.startswith("+")]
    assert changed == ["+    a = 2", "+    c = 2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [("--compare", "output"), ("--bad-output", "13"), ("--compare", "memory")],
)
def test_other_oracles(lab, index, explain, options):
    hungry = {
        "widget/core.py": core(3)["widget/core.py"].replace(
            "// 10", "// 10 + 0 * len(b'x' * (net * 20 << 20))"
        )
    }
    publish(index, "1.1", core())
    publish(index, "1.2", core(3, "net = +net") | (hungry if "memory" in options else {}))
    lab.write("repro.py", script("import widget; print(widget.price(10))", "widget"))
    assert explain(*options)["definitions"] == ["tax"]


@pytest.mark.slow
def test_a_projects_suite(lab, index, bwrap):
    lab.env["UV_INDEX"] = index.url
    publish(index, "1.1", core())
    publish(index, "1.2", core(3))
    tests = (
        "import widget\ndef test_price(): assert widget.price(10) == 12\ndef test_no(): assert 0"
    )
    write_files(lab.root, source_files("app", "1", "", ["widget"]) | {"test_app.py": tests})
    options = ("--between", "1.1", "1.2", "--python", "3.12", "--engine", bwrap, "--json")
    (found,) = lab("explain", "widget", *options, "--", "pytest").json["boundaries"]
    assert (found["change"], found["definitions"]) == ("regressed", ["tax"])


def test_no_lines_are_claimed_for_a_dependencys_doing_or_for_equal_verdicts(
    lab, index, explain, quick
):
    for number, rate in ((1, 2), (2, 3)):
        index.add("helper", f"1.{number}", f"2024-03-0{number}", f"RATE = {rate}")
        files = {"widget/__init__.py": "import helper\ndef price(net): return net + helper.RATE"}
        publish(index, f"1.{number}", files, requires=["helper"])
    found = explain()
    assert (found["level"], found["diff"]) == ("release", "") and "same Python" in found[
        "evidence"
    ][0]
    lab.write("repro.py", script("import widget", "widget"))
    done = quick("explain", "repro.py", "widget", "--between", "1.1", "1.2", status=1)
    assert done.json["boundaries"] == [] and "widget 1.2: pass" in done.err


def in_src(files):
    return {f"src/{name}": text for name, text in files.items()}


@pytest.fixture
def repository(tmp_path, index):
    """With 1.1 tagged and published, and a hook that must never run."""
    folder = tmp_path / "repository"
    commit(folder, in_src(core()))
    git(folder, "tag", "rel_1_1")
    publish(index, "1.1", core(), metadata=f"Project-URL: Source Code, {folder.as_uri()}\n")
    yield folder
    assert not (tmp_path / "hooked").exists()


def release(index, folder, tag="widget-1.2"):
    git(folder, "tag", tag)
    files = sorted((folder / "src").rglob("*.py"))
    publish(
        index, "1.2", {str(path.relative_to(folder / "src")): path.read_text() for path in files}
    )
    for name in ("post-checkout", "reference-transaction"):
        hook = folder / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\ntouch {folder.parent}/hooked")
        hook.chmod(0o755)


def settled_commit(found):
    assert found["level"] == "commit", found
    (named,) = found["commits"]
    assert named["tested"]
    return named["sha"]


@pytest.mark.slow
def test_a_later_commit_that_only_reformats_is_not_blamed(lab, index, explain, repository):
    commit(repository, in_src(core(2, "net = +net")))
    write_files(repository, in_src(core(3, "net = +net")))
    git(repository, "commit", "-qam", "Raise the <b>tax</b> (#42)", day="2024-02-03")
    culprit = git(repository, "rev-parse", "HEAD")
    commit(repository, in_src(core("(3)", "net = +net")))
    release(index, repository)
    assert explain()["level"] == "lines" and not (lab.cache / "repositories").exists()
    about = {"sha": culprit, "subject": "Raise the <b>tax</b> (#42)", "date": "2024-02-03"}
    for repo in (repository, "auto"):
        assert explain("--repo", repo)["commits"] == [about | {"pull_request": 42, "tested": True}]


def test_a_renamed_file(index, explain, repository):
    culprit = commit(repository, in_src(core(3)))
    git(repository, "mv", "src/widget/core.py", "src/widget/_prices.py")
    commit(repository, {"src/widget/__init__.py": INIT.replace("core", "_prices")})
    release(index, repository, "v1.2")
    found = explain("--repo", repository)
    assert settled_commit(found) == culprit and found["definitions"] == ["tax"]


@pytest.mark.slow
def test_the_earlier_tag_is_on_a_release_branch(index, explain, repository):
    git(repository, "checkout", "-qb", "stable")
    commit(repository, {"NEWS": "1.1"})
    git(repository, "tag", "-f", "rel_1_1")
    git(repository, "checkout", "-q", "-")
    culprit = commit(repository, in_src(core(3)))
    commit(repository, in_src(core(4)))
    release(index, repository)
    assert settled_commit(explain("--repo", repository)) == culprit


@pytest.mark.slow
def test_a_rewrite_is_bisected_around_commits_that_do_not_import(index, explain, repository):
    def rewritten(rate, more=""):
        body = f"class Till:\n    def total(self, net): return net + {rate}\n{more}"
        return {
            "src/widget/till.py": body,
            "src/widget/__init__.py": "from .till import Till\nprice = Till().total",
        }

    git(repository, "rm", "-q", "src/widget/core.py")
    for files in (rewritten(2), rewritten(2, "import absent"), rewritten(2, "def ("), rewritten(2)):
        commit(repository, files)
    culprit = commit(repository, rewritten(3))
    for number in range(3):
        commit(repository, rewritten(3, f"import absent{number}"))
    commit(repository, rewritten(3))
    release(index, repository)
    assert settled_commit(explain("--repo", repository)) == culprit


@pytest.mark.slow
def test_a_culprit_among_commits_that_do_not_import_is_not_claimed(index, explain, repository):
    broken = [commit(repository, {"src/widget/core.py": f"def ({number}"}) for number in range(2)]
    last = commit(repository, in_src(core(3)))
    release(index, repository)
    found = explain("--repo", repository)
    assert found["level"] == "lines" and not any(named["tested"] for named in found["commits"])
    assert {named["sha"] for named in found["commits"]} == {*broken, last}


SETUP_PY = "from setuptools import Extension, setup\nsetup("
SETUP_PY += "name='widget', version='{}', ext_modules=[Extension('widget', ['widget.c'])])\n"
C_MODULE = """
#include <Python.h>
static PyObject *price(PyObject *self, PyObject *net) {{
    return PyLong_FromLong(PyLong_AsLong(net) + {tax});  /* {remark} */
}}
static PyMethodDef methods[] = {{{{"price", price, METH_O, NULL}}, {{NULL}}}};
static struct PyModuleDef module = {{PyModuleDef_HEAD_INIT, "widget", NULL, -1, methods}};
PyMODINIT_FUNC PyInit_widget(void) {{ return PyModule_Create(&module); }}
"""


@pytest.mark.slow
def test_compiled_code_gives_the_binary_then_guesses_then_the_built_commit(
    lab, index, explain, tmp_path
):
    lab.env["UV_INDEX"] = lab.env.pop("UV_DEFAULT_INDEX")
    folder = tmp_path / "repository"
    steps = [
        ("1.1", 2, "start"),
        ("1.1", "(", "slip"),
        ("1.1", 2, "undo"),
        ("1.1", 3, "tidy"),
        ("1.2", 3, "explain the price"),
    ]
    shas = []
    for version, tax, subject in steps:
        files = {
            "setup.py": SETUP_PY.format(version),
            "widget.c": C_MODULE.format(tax=tax, remark=subject),
        }
        commit(folder, files)
        git(folder, "commit", "-q", "--amend", "-m", subject)
        shas.append(git(folder, "rev-parse", "HEAD"))
        if subject in ("start", "explain the price"):
            git(folder, "tag", f"v{version}")
            add_source(index, "widget", version, f"2024-03-0{version[-1]}", files)
    guessed = explain("--repo", folder)
    assert guessed["level"] == "binary" and guessed["files"][0].startswith("widget.cpython-312")
    assert guessed["commits"][0]["sha"] == shas[4] and not any(
        c["tested"] for c in guessed["commits"]
    )
    assert settled_commit(explain("--repo", folder, "--build")) == shas[3]


def stored_environments(lab):
    """Bytecode is added by any run, and is no part of what was installed."""
    paths = (path for path in (lab.cache / "environments").rglob("*") if path.is_file())
    return {
        path: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
        if not {"__pycache__", ".bytecode"} & set(path.parts)
    }


@pytest.mark.slow
def test_a_killed_explain_leaves_every_environment_as_it_was(lab, index, engine):
    lab.use(index)
    hangs_when_mixed = "import time; time.sleep(0 if tax(10) == {} else 600)"
    for number, rate in ((1, 2), (2, 3)):
        files = core(rate, hangs_when_mixed.format(rate)) | {"widget/data.txt": str(rate)}
        publish(index, f"1.{number}", files)
    lab.write("repro.py", script(USE, "widget"))
    lab("bisect", "repro.py", "widget", "--engine", engine)
    before = stored_environments(lab)
    process = lab.start("explain", "repro.py", "widget", "--engine", engine)
    mixed = wait_for(
        lambda: [*lab.cache.glob("running/*/*/env/lib/*/site-packages/widget/core.py")]
    )
    wait_for(
        lambda: (
            mixed[0].exists()
            and hashlib.sha256(mixed[0].read_bytes()).hexdigest() not in before.values()
        )
    )
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert stored_environments(lab) == before
    assert (
        lab.json("run", "repro.py", "--with", "widget==1.1", "--rerun", "--engine", engine)[
            "verdict"
        ]
        == "pass"
    )
    assert not list(lab.cache.glob("running/*/*/env"))


@pytest.mark.slow
def test_a_labs_case_is_stored_and_shown_as_text(lab, index, quick, monkeypatch, bwrap):
    lab.use(index)
    publish(index, "1.1", core("(2 + 0 * len('</pre><script>```'))"))
    publish(index, "1.2", core(3))
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/tax.py", script(USE, "widget==1.2"))
    quick("matrix")
    quick("bisect", "tax", "widget")
    for name in ("FIXEDIN_CACHE", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(name, lab.env[name])
    found = fixedin.explain("tax", "widget", lab=lab.root, engine=bwrap)
    quick("matrix")
    results = lab.files("results")
    assert json.loads(results["explain/tax.widget.json"])["boundaries"] == found["boundaries"]
    assert (
        b"&lt;/pre&gt;&lt;script&gt;" in results["index.html"]
        and b"````diff" in results["matrix.md"]
    )
    quick("export", "tax", "--out", "out")
    assert b"+    return net * 3 // 10" in lab.files("out")["ISSUE.md"]
    lab("merge", "results", "--out", "merged")
    assert "explain/tax.widget.json" in lab.files("merged")
    lab.write("cases/tax.py", script(USE + "pass", "widget==1.2"))
    quick("matrix")
    assert b"diff" not in lab.files("results")["matrix.md"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--build"], "needs the repository"),
        (["--repo", "absent"], "is not a git repository"),
        (["--compare", "time"], "cannot be timed"),
        (["--between", "1.1", "1.1"], "two different releases"),
        (["--between", "1.1", "9"], "--between: widget has no release 9"),
        (["--baked"], "Leave out --baked"),
    ],
)
def test_bad_input(plain_lab, index, options, said):
    plain_lab.use(index)
    publish(index, "1.1", core())
    plain_lab.write("repro.py", script(USE, "widget"))
    assert said in plain_lab("explain", "repro.py", "widget", *options, status=2).err


READS = """import os
def price(net):
    path = os.path.join(os.path.dirname(__file__), {!r})
    return net + (len(open(path, 'rb').read()) if os.path.exists(path) else 9) + {}
"""
LATIN = b"# coding: latin-1\ndef price(net): return net + len('%b')"


def reading(name, data, more=0):
    files = {"widget/__init__.py": READS.format(name, more).encode(), f"widget/{name}": data}
    return {name: data for name, data in files.items() if data is not None}


@pytest.mark.parametrize(
    ("broken", "fixed"),
    [
        ({"widget/__init__.py": LATIN % b"\xe9"}, {"widget/__init__.py": LATIN % b"\xe9\xe8"}),
        (reading("rates.bin", b"\0\xff\1"), reading("rates.bin", b"\0\xfe")),
        (reading("l'été 2.txt", b"a\r\nb"), reading("l'été 2.txt", b"\r\n")),
        (reading("marker", None, 2), reading("marker", b"", 2)),
        (reading("stale.cfg", b"x\n", -7), reading("stale.cfg", None, -7)),
    ],
    ids=["latin-1", "binary", "name and line ends", "added and empty", "deleted"],
)
def test_the_saved_patch_gives_the_bytes_that_ran(lab, index, explain, broken, fixed):
    publish(index, "1.1", broken)
    publish(index, "1.2", fixed)
    found = explain("--out", "out")
    assert (found["level"], found["applies_to"]) == ("lines", "1.1")
    json.dumps(found, ensure_ascii=False).encode()
    patch = lab.root / "out/repro.widget-1.1-1.2.patch"
    says_so = any("the JSON lacks it" in sentence for sentence in found["evidence"])
    assert found["patch"].encode() == (b"" if says_so else patch.read_bytes())
    for name, data in broken.items():
        lab.write(f"site/{name}", data)
    subprocess.run(["patch", "-p1", "-i", patch], cwd=lab.root / "site", check=True)
    assert lab.files("site") == fixed
