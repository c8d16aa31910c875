import pytest
from support.labs import script

SKIPPED = """
import unittest
class Check(unittest.TestCase):
    @unittest.skip("later")
    def test_a(self): pass
    {}
unittest.main()
"""
XFAIL = "import pytest\n@pytest.mark.xfail(reason='known')\ndef test_a(): assert 0\n"


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        (SKIPPED.format(""), "other", "1 skipped"),
        (SKIPPED.format("def test_b(self): pass"), "pass", "1 skipped"),
        (XFAIL + "def test_b(): pass", "pass", "1 expected to fail (xfail): repro.py::test_a"),
        ("print('1 passed in 0.1s')\n" + XFAIL, "other", "1 expected to fail"),
    ],
)
def test_tests_that_checked_nothing_are_no_pass(lab, quick, body, verdict, words):
    lab.write("repro.py", script(body))
    done = quick("run", "repro.py")
    assert done.json["verdict"] == verdict
    assert words in done.notes
