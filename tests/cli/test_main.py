import subprocess
import sys

import pytest
from support.labs import REPOSITORY

from fixedin.cli.dispatch import build_parser


def test_start_up_imports_nothing_heavy():
    code = "import sys, fixedin.cli.dispatch, fixedin.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"docker", "rattler", "pypi_simple", "requests", "rich", "jinja2", "distributed"}
    assert not heavy & set(loaded)


@pytest.mark.parametrize("name", build_parser()[1].parsers)
def test_every_command_has_an_example_and_is_in_the_reference(name):
    parser = build_parser()[1].parsers[name]
    assert f"fixedin {name}" in parser.format_help().partition("example:")[2]
    reference = (REPOSITORY / "docs/commands.md").read_text()
    assert f"fixedin {name}" in reference
    for action in parser._actions[1:]:
        assert not action.option_strings or any(o in reference for o in action.option_strings)


def test_version_list_and_completion(plain_lab):
    assert plain_lab("--version").out.startswith("fixedin 0.")
    listed = plain_lab("--lab", REPOSITORY, "list").out
    assert "+ infer-axis" in listed and "opencv-4.1 to " in listed
    assert "complete" in plain_lab("completion", "bash").out
    line = f"fixedin run --lab {REPOSITORY} opencv-res"
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    plain_lab(env=asked | {"_ARGCOMPLETE_STDOUT_FILENAME": str(plain_lab.root / "words")})
    assert (plain_lab.root / "words").read_text().strip() == "opencv-reshape-mul"
