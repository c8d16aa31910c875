import pytest

from fixedin.model import Comparison
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.output_difference import are_alike, difference

EXACT = Comparison("output")
CLOSE = Comparison("output", rtol=1e-3)
SMALL = Comparison("output", atol=1e-5)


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
        ("1234567890123456789", "1234567890123456790", SMALL, False),
        ("1" * 5000, "1" * 4999 + "2", SMALL, False),
        ("1234567890123456789", "1234567890123456789.000001", SMALL, True),
        ("1.00000", "1.00001", SMALL, True),
        ("1e999", "2e999", SMALL, False),
        ("1e999", "1.0001e999", CLOSE, True),
        ("1e-999", "2e-999", CLOSE, False),
        ("1e99999999999", "1e-99999999999", SMALL, False),
        ("1e" + "9" * 30, "2e" + "9" * 30, CLOSE, False),
        ("inf", "-inf", CLOSE, False),
        ("1.0 2.0", "1.0", CLOSE, False),
        ("True 1.0", "False 1.0", CLOSE, False),
        ("float32", "float64", Comparison("output", rtol=0.9), False),
        ("1.20.1", "1.21.1", Comparison("output", rtol=0.9), False),
    ],
)
def test_the_tolerance_is_for_numbers_alone(one, other, comparison, alike):
    assert are_alike(one, other, comparison) is alike
    assert are_alike(other, one, comparison) is alike
    assert bool(difference(one, other, comparison)) is not alike


def test_the_difference_shows_the_place_that_matters():
    assert difference("a\nb", "a", EXACT) == "line 2: 'b' -> no such line"
    numbers = [1.0] * 100
    moved = [1.0001] * 70 + [1.5] + [1.0] * 29
    text = difference(str(numbers), str(moved), CLOSE)
    assert "1.5, 1.0" in text and text.endswith("1 of 100 numbers differ, by up to 0.5")
    assert len(text) < 300


@pytest.mark.parametrize(
    "printed",
    [
        "[[1]\n  [2]]",
        "  [2]",
        "  total: 3",
        "  value = 0.5",
        "result 1\n  array([1, 2])",
        "result 1\nresult 2\n  see table.csv",
    ],
)
def test_a_warning_with_no_source_line_takes_no_output_with_it(printed):
    bare = "/opt/gone/lib.py:3: UserWarning: old\n"
    whole = "/case/repro.py:9: UserWarning: new\n  warnings.warn('new')\n"
    assert comparable(f"{bare}{printed}\n") == printed
    assert comparable(f"{bare}{printed}\n{whole}") == printed
    assert comparable(f"{bare}last\n{whole}") == "last"
