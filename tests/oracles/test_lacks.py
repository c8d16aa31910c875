"""What is missing, where there is only an error's text to go by."""

from types import SimpleNamespace

import pytest
from support.labs import REPOSITORY

from fixedin.errors import LabError
from fixedin.model import Limits, Step, Trial
from fixedin.oracles.judging import judge
from fixedin.oracles.lacks import missing_in_test, what_is_missing
from fixedin.outcomes import FailureKind, Outcome, Result, Verdict
from fixedin.probing import missing
from fixedin.suites import FailedTest, SuiteRun

STEP = Step("load.py", (), (), None, False, False, (), (), None)
NO_GIT = "FileNotFoundError: [Errno 2] No such file or directory: 'git'"
EXTRA = 'ImportError: Not installed.\n\nconda or pip install as follows:\n  pip install -U "a[b]"'


def traceback(error, file="/case/load.py"):
    frames = [f'  File "{name}", line 1, in f\n    g()\n' for name in ("/case/load.py", file)]
    return f"Traceback (most recent call last):\n{''.join(frames)}{error}\n"


@pytest.mark.parametrize(
    ("output", "start"),
    [
        (traceback(NO_GIT, "/opt/python/lib/python3.12/subprocess.py"), "The program git."),
        (traceback("KeyError: 'KEY'", "<frozen os>"), "The environment variable KEY."),
        (traceback("KeyError: 'KEY'", "/opt/python/lib/python3.6/os.py"), "The environment var"),
        (traceback("OSError: the KEY environment variable is not set"), "The environment var"),
        (traceback("RuntimeError: ffmpeg was not found"), "The program ffmpeg."),
        (traceback("EOFError: EOF when reading a line"), "Standard input."),
        (traceback(EXTRA), "The extra a[b]."),
    ],
)
def test_a_plain_traceback_is_enough(output, start):
    judged = judge(Trial("", (), None, None, Limits()), STEP, Outcome(output, 1))
    assert (judged.verdict, judged.excuse) == (Verdict.OTHER, FailureKind.UNMET_NEED)
    (sentence,) = map(str, what_is_missing(Result(judged.verdict, judged.reason, log=output), ""))
    assert sentence.startswith(start)


@pytest.mark.parametrize(
    "output",
    [
        traceback("KeyError: 'KEY'"),
        traceback("EOFError: Ran out of input"),
        traceback("ImportError: libgfortran-040039e1.so.5: cannot open shared object file"),
        traceback("ImportError: cannot import name 'x' from 'pandas'")
        + "\nThe above exception was the direct cause of the following exception:\n\n"
        + traceback(EXTRA),
        f"___ test_a ___\n{traceback('ValueError: 1')}___ test_b ___\n{traceback(EXTRA)}",
    ],
)
def test_other_tracebacks_lack_nothing(output):
    assert what_is_missing(Result(Verdict.BUG, log=output), "") == []


@pytest.mark.parametrize(
    ("error", "start"),
    [
        (NO_GIT, "The program git."),
        ("socket.gaierror: [Errno -3] Temporary failure in name resolution", "The network."),
        (EXTRA, "The extra a[b]."),
        (NO_GIT.replace("git", "table.csv"), None),
        ("KeyError: 'KEY'", None),
        ("AssertionError: assert 'pip install a[b]' in 'other words'", None),
    ],
)
def test_one_failed_test(error, start):
    sentences = missing_in_test(FailedTest("test_it.py::test_a", error))
    assert [sentence[: len(start or "")] for sentence in sentences] == ([start] if start else [])


def test_no_failure_in_the_committed_results_is_put_down_to_the_container():
    logs = list((REPOSITORY / "results/logs").rglob("*.log"))
    assert logs
    for log in logs:
        assert what_is_missing(Result(Verdict.BUG, log=log.read_text()), "") == [], log


def test_any_failed_test_may_ask_for_a_package():
    failed = FailedTest("a", "ValueError: 1"), FailedTest("b", "ImportError: No.\npip install c")
    assert missing.lacks(Result(Verdict.OTHER, tests=SuiteRun(failed=failed))) == "c"


def test_a_failure_of_the_lab_is_not_taken_for_an_addition_that_cannot_be_installed(monkeypatch):
    trial = Trial("", (), None, None, Limits())
    monkeypatch.setattr(missing, "with_requirements", lambda *_: trial)
    monkeypatch.setattr(missing, "_with_its_range", lambda _, wanted: wanted)
    runs = SimpleNamespace(run_all=lambda *_: [Result(Verdict.ERROR, "The index is down.")])
    context = SimpleNamespace(runs=runs, catalog=None)
    with pytest.raises(LabError, match="The index is down"):
        missing.add_what_it_lacks(context, trial, Result(Verdict.OTHER, log=traceback(EXTRA)))
