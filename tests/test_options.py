"""The table of options, as the command line and the API each read it."""

import subprocess
import sys
from dataclasses import fields
from inspect import signature

import pytest

import fixedin
from fixedin.cli.dispatch import build_parser
from fixedin.request.adjustments import Adjustments
from fixedin.request.option_table import RunKeywords
from fixedin.request.options import options_of

FUNCTIONS = ("run", "matrix", "bisect", "blame", "explain", "why", "operators")


def test_help_imports_nothing_of_the_lab():
    code = "import sys, fixedin.cli.dispatch as d; d.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fixedin.model", "fixedin.lab", "packaging"} & set(loaded)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_a_keyword_for_each_flag_that_asks_something(name):
    flags = {action.dest for action in build_parser()[1].parsers[name]._actions}
    keywords = set(signature(getattr(fixedin, name)).parameters)
    assert flags - keywords <= {"help", "json", "log", "baked", "scheduler", "shard", "jobs"}
    assert keywords - flags <= {"command"}


def test_every_adjustment_is_an_option():
    assert {field.name for field in fields(Adjustments)} <= {*options_of(RunKeywords), "plan"}


def test_an_unknown_or_missing_keyword_is_a_type_error():
    with pytest.raises(TypeError, match=r"run\(\) got an unexpected keyword argument 'sweep'"):
        fixedin.run("repro.py", sweep="numpy")
    with pytest.raises(TypeError, match="'bad'"):
        fixedin.blame("repro.py", good="today")


@pytest.mark.parametrize(
    "keywords",
    [{"timeout": 5}, {"files": {"a": "b"}}, {"sweep": "a"}, {"case": "a.py", "check": True}],
)
def test_matrix_refuses_the_keywords_of_its_other_form(keywords):
    with pytest.raises(fixedin.BadInput, match=r"matrix\(\)"):
        fixedin.matrix(**keywords)


def test_the_memory_limit_is_a_keyword(tmp_path):
    (tmp_path / "repro.py").write_text("pass")
    with pytest.raises(fixedin.BadInput, match="--memory: must be"):
        fixedin.run(tmp_path / "repro.py", memory=1)
