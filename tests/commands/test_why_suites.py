"""`why -- pytest` with real pytest, from the real index. The simulated worlds vary these."""

import functools

import pytest
from support.asking import BAD, GOOD, requirements_of, steps, weekly

pytestmark = pytest.mark.slow

OLD, NEW = "\n\n\ndef old(): pass", "\n\n\ndef new(): pass"


@pytest.fixture
def ask(lab, index, bwrap):
    lab.env["UV_INDEX"] = index.url
    lab.env |= {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    lab.write("requirements.txt", "a\npytest==8.0.2\n")

    def ask(command, *options):
        options += ("--python", "3.12", "--engine", bwrap, "--json")
        return lab(command, *options, "--", "pytest")

    return ask


@pytest.fixture
def why(ask):
    return functools.partial(ask, "why", "--bad", "2024-03-19")  # 1.2 is the newest by then


@pytest.mark.parametrize("importing", ["test_it.py", "conftest.py"])
def test_releases_whose_tests_start_and_then_fail_are_not_called_untested(
    lab, index, why, importing
):
    broken = "raise ImportError('gone')"
    weekly(index, "a", [GOOD, GOOD, broken, BAD, BAD, GOOD])
    lab.write("conftest.py", "import a\n" * (importing == "conftest.py"))
    lab.write("test_it.py", "import a\ndef test_check(): a.check()\n")
    found = why().json
    assert steps(found["fixes"]) == [("a", "1.4", "1.5")]
    assert "could not be installed" not in found["markdown"]
    assert "1.4 fails in another way" in found["markdown"]


def test_an_upgrade_that_breaks_other_tests_is_no_remedy(lab, index, why):
    weekly(index, "a", [GOOD + OLD, GOOD + OLD, BAD + OLD])
    index.add("a", "2.0", "2024-04-01", GOOD)
    others = "@pytest.mark.parametrize('n', range(20))\ndef test_old(n): a.old()\n"
    lab.write("test_it.py", f"import a, pytest\ndef test_check(): a.check()\n{others}")
    done = why()
    assert requirements_of(done.json) == [["a<1.2"]]
    assert "a>=2.0 is no remedy: it breaks 20 other tests" in done.notes
    assert done.json["details"]["fixed"]["explained"]["definitions"] == ["check"]


@pytest.mark.parametrize(
    ("declared", "objection"),
    [("a>=1.2", "the project requires a>=1.2"), ("a", "it breaks 1 other test")],
)
def test_a_pin_that_the_project_cannot_take_is_not_offered(lab, index, why, declared, objection):
    weekly(index, "a", [GOOD, GOOD, BAD + NEW])
    lab.write("requirements.txt", f"{declared}\npytest==8.0.2\n")
    lab.write("test_it.py", "import a\ndef test_check(): a.check()\ndef test_new(): a.new()\n")
    done = why()
    assert (steps(done.json["breaks"]), done.json["pins"]) == ([("a", "1.1", "1.2")], [])
    assert f"a<1.2 is no remedy: {objection}" in done.notes


def test_each_break_has_its_own_error_and_tests(lab, index, ask, why):
    weekly(index, "a", [GOOD, GOOD, BAD])
    weekly(index, "b", [GOOD, *["def check(): raise KeyError('of b')"] * 2])
    lab.write("requirements.txt", "a\nb\npytest==8.0.2\n")
    tests = "def test_0(): assert 0, 'always'\ndef test_a(): a.check()\ndef test_b(): b.check()\n"
    lab.write("test_it.py", f"import a, b\n{tests}")
    for found in (why().json, ask("blame", "--good", "2024-03-05", "--bad", "2024-03-19").json):
        assert steps(found["breaks"]) == [("a", "1.1", "1.2"), ("b", "1.0", "1.1")]
        assert [one["tests"] for one in found["breaks"]] == [
            ["test_it.py::test_a"],
            ["test_it.py::test_b"],
        ]
        assert "the bug" in found["reason"] and "of b" in found["breaks"][1]["error"]
        assert found["pins"] == ["a<1.2", "b<1.1"]
        assert "test_it.py::test_0" in "\n".join(found["notes"])


def test_a_conftest_that_has_failed_for_nine_months(lab, index, ask):
    weekly(index, "a", [GOOD, GOOD, *[""] * 39])
    lab.write("conftest.py", "from a import check")
    lab.write("test_it.py", "def test_it(): pass")
    found = ask("why", "--bad", "2024-12-31").json
    assert (steps(found["breaks"]), found["pins"]) == ([("a", "1.1", "1.2")], ["a<1.2"])
