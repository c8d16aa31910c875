import pytest
from support.labs import script


def test_run_makes_a_cells_missing_locks_but_not_a_variations(lab, index, quick):
    lab.widget_matrix(index)
    quick("run", "demo", "--with", "widget==1.2")
    assert lab.files("images/locks") == {}
    quick("run", "demo", "--image", "widget-1.1")
    assert len(lab.files("images/locks")) == 3


@pytest.mark.slow
def test_repeat_finds_a_flaky_script_and_remembers(lab, quick):
    lab.write("coin.py", script("import os; assert os.urandom(1)[0] % 2, 'tails'"))
    result = quick("run", "coin.py", "--repeat", "30").json
    assert result["verdict"] == "flaky"
    assert sum(result["counts"].values()) == 30
    assert quick("run", "coin.py").json["counts"] == result["counts"]
    again = quick("run", "coin.py", "--rerun")
    assert (again.json["verdict"], again.json["cached"]) == ("flaky", False)
    assert "were flaky" in again.notes
    assert sum(quick("run", "coin.py").json["counts"].values()) == 31


@pytest.mark.slow
def test_pytest_steps(lab, quick):
    bodies = {
        "def test_right(): assert 1": "pass",
        "def test_wrong(): raise ValueError('the_bug')": "bug",
        "def test_the_bug(): 1 / 0  # the_bug": "other",
        "import pytest\ndef test_skipped(): pytest.skip()": "other",
    }
    for body, verdict in bodies.items():
        lab.write("test_step.py", script(body, "pytest==8.3.3"))
        result = quick(
            "run", "test_step.py", "--signature", "ValueError: the_bug|test_the_bug _"
        ).json
        assert result["verdict"] == verdict, result["log"]


@pytest.mark.slow
def test_one_of_several_failing_tests_can_be_the_bug(lab, quick):
    lab.write("test_a.py", script("def test_a(): assert 0, 'the bug'\ndef test_b(): 1 / 0"))
    done = quick("run", "test_a.py", "--signature", "the bug")
    assert (done.json["reason"], done.notes) == ("AssertionError: the bug", "")


def test_a_bare_script_brings_what_it_names_and_says_what_it_assumed(lab, index, quick):
    lab.use(index)
    index.add("widget", "1.0", "2024-03-01")
    lab.write("helper.py", "import widget")
    lab.write("data/input.txt", "42")
    lab.write("private.txt", "not for the step")
    lab.write("mine.jpg", "42")
    body = "import os, helper\nassert open('data/input.txt').read() == open('p.jpg').read()"
    lab.write("repro.py", body + "\nprint(sorted(os.listdir('/case')))")
    done = quick("run", "repro.py", "--python", "3.12", "--file", "p.jpg=mine.jpg")
    assert "assuming widget" in done.err
    assert done.json["verdict"] == "pass"
    assert "['data', 'helper.py', 'p.jpg', 'repro.py']" in done.json["log"]
