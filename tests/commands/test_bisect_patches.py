"""Python's patch releases. Only one test installs any."""

import pytest
from packaging.version import Version
from support.fakes import FakeWidget
from support.labs import script

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.locked import Lock
from fixedin.outcomes import Result, Verdict
from fixedin.results.knowledge import Knowledge
from fixedin.storage.pythons import _by_minor

BUILT = {f"3.{minor}.{patch}": "2024-01-01" for minor in (10, 11, 12, 13) for patch in range(9)}
del BUILT["3.11.5"]


class FakePythons(FakeWidget):
    def locks(self, trial):
        return [Lock(self.pythons(trial.steps[0].spec.python)[-1].version, "linux", None, ())]

    def pythons(self, specifier=None):
        return _by_minor(BUILT, specifier or "")

    def python_patches(self):
        return BUILT

    def _run(self, trial, repeat):
        if not self.pythons(trial.steps[0].spec.python):
            return Result(Verdict.UNAVAILABLE, "no such Python")
        python = self.locks(trial)[0].python
        verdict = Verdict.BUG if self._verdict_of(Version(python)) else Verdict.PASS
        return Result(verdict, versions={"python": python}, counts={verdict.value: repeat})


@pytest.fixture
def search(tmp_path):
    (tmp_path / "repro.py").write_text(script("", python=None))

    def run(has_bug, **options):
        context, request = FakePythons([], has_bug).request(tmp_path, tmp_path / "repro.py")
        return bisect(context, request, BisectOptions("python", **options))

    return run


def edges(found):
    return [(boundary.before, boundary.after, *boundary.untested) for boundary in found.boundaries]


@pytest.mark.parametrize(
    ("first", "last", "expected", "pin"),
    [
        ("3.12.4", "4", [("3.12.3", "3.12.4")], "<3.12.4"),
        ("3.12.0", "4", [("3.11", "3.12")], "<3.12"),
        ("3.11.6", "4", [("3.11.4", "3.11.6", "3.11.5")], "<=3.11.4"),
        ("3", "3.12.1", [("3.12.1", "3.12.2")], ">=3.12.2"),
        ("3.11.0", "3.13.2", [("3.10", "3.11"), ("3.13.2", "3.13.3")], ">=3.13.3"),
    ],
)
def test_it_goes_down_to_the_patch(search, first, last, expected, pin):
    found = search(lambda python: Version(first) <= python <= Version(last))
    assert (edges(found), found.pin) == (expected, pin)


@pytest.mark.parametrize("hint", [{"bad": "3.12.4"}, {"range": "==3.12.*"}, {"range": ">=3.12.2"}])
def test_a_window_inside_a_minor_needs_a_hint_and_the_answer_says_so(search, hint):
    def has_bug(python):
        return python == Version("3.12.4")

    assert "Each minor ran at its last patch" in search(has_bug).remarks[-1]
    assert edges(search(has_bug, **hint)) == [("3.12.3", "3.12.4"), ("3.12.4", "3.12.5")]


def test_a_stored_minor_gives_way_to_its_patches(search):
    coarse = search(lambda python: python >= Version("3.12"))
    fine = search(lambda python: python >= Version("3.12.4"))
    joined = Knowledge.joined([Knowledge.of(coarse), Knowledge.of(fine)])
    assert (edges(joined), joined.pin) == ([("3.12.3", "3.12.4")], "<3.12.4")


@pytest.mark.slow
def test_blame_names_the_patch_in_which_two_files_differ(lab, index, quick):
    lab.use(index)
    index.history("widget", "pp")
    lab.write("repro.py", "import sys, widget\nassert sys.version_info < (3, 12, 4), 'too new'")
    lab.write("good.txt", "Python 3.12.3\nwidget==1.0")
    lab.write("bad.txt", "python=3.12.4=h194c7f8_0_cpython\nwidget=1.1=pypi_0")
    found = quick("blame", "repro.py", "--good", "good.txt", "--bad", "bad.txt").json
    versions = {"good": "3.12.3", "bad": "3.12.4", "last_good": "3.12.3", "first_bad": "3.12.4"}
    assert (found["cause"], found["pins"]) == ([{"package": "python", **versions}], [])
