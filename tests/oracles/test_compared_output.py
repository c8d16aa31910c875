import pytest

from fixedin.model import Comparison
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.output_difference import are_alike, difference

EXACT = Comparison("output")
CLOSE = Comparison("output", rtol=1e-3)


@pytest.mark.parametrize(
    "warning",
    [
        "/case/repro.py:3: DeprecationWarning: old\n  thing()\n",
        "/case/repro.py:1: DeprecationWarning: \nMore,\n(see the docs)\n   \n  import x\n",
        "<string>:1: UserWarning: no source line\n",
        "WARNING:root:careful\n",
        "2024-03-01 10:00:00,123 - WARNING - careful\n",
        "\x1b[0;93m2024-03-01 10:00:00.123456 [W:onnxruntime:, graph.cc:1 Clean] unused\x1b[m\n",
        "2024-03-01 10:00:00.123456: I tensorflow/core/util.cc:110] oneDNN is on\n",
        "[ WARN:0@0.012] global loadsave.cpp:248 findDecoder\n",
        "W0301 10:00:00.123000 1 torch/x.py:1] careful\n",
    ],
)
def test_a_warning_is_no_output(warning):
    assert comparable(f"first\r\n{warning}[[1]\n  [2]]\n") == "first\n[[1]\n  [2]]"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("<A object at 0x7f3a2c1d0e50>", "<A object at 0x55d0c8a01b20>", True),
        ("/tmp/tmpab12cd34/out.txt", "/tmp/tmp_9zz8yy7/out.txt", True),
        ("/opt/env/lib/python3.9/site-packages/a", "/opt/env/lib/python3.12/site-packages/a", True),
        ("1 passed in 0.12s", "1 passed in 3.45s", True),
        ("/tmp/tmpab12cd34/out.txt", "/tmp/tmpab12cd34/out.csv", False),
        ("crc 0xdeadbeef", "crc 0xdeadbeee", False),
        ("2024-03-01 10:00:00", "2024-03-01 11:00:00", False),
        ("warnings: 0", "warnings: 1", False),
    ],
)
def test_what_is_ignored_and_what_is_not(one, other, is_same):
    assert (comparable(one) == comparable(other)) is is_same


@pytest.mark.parametrize(
    ("one", "other", "comparison", "alike"),
    [
        ("0.10000", "0.10001", EXACT, False),
        ("loss 0.10000.", "loss 0.10001.", CLOSE, True),
        ("[1.  2.5]", "[1.0001 2.5   ]", CLOSE, True),
        ("1e-9", "-1e-9", CLOSE, False),
        ("1e-9", "-1e-9", Comparison("output", atol=1e-8), True),
        ("1.0 nan", "1.0001 nan", CLOSE, True),
        ("1.0", "nan", CLOSE, False),
        ("1.0", "1e999", CLOSE, False),
        ("1.0 2.0", "1.0", CLOSE, False),
        ("True 1.0", "False 1.0", CLOSE, False),
        ("float32", "float64", Comparison("output", rtol=0.9), False),
        ("1.20.1", "1.21.1", Comparison("output", rtol=0.9), False),
    ],
)
def test_the_tolerance_is_for_numbers_alone(one, other, comparison, alike):
    assert are_alike(one, other, comparison) is alike
    assert are_alike(other, one, comparison) is alike


def test_the_difference_shows_the_place_that_matters():
    assert difference("a\nb", "a", EXACT) == "line 2: 'b' -> no such line"
    numbers = [1.0] * 100
    moved = [1.0001] * 70 + [1.5] + [1.0] * 29
    text = difference(str(numbers), str(moved), CLOSE)
    assert "1.5, 1.0" in text and text.endswith("1 of 100 numbers differ, by up to 0.5")
    assert len(text) < 300
