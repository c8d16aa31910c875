import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.results import grid

from fixedin.reports.answers import answer
from fixedin.reports.rules import rules
from fixedin.results.grids import grids


def said(*lines, **more):
    made = grid(*lines, **more)
    (found,) = grids(made, made.cases[0])
    return rules(found)


@pytest.mark.parametrize(
    ("lines", "sentences"),
    [
        (
            ["ppp", "bpp", "bpp", "bbb"],
            [
                "onnx 1.0 passes with every onnxruntime that ran",
                "onnx 1.1 needs onnxruntime 1.1 or later, and so does 1.2",
                "onnx 1.3 has the bug with every onnxruntime that ran",
            ],
        ),
        (["bb", "pp"], ["onnxruntime 1.0 needs onnx 1.1 or later, and so does 1.1"]),
        (["ppb"] * 4, ["onnx 1.0 needs onnxruntime 1.1 or older, and so do 1.1 to 1.3"]),
        (["upp", "uuu"], ["onnx 1.0 passes with every onnxruntime that ran"]),
        (["bup"], ["onnx 1.0 needs onnxruntime later than 1.0, such as 1.2"]),
        (
            ["pbpo"],
            [
                "onnx 1.0 passes with onnxruntime 1.0, 1.2, and has the bug with onnxruntime 1.1, "
                "and fails in another way with onnxruntime 1.3"
            ],
        ),
    ],
)
def test_the_rule_in_words(lines, sentences):
    assert said(*lines) == sentences


@pytest.mark.parametrize(
    ("lines", "sentences"),
    [
        (["pbb", "bpb", "bup"], ["load.py needs the same x as save.py"]),
        (["pbb", "ppb", "ppp"], ["load.py needs the same x as save.py, or an older one"]),
        (
            ["ppb", "ppb", "bbp"],
            [
                "save.py's x 1.0 needs load.py's x 1.1 or older, and so does 1.1",
                "save.py's x 1.2 needs load.py's x 1.2 or later",
            ],
        ),
        (["pp", "pp"], ["save.py's x 1.0 passes with every load.py's x that ran, and so does 1.1"]),
    ],
)
def test_the_rule_between_two_steps(lines, sentences):
    assert said(*lines, sides=(("x", "save.py"), ("x", "load.py"))) == sentences


@given(st.lists(st.text("ppbbouf", min_size=4, max_size=4), min_size=1, max_size=4))
def test_no_need_admits_a_pair_that_failed(lines):
    for sentence in said(*lines):
        need = re.match(r"(\w+) 1\.(\d) needs \w+ 1\.(\d) or (later|older)", sentence)
        if need:
            own, first = int(need[2]), int(need[3])
            line = lines[own] if need[1] == "onnx" else "".join(row[own] for row in lines)
            line, first = (line, first) if need[4] == "later" else (line[::-1], -1 - first)
            assert line[first] == "p" and line[first - 1] in "bof"
            assert set(line[first:]) <= set("pu") and "p" not in line[:first]


def test_the_answer_counts_only_pairs_that_ran():
    made = grid("bpu", "bbp")
    assert answer(made, made.cases[0]) == "bug in 3 of 5 pairs of onnx and onnxruntime"
    made = grid("pp", "pu")
    assert "not reproduced: passes in 3 of 3 pairs" in answer(made, made.cases[0])
