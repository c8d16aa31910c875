"""`why` follows the user's own failure: past other failures, changed messages and other breaks."""

from datetime import date

import pytest
from support.asking import BAD, GOOD, requirements_of, steps, weekly
from support.labs import script

RIGHT = "def f():\n    return 1\n\n\ndef g():\n    return 1\n"


def returning(f, g):
    return f"def f():\n    return {f}\n\n\ndef g():\n    return {g}\n"


@pytest.mark.slow
def test_a_failure_starts_after_the_releases_that_fail_on_an_earlier_line(lab, index, why):
    weekly(index, "a", [RIGHT, *[returning(0, 1)] * 2, *[returning(1, 0)] * 2])
    lab.write("repro.py", "import a\nassert a.f() == 1\nassert a.g() == 1\n")
    found = why("repro.py", "--with", "a==1.4").json
    assert steps(found["breaks"]) == [("a", "1.2", "1.3")]
    assert found["details"]["broke"]["explained"]["definitions"] == ["g"]
    assert found["pins"] == ["a<1.1"]


@pytest.mark.slow
@pytest.mark.parametrize("body", ["b.check()\na.check()", "b.check(); a.check()"])
def test_a_break_behind_another_is_found_too(lab, index, why, body):
    index.add("a", "0.9", "2021-01-01", GOOD)
    weekly(index, "a", [GOOD, GOOD, *["def check(): raise KeyError('of a')"] * 4])
    weekly(index, "b", [*[GOOD] * 4, BAD, BAD])
    lab.write("repro.py", f"import a, b\n{body}\n")
    found = why("repro.py").json
    assert steps(found["breaks"]) == [("b", "1.3", "1.4"), ("a", "1.1", "1.2")]
    assert [one["error"] for one in found["breaks"]] == ["ValueError: the bug", "KeyError: 'of a'"]
    assert found["pins"] == ["b<1.4", "a<1.2"]
    assert found["broke"]["package"] == "b"


@pytest.mark.slow
def test_one_break_is_fixed_and_the_other_is_pinned(lab, index, why):
    weekly(index, "a", [GOOD, BAD, BAD, BAD])
    weekly(index, "b", [GOOD, GOOD, "def check(): raise KeyError('of b')", GOOD])
    lab.write("repro.py", "import a, b\na.check()\nb.check()\n")
    found = why("repro.py", "--as-of", "2024-03-19").json
    assert (steps(found["fixes"]), found["fixed"]) == ([("b", "1.2", "1.3")], None)
    assert found["outcome"] == "not-fixed"
    assert list(map(sorted, requirements_of(found))) == [["a<1.1", "b>=1.3"], ["a<1.1", "b<1.2"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "later", ["raise ValueError('in new words')", "raise TypeError('of a new type')"]
)
def test_it_goes_on_past_a_changed_message(lab, index, why, later):
    weekly(index, "a", [GOOD, GOOD, *[BAD] * 26, *[f"def check(): {later}"] * 2])
    lab.write("repro.py", "import a\na.check()\n")
    found = why("repro.py").json
    assert (steps(found["breaks"]), found["pins"]) == ([("a", "1.1", "1.2")], ["a<1.2"])


@pytest.mark.slow
def test_it_goes_on_past_the_hint_of_a_new_python(lab, index, quick):
    lab.use(index)
    weekly(index, "a", [GOOD, GOOD, *["def checks(): pass"] * 20])
    lab.write("repro.py", "import a\na.check()\n")
    found = quick("why", "repro.py", env={"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}).json
    assert "Did you mean" in found["reason"]
    assert steps(found["breaks"]) == [("a", "1.1", "1.2")]


@pytest.mark.slow
def test_a_file_is_loaded_with_the_release_that_saved_it(lab, index, why):
    loads = [f"def load(text): assert text == '{kind}', 'format {kind}'" for kind in "xyz"]
    weekly(index, "a", [*[loads[0]] * 9, loads[1], *[loads[2]] * 14])
    lab.write("saved/case.toml", 'steps = ["save.py", "load.py"]')
    lab.write("saved/save.py", script("open('model', 'w').write('y')", "a==1.9"))
    lab.write("saved/load.py", script("import a\na.load(open('model').read())", "a"))
    assert steps(why("saved").json["breaks"]) == [("a", "1.9", "1.10")]


@pytest.mark.slow
def test_where_no_release_passes_it_says_where_this_failure_starts_and_ends(lab, index, why):
    clean = "def check(): raise TypeError('not supported')"
    weekly(index, "a", ["", BAD, BAD, BAD, clean, clean])
    lab.write("repro.py", "import a\na.check()\n")
    done = why("repro.py", "--with", "a==1.2")
    found = done.json
    assert steps([found["starts"], found["ends"]]) == [("a", "1.0", "1.1"), ("a", "1.3", "1.4")]
    assert found["ends"]["error"] == "TypeError: not supported"
    assert (found["outcome"], found["breaks"], found["fixed"]) == ("no-fix-found", [], None)
    assert not found["remedies"] and "this failure ends in a 1.4" in done.err


@pytest.mark.slow
def test_a_package_is_moved_alone_where_the_script_needs_another_as_it_is(lab, index, why):
    weekly(index, "a", [GOOD, BAD, BAD])
    weekly(index, "b", ["new = 1"], first=date(2024, 6, 3))
    lab.write("repro.py", "from b import new\nimport a\na.check()\n")
    assert why("repro.py").json["pins"] == ["a<1.1"]


@pytest.mark.slow
def test_an_error_that_differs_in_every_run_is_followed(lab, index, why):
    varying = "import os\ndef check(): raise KeyError(os.urandom(8).hex())"
    weekly(index, "a", [GOOD, varying, varying])
    lab.write("repro.py", "import a\na.check()\n")
    found = why("repro.py").json
    assert steps(found["breaks"]) == [("a", "1.0", "1.1")]
    assert found["details"]["broke"]["evidence"] == []


@pytest.mark.slow
def test_printed_versions_are_no_change_and_a_changed_output_has_no_remedy(lab, index, why):
    weekly(index, "a", [f"value = {value}" for value in (1.1, 1.1, 2.5, 2.5)])
    versions = "print(sys.version, sys.version_info[:2], a.VERSION)"
    lab.write("repro.py", f"import sys, a\n{versions}\nprint('value', a.value)\n")
    found = why("repro.py").json
    assert steps(found["breaks"]) == [("a", "1.1", "1.2")]
    assert "'value 1.1' -> 'value 2.5'" in found["details"]["broke"]["evidence"][0]
    assert (found["fixed"], found["remedies"], found["pins"]) == (None, [], [])


@pytest.mark.slow
def test_a_package_that_only_older_releases_need_is_not_pinned(lab, index, why):
    needs_an_old_b = f"from b import old\n{GOOD}"
    weekly(index, "a", [*[needs_an_old_b] * 5, GOOD, *[BAD] * 6], requires=["b"])
    weekly(index, "b", [*["old = 1"] * 9, *[""] * 3])
    lab.write("repro.py", "import a\na.check()\n")
    found = why("repro.py").json
    assert steps(found["breaks"]) == [("a", "1.5", "1.6")]
    assert found["pins"] == ["a<1.6"]
    assert "Both sides have" not in found["markdown"]


@pytest.mark.slow
@pytest.mark.parametrize("body", ["import a\na.check()", "__import__('a').check()"])
def test_what_only_an_old_release_needs_is_pinned_and_is_no_break(lab, index, why, body):
    needs_an_old_b = f"from b import old\n{GOOD}"
    weekly(index, "a", [*[needs_an_old_b] * 3, *[BAD] * 4], requires=["b"])
    index.add("a", "2.0", "2024-06-03", BAD, ["b>=1.5"])
    weekly(index, "b", [*["old = 1"] * 5, *[""] * 2])
    lab.write("repro.py", f"{body}\n")
    found = why("repro.py", "--with", "a").json
    assert steps(found["breaks"]) == [("a", "1.2", "1.3")]
    assert sorted(found["pins"]) in (["a<1.3", "b<1.5"], ["a<1.3", "b==1.2"])
