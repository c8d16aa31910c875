import pytest
from support.labs import script

GOOD = """certifi==2023.11.17 charset-normalizer==3.3.2 contourpy==1.2.0 cycler==0.11.0 idna==3.6
numpy==1.26.4 opencv-python-headless==4.9.0.80 packaging==23.2 pillow==10.2.0 pyparsing==3.1.1
python-dateutil==2.8.2 requests==2.31.0 six==1.15.0 urllib3==2.1.0"""
BAD = """certifi==2024.7.4 charset-normalizer==3.4.0 contourpy==1.2.1 cycler==0.12.1 idna==3.7
numpy==2.0.2 opencv-python-headless==4.9.0.80 packaging==24.1 pillow==10.4.0 pyparsing==3.1.2
python-dateutil==2.9.0.post0 requests==2.32.3 six==1.16.0 urllib3==2.2.2"""


def blame(lab, quick, good, bad, *options, status=0):
    lab.write("good.txt", good.replace(" ", "\n"))
    lab.write("bad.txt", bad.replace(" ", "\r\n").encode("utf-16"))
    return quick(
        "blame", "repro.py", "--good", "good.txt", "--bad", "bad.txt", *options, status=status
    )


@pytest.mark.slow
def test_numpy_2_is_the_one_cause_between_real_environments(lab, quick):
    body = "import cv2, numpy; assert cv2.flip(numpy.uint8([[1, 2]]), 1).tolist() == [[2, 1]]"
    named = ["cycler", "numpy", "opencv-python-headless", "packaging", "pyparsing", "requests"]
    lab.write("repro.py", script(body, *named, "python-dateutil", python=None))
    found = blame(lab, quick, GOOD, BAD).json
    releases = {"last_good": "1.26.4", "first_bad": "2.0.0"}
    assert found["cause"] == [{"package": "numpy", "good": "1.26.4", "bad": "2.0.2", **releases}]
    assert found["pins"] == ["numpy<2.0.0"]
    assert len(found["differences"]) >= 10


def two_of_each(lab, index, packages):
    lab.use(index)
    for name in packages:
        index.add(name, "1", "2024-03-01")
        index.add(name, "2", "2024-03-02")
    return (" ".join(f"{name}=={version}" for name in packages) for version in "12")


@pytest.mark.slow
def test_a_pair_where_only_the_pair_fails(lab, index, quick):
    good, bad = two_of_each(lab, index, "abcde")
    body = "import b, c, e\nassert (b.VERSION, c.VERSION) != ('1', '2'), 'unrelated'\n"
    lab.write("repro.py", script(body + "assert b.VERSION + e.VERSION != '22', 'pair'", *"abcde"))
    done = blame(lab, quick, good, bad.replace("a==2", "a==2+cu117") + " private==1")
    assert [each["package"] for each in done.json["cause"]] == ["b", "e"]
    assert "substituted a 2 for 2+cu117" in done.err
    assert "private is not on the index" in done.err


@pytest.mark.slow
def test_a_package_whose_mere_presence_breaks_it(lab, index, quick):
    good, bad = two_of_each(lab, index, "ab")
    index.add("plugin", "1", "2024-03-01")
    body = "import importlib.util; assert not importlib.util.find_spec('plugin'), 'clash'"
    lab.write("repro.py", script(body, "a"))
    found = blame(lab, quick, good, bad + " plugin==1").json
    releases = {"last_good": None, "first_bad": None}
    assert found["cause"] == [{"package": "plugin", "good": None, "bad": "1", **releases}]
    assert found["pins"] == []


def test_nothing_is_blamed_unless_good_passes_and_bad_fails(lab, index, quick):
    good, bad = two_of_each(lab, index, "a")
    lab.write("repro.py", script("import a; assert a.VERSION == '1'", "a"))
    assert "Swap --good and --bad" in blame(lab, quick, bad, good, status=1).err
    assert "bad.txt: pass" in blame(lab, quick, good, good, status=1).err
    assert "a 7 is not on the index" in blame(lab, quick, good, "a==7", status=1).err


@pytest.mark.slow
def test_a_mix_that_the_metadata_forbids_is_not_blamed(lab, index, quick):
    good, bad = two_of_each(lab, index, ["core", "third"])
    index.add("app", "1", "2024-03-01", requires=["core"])
    index.add("app", "2", "2024-03-02", "import core; assert core.VERSION == '2'", ["core>=2"])
    body = "import app, third; assert third.VERSION == '1'"
    lab.write("repro.py", script(body, "app", "third"))
    done = blame(lab, quick, good + " app==1", bad + " app==2", "--signature", "AssertionError")
    assert [change["package"] for change in done.json["cause"]] == ["third"]
    assert "passes once that change is undone" in done.err
    lab.write("repro.py", script("import app; assert app.VERSION == '1'", "app", "third"))
    done = blame(lab, quick, good + " app==1", bad + " app==2")
    assert [change["package"] for change in done.json["cause"]] == ["app"]
    assert "core moves too, and is not the cause" in done.notes


def test_two_changes_that_each_break_it_are_both_named(lab, index, quick):
    good, bad = two_of_each(lab, index, "abc")
    lab.write("repro.py", script("import a, c; assert '2' not in a.VERSION + c.VERSION", *"abc"))
    assert blame(lab, quick, good, bad).json["cause_sets"] == [["a"], ["c"]]


@pytest.mark.slow
@pytest.mark.parametrize("marker", ["python_version", "python_full_version"])
@pytest.mark.parametrize(("python", "version"), [("3.9", "2"), ("3.12", "3")])
def test_markers_are_judged_as_the_python_that_runs(lab, index, quick, marker, python, version):
    two_of_each(lab, index, "a")
    index.add("a", "3", "2024-03-03")
    lab.write("repro.py", script("import a; assert a.VERSION == '1'", "a", python=None))
    bad = f"a==2;{marker}<'3.10' a==3;{marker}>='3.10'"
    done = blame(lab, quick, "a==1", bad, "--python", python)
    releases = {"last_good": "1", "first_bad": "2"}
    assert done.json["cause"] == [{"package": "a", "good": "1", "bad": version, **releases}]
    assert "dropped" not in done.err
