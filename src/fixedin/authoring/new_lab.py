"""`init`: a lab of one's own, with one real bug to show the shape."""

from __future__ import annotations

from pathlib import Path

from fixedin.authoring.folders import write_new
from fixedin.errors import BadInput
from fixedin.lab.folder import Lab
from fixedin.text import shown

_EXAMPLE = {
    "cases/example/case.toml": """\
title = "A boolean matrix product overflows at 256 matches"
issue = "https://github.com/numpy/numpy/issues/14439"
steps = ["check.py"]
# A regular expression. Only a failure that matches it counts as the bug.
signature = 'AssertionError: rows that overlap'

[workarounds.count-first]
about = "Multiply as integers, then compare with 0"
steps = ["check.py --count-first"]
""",
    "cases/example/check.py": '''\
# /// script
# dependencies = ["numpy==1.17.2"]
# ///
"""Exits 0 where the behaviour is right."""

import sys

import numpy as np

row = np.random.RandomState(0).permutation(300) < 256
tags = np.array([row, ~row])
overlap = tags.astype(int) @ tags.T > 0 if "--count-first" in sys.argv else tags @ tags.T
assert overlap.tolist() == [[True, False], [False, True]], "rows that overlap came out disjoint"
''',
    "images/numpy.toml": """\
# One column a release. With every = "minor", only the last release of each minor.
sweep = { package = "numpy", versions = ">=1.17.1,<=1.17.4", every = "release" }
cases = ["example"]
""",
}
_NOXFILE = '''\
"""`nox -s matrix -- ARGS` does what `fixedin matrix ARGS` does. Install fixedin first."""

import subprocess
import sys

import nox

nox.options.sessions = ["matrix"]


def fixedin(session):
    # Not session.run, which would turn every exit status into 1.
    if status := subprocess.call(["fixedin", session.name, *session.posargs]):
        sys.exit(status)


for name in ("matrix", "bisect", "images", "lock"):
    nox.session(fixedin, name=name, python=False)
'''


def start_lab(folder: Path) -> list[str]:
    """A lab that already has cases gets no example."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{shown(folder)}: is a file. Name a folder.")
    example = {} if Lab(folder).case_paths() else _EXAMPLE
    return write_new(folder, {**example, "noxfile.py": _NOXFILE})
