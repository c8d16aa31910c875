"""--as-of, and blame between dates."""

import pytest
from support.labs import script

import fixedin

BROKEN = "raise ValueError('the bug')"
DATES = ("--good", "2024-03-10", "--bad", "2024-09-01")


@pytest.fixture
def aged(lab, index):
    """app 1.0 is fine until its dependency breaks it: in another way at 2.0, then with the bug."""
    lab.use(index)
    index.add("app", "1.0", "2024-03-01", "import base, other", ["base", "other"])
    bodies = {"1.0": "", "1.1": "", "2.0": "raise KeyError('else')", "2.1": BROKEN, "2.2": BROKEN}
    for month, (version, body) in enumerate(bodies.items(), 2):
        index.add("base", version, f"2024-{month:02}-05", body)
        index.add("other", version, f"2024-{month:02}-05")
    lab.write("repro.py", script("import app", "app==1.0", python=None))


@pytest.mark.slow
def test_as_of_moves_what_is_not_pinned(lab, quick, aged):
    def base(*more):
        return quick("run", "repro.py", *more).json["versions"]["base"]

    assert base() == "1.0"
    assert [base("--as-of", day) for day in ("2024-04-04", "2024-04-05")] == ["1.1", "2.0"]
    assert base("--as-of", "2024-02-06") == "1.0", "the pin is held, though it is later"
    assert base("--as-of", "today", "--python", "3.12") == "2.2"


def test_a_bisect_says_which_date_held(quick, aged):
    done = quick("bisect", "repro.py", "app", "--as-of", "2024-03-10", status=1)
    assert done.json["as_of"] == "2024-03-10"
    assert "not reproduced with the dependencies of 2024-03-10" in done.err


def test_a_date_before_the_package_existed(lab, quick, aged):
    lab.write("repro.py", script("import app", "app"))
    result = quick("run", "repro.py", "--as-of", "2020-01-01").json
    assert result["verdict"] == "unavailable"
    assert result["reason"] == "app did not exist on 2020-01-01: it came out on 2024-03-01"
    done = quick("blame", "repro.py", "--good", "2020-01-01", "--bad", "today", status=1)
    assert done.json["cause"] == [] and "app did not exist on 2020-01-01" in done.err


@pytest.mark.slow
def test_blame_between_dates_goes_on_to_the_release_and_runs_its_pin(lab, quick, aged):
    done = quick("blame", "repro.py", *DATES)
    assert done.json["cause"] == [
        {"package": "base", "good": "1.1", "bad": "2.2", "last_good": "1.1", "first_bad": "2.0"}
    ]
    assert done.json["pins"] == ["base<2.0"]
    assert "2.0 fails in another way (while importing: KeyError: 'else')" in done.notes
    assert "Pin: base<2.0. It passed with" in done.err


@pytest.mark.slow
def test_both_dates_get_one_python_and_with_holds_on_both(lab, index, quick, aged):
    index.add("app", "2.0", "2024-08-01")  # it would hide the bug
    lab.write("repro.py", "import app")
    done = quick(
        "blame", "repro.py", "--good", "2024-03-10", "--bad", "today", "--with", "app==1.0"
    )
    assert [change["package"] for change in done.json["differences"]] == ["base", "other"]


@pytest.mark.slow
def test_a_file_against_a_date_and_against_a_file(lab, quick, aged):
    lab.write("good.txt", "python==3.12\napp==1.0\nbase==1.0\nother==1.0")
    lab.write("bad.txt", "app==1.0\nbase==2.1\nother==2.1")
    for bad in ("2024-09-01", "bad.txt"):
        found = quick("blame", "repro.py", "--good", "good.txt", "--bad", bad).json
        assert (found["cause"][0]["first_bad"], found["pins"]) == ("2.0", ["base<2.0"])


@pytest.mark.slow
def test_a_pin_comes_with_what_the_bad_file_must_change_too(lab, index, quick, aged):
    index.add("app", "1.1", "2024-05-06", "import base", ["base>=2.1"])
    lab.write("repro.py", script("import app", "app"))
    lab.write("good.txt", "app==1.0\nbase==1.0")
    lab.write("bad.txt", "app==1.1\nbase==2.1")
    found = quick("blame", "repro.py", "--good", "good.txt", "--bad", "bad.txt").json
    assert found["pins"] == ["base<2.0", "app==1.0"]


def test_a_downgrade_gets_a_lower_bound(lab, index, quick):
    lab.use(index)
    index.history("widget", "bbpp")
    lab.write("repro.py", script("import widget; widget.check()", "widget"))
    found = quick("blame", "repro.py", "--good", "2024-03-20", "--bad", "2024-03-01").json
    assert (found["cause"][0]["first_bad"], found["pins"]) == ("1.1", ["widget>=1.2"])


@pytest.mark.slow
def test_a_matrix_as_of_a_date_checks_but_never_replaces_the_stored_one(lab, quick, aged):
    lab.write("cases/demo/case.toml", 'steps = ["use.py"]\nsignature = "the bug"')
    lab.write("cases/demo/use.py", script("import app", "app==1.0"))
    lab.write("images/app.toml", 'sweep = { package = "app" }')
    quick("matrix")
    before = lab.files(".")
    (change,) = quick("matrix", "--check", "--as-of", "today", status=1).json["changes"]
    assert change["change"] == "newly broken"
    assert "not stored" in quick("matrix", "--as-of", "today").notes
    quick("run", "demo", "--image", "app-1.0", "--as-of", "today")
    assert lab.files(".") == before
    assert (lab.json("lock", "--as-of", "2024-09-01")["removed"]) == []
    lab.write(
        "cases/demo/case.toml", 'steps = ["use.py"]\nsignature = "the bug"\nas_of = 2024-09-01'
    )
    assert quick("matrix").cells() == {"demo@app-1.0": "bug"}


@pytest.mark.slow
def test_the_api_blames(lab, aged, engines, monkeypatch):
    monkeypatch.setattr("os.environ", lab.env)
    case = lab.root / "repro.py"
    assert fixedin.blame(case, good="2024-03-10", bad="today")["pins"] == ["base<2.0"]
    assert fixedin.run(case, as_of="2024-04-05")["versions"]["base"] == "2.0"
    assert fixedin.bisect(case, "base", requires="base", compare="output", range="<2")["groups"]
