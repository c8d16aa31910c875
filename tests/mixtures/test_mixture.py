"""Mixtures of two small releases, made on the host and run by this Python."""

import shutil
import subprocess
import sys
from textwrap import dedent

import pytest
from support.projects import write_files

from fixedin.mixtures.definitions import meaning_of
from fixedin.mixtures.hunks import Hunks
from fixedin.mixtures.mixture import mixture_of
from fixedin.mixtures.patches import patch_of
from fixedin.mixtures.trees import Installed
from fixedin.mixtures.units import Trace, find_changes


def changes_of(tmp_path, before, after):
    """As if every line of every file had run."""
    trees, traces = [], []
    for name, files in (("before", before), ("after", after)):
        files = {"pkg/__init__.py": ""} | {path: dedent(text) for path, text in files.items()}
        info = {"pkg-1.dist-info/METADATA": "", "pkg-1.dist-info/RECORD": "\n".join(files)}
        trees.append(Installed(write_files(tmp_path / name, files | info), "pkg"))
        calls = (f"late {line} {file}\n" for file in files for line in range(1, 40))
        traces.append(Trace.of("".join(calls)))
    return find_changes(tuple(trees), traces, "", "")


def patched_answer(tmp_path, changes, key, end):
    """What `pkg.m.answer()` gives once `patch` has applied the mixture to that end."""
    site = shutil.copytree(changes.trees[end].site, tmp_path / f"patched{end}")
    patch = patch_of(mixture_of(changes, {key: None}, end).changes())
    subprocess.run(["patch", "-p1", "--binary"], cwd=site, input=patch, check=True)
    program = [sys.executable, "-c", "import pkg.m; print(pkg.m.answer())"]
    return subprocess.check_output(program, cwd=site, text=True).strip()


GRAFTS = {
    "an import, a helper and a constant": (
        {"pkg/m.py": "def answer():\n    return 1"},
        {
            "pkg/m.py": "import math\nTWO = 2\n"
            "def _two(): return math.floor(TWO)\ndef answer(): return _two()"
        },
        "answer",
    ),
    "a new module that needs a new name of an old one": (
        {"pkg/m.py": "def answer(): return 1\n", "pkg/old.py": ""},
        {
            "pkg/m.py": "from .new import two\ndef answer(): return two\n",
            "pkg/new.py": "from pkg.old import TWO as two\n",
            "pkg/old.py": "TWO = 2\n",
        },
        "answer",
    ),
    "a new method, and another indentation": (
        {"pkg/m.py": "class A:\n  def get(self):\n    return 1\nanswer = A().get\n"},
        {
            "pkg/m.py": "class A:\n    def two(self): return 2\n    def get(self):\n"
            "        return self.two()\nanswer = A().get\n"
        },
        "A.get",
    ),
    "annotations that must not be evaluated": (
        {"pkg/m.py": '"""Words."""\ndef answer():\n    return 1\n'},
        {
            "pkg/m.py": "from __future__ import annotations\n"
            "def answer() -> Unknown:\n    return 2\n"
        },
        "answer",
    ),
    "a class's header and its new base": (
        {"pkg/m.py": "class A:\n    y = 0\ndef answer(): return getattr(A, 'x', 1)\n"},
        {
            "pkg/m.py": "class B:\n    x = 2\nclass A(B):\n    y = 0\n"
            "def answer(): return getattr(A, 'x', 1)\n"
        },
        "A",
    ),
    "one name of an import": (
        {
            "pkg/m.py": "from pkg.a import (\n    answer,\n    other,\n)\nother\n",
            "pkg/a.py": "other = answer = lambda: 1",
        },
        {
            "pkg/m.py": "from pkg.a import other\nfrom pkg.b import answer\nother\n",
            "pkg/a.py": "other = answer = lambda: 1",
            "pkg/b.py": "answer = lambda: 2",
        },
        "answer",
    ),
    "an override that is its class's only member": (
        {"pkg/m.py": "class B:\n    def f(s): return 1\nclass A(B):\n    pass\nanswer = A().f\n"},
        {
            "pkg/m.py": "class B:\n    def f(s): return 1\nclass A(B):\n"
            "    def f(s): return 2\nanswer = A().f\n"
        },
        "A.f",
    ),
    "other line ends": (
        {"pkg/m.py": "def answer():\r\n    return 1\r\n"},
        {"pkg/m.py": "\f\ndef answer():\n    return 2\n"},
        "answer",
    ),
}


@pytest.mark.parametrize("kind", GRAFTS)
def test_a_definition_comes_with_what_it_needs_in_both_directions(tmp_path, kind):
    before, after, name = GRAFTS[kind]
    changes = changes_of(tmp_path, before, after)
    assert [patched_answer(tmp_path, changes, f"pkg/m.py::{name}", end) for end in (0, 1)] == [
        "2",
        "1",
    ]


def test_comments_docstrings_annotations_and_layout_are_no_change(tmp_path):
    before = "import os, re\nX = {'a': 1}\nclass A:\n    def f(self, a):\n        return a\n"
    after = '''
        import os
        import re
        X: dict = {"a": 1}  # why
        class A:
            """Words."""
            def f(self, a: int) -> int:
                """More."""
                return (
                    a
                )
    '''
    assert changes_of(tmp_path, {"pkg/m.py": before}, {"pkg/m.py": after}).units == {}


def test_hunks_without_meaning_need_no_run():
    after = 'def f(a: int):\n    """New."""\n    x = 1\n    return 2\n'
    hunks = Hunks.between("def f(a):\n    x = 1\n    return 1\n", after)
    text = hunks.applied(hunks.meaningful(0), 0)
    assert text == "def f(a):\n    x = 1\n    return 2\n" and meaning_of(text) == meaning_of(after)
