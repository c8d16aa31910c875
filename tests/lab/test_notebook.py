import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from support.projects import commit, source_files

import fixedin
from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.notebooks.reading import read_notebook


def notebook(path, *cells, **metadata):
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=made, metadata=metadata), path)
    return path


@pytest.mark.parametrize(
    ("cells", "printed"),
    [
        (["%matplotlib inline\nx = 'é'\nx, 2", "x;"], "('é', 2)\n"),
        (["x = %timeit -q -o -n 1 -r 1 pass", "x.loops"], "1\n"),
        (["%%timeit -q -n 1 -r 1 y = 2\nprint(y)"], "2\n"),
        (["%%capture out\nprint(1)", "out.stdout"], "'1\\n'\n"),
        (["2 + 1", "_ + Out[1]"], "3\n6\n"),
        ([">>> x = 1\n>>> x"], "1\n"),
        (["mkdir a", "cd -q a", "import os\nos.getcwd()[-2:]"], "'/a'\n"),
        (["display(get_ipython().user_ns is globals())"], "True\n"),
        (["import asyncio\nasyncio.get_event_loop().is_running()"], "True\n"),
        (["x = '''a''' + \"\"\"\\n\"\"\"\nx", "y = 1 \\\n + 1 # \\", "y"], "'a\\n'\n2\n"),
        (["text = '''\n!pip install six\n'''\n%pip install six\nlen(text)"], "18\n"),
        (["%%capture\nimport inspect\ndef f(): 1", "inspect.getsource(f)"], "'def f(): 1\\n'\n"),
        (["%%bash\nif true; then\n pip install six\nfi\necho a", "%autosave 0"], "a\n"),
        (["name = 'a'\nif name:\n    !echo {name} $name \\\n b"], "a a b\n"),
        (["lines = !echo a; echo b\nlines.grep('a')"], "['a']\n"),
        (['print("%s"\n% 1)\nprint("""\n!not a command""")'], "1\n\n!not a command\n"),
        (["%%writefile mine.py\nX = 3", "import mine\nmine.X"], "Writing mine.py\n3\n"),
        (["%env A=b\nimport os\nos.environ['A']", "%%bash\necho $A"], "env: A=b\n'b'\nb\n"),
        (["import asyncio\nx = await asyncio.sleep(0, 4)", "x"], "4\n"),
        (["x = 1", "from __future__ import annotations\ny: Unknown = x\ny"], "1\n"),
        ([new_code_cell("1 / 0", metadata={"tags": ["skip-execution"]}), "  x = 5\n  x"], "5\n"),
        ([new_code_cell("{}[1]", metadata={"tags": ["raises-exception"]}), "1"], "1\n"),
    ],
)
def test_cells_run_as_in_a_kernel(tmp_path, cells, printed):
    done = run(tmp_path, cells)
    assert (done.returncode, done.stdout) == (0, printed), done.stderr


def run(folder, cells):
    (folder / "a.py").write_text(read_notebook(notebook(folder / "a.ipynb", *cells)).text)
    return subprocess.run(
        [sys.executable, "-u", "a.py"],
        cwd=folder,
        env=os.environ | {"IPYTHONDIR": str(folder / "ipython")},
        capture_output=True,
        text=True,
    )


def test_an_error_is_printed_as_python_prints_it_with_the_scripts_own_lines(tmp_path):
    done = run(tmp_path, ["\n\nx = 1\ndef f():\n    1 / 0", "x = 2\nf()", "print('not reached')"])
    assert (done.returncode, done.stdout) == (1, "")
    lines = (tmp_path / "a.py").read_text().split("\n")
    numbers = re.findall(r'File ".*/a.py", line (\d+)', done.stderr)
    assert [lines[int(number) - 1] for number in numbers] == ["f()", "    1 / 0"]
    assert done.stderr.endswith("ZeroDivisionError: division by zero\n")


def test_magics_name_what_they_import_and_read(tmp_path):
    for name in ("helper.py", "a.csv", "b.csv", "unnamed.csv"):
        (tmp_path / name).write_text("1")
    cells = ["%matplotlib inline\n%load_ext autoreload\n%load_ext watermark", "%run helper.py"]
    cells += ["!head a.csv\n%time import six", "cd .\nimport idna\nopen('b.csv')"]
    (step,) = load_case(notebook(tmp_path / "a.ipynb", *cells)).steps
    assert step.requires == ("idna", "matplotlib", "six", "watermark")
    assert {asset.name for asset in step.seeds} == {"helper.py", "a.csv", "b.csv"}


def test_pip_lines_are_pins_and_other_imports_are_guessed(tmp_path):
    (tmp_path / "pins.txt").write_text("six==1.16.0")
    error = new_output("error", ename="ValueError", evalue="the bug", traceback=[])
    path = notebook(
        tmp_path / "a.ipynb",
        "%%capture\n%pip install -q 'scikit-learn==1.3.2' numpy==1.25 -r pins.txt > /dev/null",
        "import sys\n!{sys.executable} -m pip install -U numpy==1.26.4 # later",
        "%%writefile mine.py\npass",
        new_code_cell("import sklearn, yaml, mine", outputs=[error]),
        language_info={"name": "python", "version": "3.10.12"},
    )
    found = fixedin.inspect(path)
    pins = {"numpy": "1.26.4", "pyyaml": None, "scikit-learn": "1.3.2", "six": "1.16.0"}
    assert (found["kind"], found["packages"], found["python"]) == ("notebook", pins, "3.10")
    assert found["signature"] == "ValueError: the bug" and "pip install" not in found["code"]


def test_saved_outputs_of_any_size_change_nothing(tmp_path):
    path = notebook(tmp_path / "a.ipynb", "x = 1")
    plain = load_case(path).steps[0].digest
    picture = new_output("display_data", {"image/png": "A" * (3 << 20)})
    notebook(path, new_code_cell("x = 1", outputs=[picture], execution_count=7))
    assert load_case(path).steps[0].digest == plain


def test_what_cannot_run_is_refused(tmp_path):
    path = tmp_path / "a.ipynb"
    for cells, metadata, said in [
        ([new_markdown_cell("words")], {}, "has no code"),
        (["x <- 1"], {"language_info": {"name": "R"}}, "is in R"),
    ]:
        with pytest.raises(BadInput, match=said):
            read_notebook(notebook(path, *cells, **metadata))
    for text in ("{", "[]", '{"nbformat": 4, "cells": 3}'):
        path.write_text(text)
        with pytest.raises(BadInput, match="not a valid notebook"):
            read_notebook(path)


@pytest.fixture
def widget(lab, index):
    """It has a bug in 1.0. IPython comes from the usual index."""
    lab.env["UV_INDEX"] = index.url
    index.add("widget", "1.0", "2025-03-01", "def check(): raise ValueError('the bug')")
    index.add("widget", "1.1", "2025-03-02", "def check(): pass")


@pytest.mark.slow
def test_a_failure_names_its_cell(lab, widget, quick):
    lab.write("data.csv", "1")
    cells = ["%pip install widget==1.0", "import widget\ndef use():\n    widget.check()"]
    notebook(
        lab.root / "a.ipynb", new_markdown_cell("# Title"), *cells, "open('data.csv')", "use()"
    )
    assert quick("run", "a.ipynb").json["reason"] == "in cell 5: ValueError: the bug"
    assert quick("bisect", "a.ipynb", "widget").json["pin"] == ">=1.1"


@pytest.mark.slow
def test_a_cell_that_cannot_start_is_no_bug(lab, widget, quick):
    for cell in ("%%sql\nselect 1", "x = (", "import widget.gone"):
        notebook(lab.root / "a.ipynb", "%pip install widget==1.0", cell)
        found = quick("run", "a.ipynb").json
        assert (found["verdict"], found["reason"][:10]) == ("other", "in cell 2:")


@pytest.mark.slow
def test_why_follows_the_saved_error(lab, index, widget, quick):
    index.add("widget", "1.2", "2025-03-03", "def check(): raise KeyError('a later one')")
    saved = [
        new_output("error", ename=name, evalue=value, traceback=[])
        for name, value in (("ValueError", "the bug"), ("NameError", "a consequence"))
    ]
    cell = new_code_cell("import widget\nwidget.check()", outputs=saved)
    notebook(lab.root / "a.ipynb", "%pip install widget==1.2", cell)
    found = quick("why", "a.ipynb", status=None).json
    assert (found["outcome"], found["breaks"]) == ("not-reproduced", [])
    notebook(lab.root / "a.ipynb", "%pip install widget==1.0", cell)
    assert quick("why", "a.ipynb").json["fixed"]["after"] == "1.1"


@pytest.mark.slow
def test_a_package_from_git_is_not_replaced_by_the_indexs(lab, widget, quick):
    repository = lab.root.parent / "widget"
    commit(repository, source_files("widget", "2.0", "def check(): raise ValueError('from git')"))
    cells = [f"!pip install -q git+{repository.as_uri()}", "import widget\nwidget.check()"]
    notebook(lab.root / "a.ipynb", *cells)
    assert quick("run", "a.ipynb").json["reason"] == "in cell 2: ValueError: from git"
    assert quick("run", "a.ipynb", "--with", "widget==1.1").json["verdict"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [("--as-of", "2018-03-01"), ("--python", "3.12", "--as-of", "2020-08-01"), ()]
)
def test_old_and_new_ipythons_run_it(lab, quick, options):
    cells = ["x = !echo a", "%%time\ny = 1", "\nz = 1\nassert 0, x + [y]\nz"]
    notebook(lab.root / "a.ipynb", *cells)
    reason = quick("run", "a.ipynb", *options).json["reason"]
    assert reason == "in cell 3: AssertionError: ['a', 1]"


@pytest.mark.slow
def test_data_above_a_notebook_needs_its_project(lab, quick):
    lab.write("data/a.txt", "1")
    (lab.root / "notebooks").mkdir()
    cells = (
        "from pathlib import Path",
        "(Path('a').resolve().parent.parent / 'data/a.txt').open()",
    )
    notebook(lab.root / "notebooks/a.ipynb", *cells)
    alone = quick("run", "notebooks/a.ipynb")
    assert alone.json["verdict"] == "other" and "--project DIR" in alone.notes
    in_project = quick("run", "notebooks/a.ipynb", "--project", ".")
    assert in_project.json["verdict"] == "pass" and "left out" not in in_project.notes
