import json
import os
import re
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
    shared = reference.partition("## Shared options")[2].partition("\n## ")[0]
    sections = re.findall(rf"(?ms)^## `fixedin {name}\b.*?(?=^## )", reference)
    rows = re.findall(rf"(?m)^\| `fixedin {name}\b.*", reference)
    assert sections or rows
    documented = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", "".join([shared, *sections, *rows])))
    for action in parser._actions[1:]:
        assert not action.option_strings or documented & set(action.option_strings)


@pytest.mark.parametrize("name", build_parser()[1].parsers)
def test_a_long_help_starts_with_a_few_common_options(name):
    text = build_parser()[1].parsers[name].format_help()
    counts = {}
    for title, body in re.findall(r"(?m)^(\w[^:\n]*):\n((?:  .*\n)+)", text):
        counts[title] = len(re.findall(r"(?m)^  -", body))
    assert max(counts.values()) <= 12
    if sum(counts.values()) > 16:
        first = next(title for title, count in counts.items() if count)
        assert (first, counts[first] <= 8) == ("common options", True)
        assert "--engine" not in text.partition("\n\n")[0], "the usage line lists no options"


def test_version_list_and_completion(plain_lab):
    assert plain_lab("--version").out.startswith("fixedin 0.")
    listed = plain_lab("--lab", REPOSITORY, "list").out
    assert "+ infer-axis" in listed and "opencv-4.1 to " in listed
    assert "complete" in plain_lab("completion", "bash").out
    line = f"fixedin run --lab {REPOSITORY} opencv-res"
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    plain_lab(env=asked | {"_ARGCOMPLETE_STDOUT_FILENAME": str(plain_lab.root / "words")})
    assert (plain_lab.root / "words").read_text().strip() == "opencv-reshape-mul"


def test_ctrl_c_during_start_up_gives_no_traceback(plain_lab):
    hook = """
import os, signal, sys
class Finder:
    def find_spec(self, name, *_):
        if name == "fixedin.cli.options":
            os.kill(os.getpid(), signal.SIGINT)
sys.meta_path.insert(0, Finder())
"""
    plain_lab.write("hook/sitecustomize.py", hook)
    path = os.pathsep.join([str(plain_lab.root / "hook"), os.environ.get("PYTHONPATH", "")])
    done = plain_lab("list", env={"PYTHONPATH": path}, status=130)
    assert done.err == "fixedin: interrupted. Finished runs are kept.\n"


@pytest.mark.parametrize(("redirect", "status"), [(">&-", 0), (">/dev/full", 3), ("2>&- <&-", 0)])
def test_a_closed_or_full_stream_gives_no_traceback(plain_lab, redirect, status):
    prefix = ["sh", "-c", f'exec "$@" {redirect}', "sh"]
    assert "Traceback" not in plain_lab("init", prefix=prefix, status=status).err


@pytest.mark.parametrize("name", ["cases/c/case.toml", "images/i.toml", "results/matrix.json"])
def test_a_deeply_nested_file_is_bad_input(plain_lab, name):
    plain_lab.write("cases/c/case.toml", 'steps = ["a.py"]')
    plain_lab.write("cases/c/a.py", "pass")
    plain_lab.write(name, ("" if name.endswith("json") else "a = ") + "[" * 9000 + "]" * 9000)
    assert plain_lab("matrix", status=2).err.startswith(f"fixedin: {name}: ")


def test_an_unknown_option_gets_only_a_sensible_suggestion(plain_lab):
    said = plain_lab("bisect", "a.py", "numpy", "--before", "2", status=2).err
    assert "--range" in said and "--memory" not in said
    assert "Did you mean" not in plain_lab("run", "a.py", "--before", status=2).err


@pytest.mark.slow
def test_every_json_document_has_notes(lab, index, quick):
    lab.widget_matrix(index, "bp")
    lab.write("good.txt", "widget==1.1")
    lab.write("bad.txt", "widget==1.0")
    documents = [
        quick("matrix").json,
        quick("run", "demo").json,
        quick("bisect", "demo", "widget").json,
        quick("blame", "demo", "--good", "good.txt", "--bad", "bad.txt").json,
        quick("blame", "demo", "--good", "bad.txt", "--bad", "good.txt", status=1).json,
        quick("export", "demo").json,
        lab.json("merge", "results", "--out", "joined"),
        *(lab.json(*command.split()) for command in ("lock", "list", "cache", "new blank")),
        *(json.loads(data) for name, data in lab.files("results").items() if name.endswith("json")),
    ]
    for document in documents:
        assert isinstance(document["notes"], list)
        assert all(isinstance(note, str) for note in document["notes"])
