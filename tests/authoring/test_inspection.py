"""Reports as people write them, and any file at all, through `inspect`."""

import ast
import json
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.fakes import NamesakeCatalog
from support.listings import FILES

import fixedin
from fixedin.authoring.inspection import inspect_text

CODE = "import pandas as pd\npd.Series([1]).pop(5)\n"
ERROR = "KeyError: 5"


def fence(text, label=""):
    return f"```{label}\n{text.rstrip()}\n```\n"


PLAIN = fence(CODE, "python") + fence(ERROR)
STATED = "pandas version: 2.1.4\n"
REPORTS = {
    "a session": STATED
    + fence(f">>> import pandas as pd\n>>> 1 + 1\n2\n>>> pd.Series([1]).pop(5)\n{ERROR}"),
    "a session with no fence": f"{STATED}>>> import pandas as pd\n"
    f">>> pd.Series([1]).pop(5)\n{ERROR}",
    "IPython": STATED
    + fence(
        f"In [1]: import pandas as pd\nOut[1]: 2\nIn [2]: if 1:\n"
        f"   ...:     pd.Series([1]).pop(5)\n\n{ERROR}",
        "py",
    ),
    "a cell": fence(f"%matplotlib inline\n!pip install -q pandas==2.1.4\n{CODE}", "python") + ERROR,
    "a shell's block": fence("$ pip install pandas==2.1.4", "console") + PLAIN,
    "output in the fence": STATED + fence(f"a.py:\n{CODE}\n$ python a.py\n{ERROR}", "python"),
    "a traceback in the fence": STATED
    + fence(f'{CODE}Traceback (most recent call last):\n  File "a.py", line 2\n{ERROR}', "python"),
    "a program with no fence": f"{STATED}{CODE}The line is:\n" + fence("s.pop(5)") + ERROR,
    "no import": STATED + fence("pd.Series([1]).pop(5)") + fence(ERROR),
    "inside details and a list": f"{STATED}<details>\n{PLAIN}</details>\n",
    "a longer one that works": f"{STATED}This works:\n"
    + fence("import pandas as pd\nprint(pd.Series([1, 2, 3, 4]).sum())", "python")
    + f"This does not work:\n{PLAIN}",
    "an error in a sentence": STATED + fence(CODE, "python") + f"I get `{ERROR}`, sadly.",
    "an error in a question": STATED + fence(CODE, "python") + "Why\nKeyError:  5 ?",
    "a form's example": "- **`pandas`** version (*e.g. 1.0.0*): 2.1.4\n" + PLAIN,
    "a working version first": "It was fine on pandas 2.0.3, but pandas 2.1.4 is not.\n" + PLAIN,
    "bare versions": PLAIN + "### Python and pandas versions\n\n3.11.2 (main)\n2.1.4\n",
}


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report(tmp_path, kind):
    (tmp_path / "report.md").write_text(REPORTS[kind])
    found = fixedin.inspect(tmp_path / "report.md")
    assert found["packages"] == {"pandas": "2.1.4"} and re.fullmatch(found["signature"], ERROR)
    assert found["code"].startswith("import pandas as pd\n")
    assert found["code"].endswith("pd.Series([1]).pop(5)\n") and ast.parse(found["code"])


@pytest.mark.parametrize(
    ("text", "packages"),
    [
        ("numpy 2.1.0.dev0+git1\n" + fence("import numpy\nnumpy.x()"), {"numpy": None}),
        ("numpy ٣2.1\n" + fence("import numpy\nnumpy.x()"), {"numpy": None}),
        (fence("!pip install numpy_==2.1.0\nimport numpy\nnumpy.x()", "python"), {"numpy": None}),
        ("sklearn: 1.3.2\n" + fence("import sklearn\nsklearn.x()"), {"scikit-learn": "1.3.2"}),
        ("CUDA used to build PyTorch: 12.1\n" + fence("import torch\ntorch.x()"), {"torch": None}),
    ],
)
def test_which_versions_count(tmp_path, text, packages):
    (tmp_path / "report.md").write_text(text)
    assert fixedin.inspect(tmp_path / "report.md")["packages"] == packages


@pytest.mark.parametrize("name", ["repro.py", "report.md"])
def test_a_module_that_no_project_can_be_named_after_is_no_package(tmp_path, name):
    code = "import _pytest.outcomes, ends_, données, six\n"
    (tmp_path / name).write_text(code if name == "repro.py" else fence(code, "python"))
    assert list(inspect_text(tmp_path / name, None, NamesakeCatalog())["packages"]) == ["six"]


def test_code_with_a_slip_is_kept_whole_and_said_not_to_parse(tmp_path):
    (tmp_path / "report.md").write_text(fence("import numpy\nx = = 1\nnumpy.x()", "python"))
    found = fixedin.inspect(tmp_path / "report.md")
    assert "x = = 1" in found["code"] and "does not parse" in " ".join(found["notes"])


CELL = {"cell_type": "code", "metadata": {"tags": []}, "execution_count": 1}
SOURCES = [
    "%pip install six==1.0 'a[b]>1; os_name==\"nt\"'\n!echo {x}\nimport six",
    "%%writefile a.py\nx",
    "%time x = 1\nx",
]
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 4,
    "metadata": {"language_info": {"name": "python", "version": "3.10.1"}},
    "cells": [CELL | {"source": source, "outputs": []} for source in SOURCES],
}
SEEDS = {
    "report.md": list(REPORTS.values()),
    "saved.txt": list(FILES.values()),
    "notebook.ipynb": [json.dumps(NOTEBOOK)],
}
PIECES = [
    *"\n \t\0\"'`[]{}()=<>;:,.-_+*/\\#%!@$é٣",
    "==",
    "-r ",
    "```",
    "null",
    "[]",
    "1",
    "3.",
    "import ",
    "\\n",
]


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=int(os.environ.get("FIXEDIN_FUZZ_EXAMPLES", "300")))
@given(st.data())
def test_any_file_gives_a_result_or_a_clear_refusal(tmp_path_factory, name, data):
    text = data.draw(st.sampled_from(SEEDS[name]))
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        cut = data.draw(st.sampled_from([0, 0, 1, 2, 5, 20]))
        text = text[:start] + data.draw(st.sampled_from(["", *PIECES])) + text[start + cut :]
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text)
    try:
        found = inspect_text(path, None, NamesakeCatalog())
    except fixedin.BadInput as refusal:
        assert str(refusal).endswith((".", "?"))
    else:
        assert json.dumps(found) and all(found["packages"])
