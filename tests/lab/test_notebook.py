import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import fixedin
from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.notebook import read_notebook


def notebook(path, *cells, **metadata):
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=made, metadata=metadata), path)
    return path


@pytest.mark.parametrize(
    ("cells", "printed"),
    [
        (["%matplotlib inline\nx = 'é'\nx, 2", "x;", "len?"], "('é', 2)\n"),
        (["%%time\nx = 1", "%timeit -n 3 -r 1 print(x)", "y = %time x + 1\ny"], "1\n2\n"),
        (["name = 'a'\nif name:\n    !echo {name} $name \\\n b"], "a a b\n"),
        (["lines = !echo a\nlines"], "['a']\n"),
        (['print("%s"\n% 1)\nprint("""\n!not a command""")'], "1\n\n!not a command\n"),
        (["%%writefile mine.py\nX = 3", "import mine\nmine.X"], "3\n"),
        (["%env A=b\nimport os\nos.environ['A']", "%%bash\necho $A"], "'b'\nb\n"),
        (["import asyncio\nx = await asyncio.sleep(0, 4)", "x"], "4\n"),
        (["x = 1", "from __future__ import annotations\ny: Unknown = x\ny"], "1\n"),
        ([new_code_cell("1 / 0", metadata={"tags": ["skip-execution"]}), "  x = 5\n  x"], "5\n"),
        ([new_code_cell("{}[1]", metadata={"tags": ["raises-exception"]})], "KeyError(1)\n"),
    ],
)
def test_cells_run_as_in_a_kernel(tmp_path, cells, printed):
    text = read_notebook(notebook(tmp_path / "a.ipynb", *cells)).text
    (tmp_path / "a.py").write_text(text)
    done = subprocess.run(
        [sys.executable, "-u", "a.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (printed, "")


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
        (["x = 1", "%%sql\nselect 1"], {}, "cell 2: %%sql needs IPython"),
        ([new_markdown_cell("words")], {}, "has no code"),
        (["x <- 1"], {"language_info": {"name": "R"}}, "is in R"),
    ]:
        with pytest.raises(BadInput, match=said):
            read_notebook(notebook(path, *cells, **metadata))
    for text in ("{", "[]", '{"nbformat": 4, "cells": 3}'):
        path.write_text(text)
        with pytest.raises(BadInput, match="not a valid notebook"):
            read_notebook(path)


def test_a_failure_names_its_cell(lab, index, quick):
    lab.use(index)
    index.history("widget", "bp")
    lab.write("data.csv", "1")
    cells = ["%pip install widget==1.0", "import widget\ndef use():\n    widget.check()"]
    notebook(
        lab.root / "a.ipynb", new_markdown_cell("# Title"), *cells, "open('data.csv')", "use()"
    )
    assert quick("run", "a.ipynb").json["reason"] == "in cell 5: ValueError: the bug"
    assert quick("bisect", "a.ipynb", "widget").json["pin"] == ">=1.1"
