import re
import subprocess
import sys
from pathlib import Path

import pytest

from fixedin.model import Limits, Step, Trial
from fixedin.oracles.failures import describe, propose_signature, searchable
from fixedin.oracles.judging import is_cacheable, judge
from fixedin.outcomes import Outcome, Stop

STEP = Step("load.py", (), (), None, False, False, (), (), Path("load.py"))


def verdict(outcome, signature=None, fails_in=None):
    return judge(Trial("", (), signature, fails_in, Limits()), STEP, outcome).verdict


@pytest.fixture
def failure(tmp_path):
    """The real output of a failing script, as if it had run in /case."""

    def run(source):
        (tmp_path / "load.py").write_text(source)
        (tmp_path / "site").mkdir(exist_ok=True)
        (tmp_path / "site/broken.py").write_text("raise TypeError('descriptors')")
        (tmp_path / "site/crashes.py").write_text("import os; os.abort()")
        command = [sys.executable, "-X", "faulthandler", tmp_path / "load.py"]
        env = {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=tmp_path)
        output = done.stderr.replace(f"{tmp_path}/load.py", "/case/load.py")
        if done.returncode < 0:
            return Outcome(output, ending="killed by SIGABRT", stop=Stop.SIGNAL)
        return Outcome(output, done.returncode)

    return run


@pytest.mark.parametrize(
    "source",
    [
        "assert 1 / 0, 'the bug'",
        "print(\n    'the bug',\n\n    1 / 0,\n)",
        "int('x',\n    10 if 'the bug' else 2)",
        "import warnings\nwarnings.warn('careful') or 'the bug'\n1 / 0",
        "try:\n    1 / 0 or 'the bug'\nexcept Exception as e:\n    raise ExceptionGroup('g', [e])",
        "x = ('the bug' +",
    ],
)
def test_echoed_source_never_matches(failure, source):
    assert verdict(failure(source), "the bug") == "other"


def test_an_indented_message_is_not_taken_for_source(failure):
    assert verdict(failure("raise ValueError('first\\n    the bug')"), "the bug") == "bug"
    assert verdict(failure("raise ExceptionGroup('g', [KeyError('the bug')])"), "the bug") == "bug"


@pytest.mark.parametrize(
    "source",
    [
        "import broken",
        "def f():\n    from broken import x\nf()",
        "import absent",
        "from os import absent",
        "import crashes",
        "import importlib; importlib.import_module('broken')",
        "x = (",
    ],
)
def test_without_a_signature_a_script_that_never_got_going_is_not_the_bug(failure, source):
    assert verdict(failure(source)) == "other"
    assert verdict(failure(source), "Error|killed") == "bug"


@pytest.mark.parametrize(
    "source",
    [
        "import os; 1 / 0",
        "import os; os.abort()",
        "try:\n    import absent\nexcept ImportError:\n    1 / 0",
        "raise SystemExit(3)",
        "eval('(')",
    ],
)
def test_without_a_signature_any_other_failure_is(failure, source):
    assert verdict(failure(source)) == "bug"


def test_a_c_stack_does_not_hide_that_the_crash_came_in_an_import():
    dump = """Fatal Python error: Aborted

Current thread 0x00007f4623dac740 [python] (most recent call first):
  File "<frozen importlib._bootstrap>", line 1371 in _find_and_load
  File "/case/load.py", line 1 in <module>

Current thread's C stack trace (most recent call first):
  Binary file "/opt/env/bin/python", at _Py_DumpStack+0x4a [0x55e13e419397]
"""
    assert verdict(Outcome(dump, ending="killed by SIGABRT", stop=Stop.SIGNAL)) == "other"


def test_only_the_named_step_can_show_the_bug():
    assert verdict(Outcome("the bug", 1), "the bug", fails_in="export.py") == "other"


def test_colour_and_line_ends_do_not_hide_a_match():
    assert verdict(Outcome("x\r\nthe \x1b[31mbug\x1b[0m\r\n", 1), "^the bug$") == "bug"


def test_a_time_out_is_a_fact_only_if_the_signature_covers_it():
    hang = Outcome("the bug\n", ending="timed out after 5 s", stop=Stop.TIMEOUT)
    facts = [
        is_cacheable(Trial("", (), each, None, Limits()), hang)
        for each in (None, "the bug", "timed out", r"bug\ntimed")
    ]
    assert facts == [False, False, True, True]


@pytest.mark.parametrize(
    ("here", "there"),
    [
        (
            "RuntimeError: /home/a/src/op.cc:83 bad <Node at 0x7f3a12bc40> in line 7",
            "RuntimeError: /build/lib/op.cc:112 bad <Node at 0x55d0aa0010> in line 9",
        ),
        (
            "cv2.error: OpenCV(4.1.2) /io/a.cpp:3: error: (-215:Assertion) n in function 'f'",
            r"cv2.error: OpenCV(4.2.0) C:\b\a.cpp:1: error: (-215:Assertion) n in function 'f'",
        ),
        (
            "Fail: /a/b.cc:83 virtual V* f(int) ok() was false. Mismatch. {4,3} != {6,3}. A",
            "Fail: /c/b.cc:90 virtual V *f(int) ok() was false. Mismatch. {4,3} != {6,3}. B",
        ),
        ("OSError: no '/tmp/tmpab12cd34/model.onnx'", "OSError: no '/var/x/model.onnx'"),
        ("AssertionError: off by 0.4312345", "AssertionError: off by 0.4312399"),
        ("ValueError: no label np.str_('far') here", "ValueError: no label 'far' here"),
        ("AttributeError: no 'sun'. Did you mean: 'sum'?", "AttributeError: no 'sun'"),
        ("KeyError: (np.int64(3), np.float32(0.5))", "KeyError: (3, 0.5)"),
    ],
)
def test_a_proposed_signature_holds_on_another_machine(here, there):
    signature = propose_signature(here)
    assert re.search(signature, here) and re.search(signature, there)
    assert not re.search(signature, here.partition(":")[0] + ": something else")


@pytest.mark.parametrize(
    "source",
    [
        "raise ValueError('a (b) [c] + \\\\d $')",
        "raise AssertionError('\\nArrays are not equal\\n\\nMismatched: 3')",
        "import sys; sys.exit('wrong values')",
        "import os; os.abort()",
        "assert False",
    ],
)
def test_a_proposed_signature_matches_its_own_failure(failure, source):
    outcome = failure(source)
    assert re.search(describe(outcome).signature, searchable(outcome.text))


@pytest.mark.parametrize(
    "hint",
    [
        ". Did you mean '.checks' instead of '.check'?",
        ". Did you mean: 'checks'? Or did you forget to import 'check'?",
        ". Did you mean to use 'checks'?",
        ". Maybe you meant '==' or ':=' instead of '='?",
        ". Perhaps you forgot a comma?",
        " (did you mean checks?)",
        ", did you mean `checks`",
    ],
)
def test_a_hint_is_no_part_of_a_signature(hint):
    error = "AttributeError: module 'widget' has no attribute 'check'"
    assert propose_signature(error + hint) == error


@pytest.mark.parametrize("gap", [" ", ",", " - "])
@pytest.mark.parametrize("count", [*range(28, 36), 400])
def test_a_long_signature_is_made_of_whole_words(gap, count):
    line = "ValueError: " + gap.join(f"column{'s' * (n % 5)}" for n in range(count))
    signature = propose_signature(line)
    assert 150 < len(signature) <= 200
    assert re.search(rf"\b{signature}\b", line)
    assert set(re.findall(r"\w+", signature)) <= set(re.findall(r"\w+", line))


def test_one_long_word_is_kept_whole():
    line = "KeyError: " + "x" * 300
    assert propose_signature(line) == line
