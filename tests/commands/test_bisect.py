import json

import pytest
from support.labs import REPOSITORY, script

CHECK = "import widget; widget.check()"


def edges(found):
    return [(b["change"], b["before"], b["after"], b["untested"]) for b in found["boundaries"]]


def bisect(lab, index, quick, *options, requires=("widget",), body=CHECK, status=0):
    lab.use(index)
    lab.write("repro.py", script(body, *requires, python=None))
    return quick("bisect", "repro.py", "widget", *options, status=status)


def test_a_one_release_window_between_passing_ends(lab, index, quick):
    index.history("widget", "pppbpppp", metadata="Project-URL: Changelog, https://example.org/c\n")
    done = bisect(lab, index, quick, "--signature", "the bug", "--out", "answer")
    assert edges(done.json) == [("regressed", "1.2", "1.3", []), ("fixed", "1.3", "1.4", [])]
    assert (done.json["outcome"], done.json["pin"]) == ("fixed", ">=1.4")
    assert done.json["changelog"] == "https://example.org/c"
    runs = {p["version"]: sum(p["counts"].values()) for p in done.json["probes"]}
    assert [runs[version] for version in ("1.0", "1.2", "1.3", "1.4")] == [1, 11, 11, 11]
    assert [b["runs"] for b in done.json["boundaries"]] == [[11, 11]] * 2
    assert "Each ran 11 times" in done.err
    assert b"broke in 1.3 (2024-03-04); fixed in 1.4" in lab.files("answer")["repro.widget.md"]
    index.status = 503
    again = bisect(lab, index, quick, "--signature", "the bug").json
    assert edges(again) == edges(done.json)
    assert all(probe["cached"] for probe in again["probes"])


def test_untestable_releases_are_listed_and_never_counted(lab, index, quick):
    index.history("widget", "puobbo")
    done = bisect(lab, index, quick, "--signature", "the bug")
    assert edges(done.json) == [("regressed", "1.0", "1.3", ["1.1", "1.2"])]
    assert (done.json["outcome"], done.json["pin"]) == ("not-fixed", "<=1.0")
    assert "broke after 1.0, by 1.3" in done.err
    assert "not fixed up to 1.4" in done.err


def test_not_reproduced_tries_every_release(lab, index, quick):
    index.history("widget", "ppop")
    found = bisect(lab, index, quick, "--signature", "the bug", status=1).json
    assert (found["outcome"], found["pin"], len(found["probes"])) == ("not-reproduced", None, 4)


@pytest.mark.slow
def test_all_finds_a_second_window_and_marks_a_backport(lab, index, quick):
    for version, day, bad in [
        ("1.0", 1, 0),
        ("1.1", 2, 1),
        ("1.2", 9, 0),
        ("2.0", 5, 1),
        ("2.1", 10, 0),
    ]:
        code = f"def check(): assert not {bad}"
        index.add("widget", version, f"2024-03-{day:02}", code, yanked=version == "2.1")
    done = bisect(lab, index, quick, "--all")
    assert [(b["after"], b["backport"]) for b in done.json["boundaries"]] == [
        ("1.1", False),
        ("1.2", False),
        ("2.0", True),
        ("2.1", False),
    ]
    assert "fixed in 2.1 (2024-03-10, yanked)" in done.err


@pytest.mark.slow
def test_a_flaky_release_is_never_a_boundary(lab, index, quick):
    coin = "import os\ndef check(): assert os.urandom(1)[0] % 2, 'the bug'"
    index.history("widget", "b")
    index.add("widget", "1.1", "2024-03-02", coin)
    index.add("widget", "1.2", "2024-03-03", "def check(): pass")
    found = bisect(lab, index, quick, "--repeat", "24").json
    assert edges(found) == [("fixed", "1.0", "1.2", ["1.1"])]
    assert found["probes"][1]["verdict"] == "flaky"


@pytest.mark.slow
def test_a_dependency_is_named_as_the_cause(lab, index, quick):
    index.add("dep", "1", "2024-01-01", "def check(): pass")
    index.add("dep", "2", "2024-03-02", "def check(): raise ValueError('the bug')")
    index.add("bystander", "1", "2024-01-01")
    index.add("bystander", "2", "2024-03-02")
    for version, day in (("1.0", "01"), ("1.1", "03")):
        index.add(
            "widget", version, f"2024-03-{day}", "from dep import check", ["dep", "bystander"]
        )
    done = bisect(lab, index, quick)
    assert [b["cause"] for b in done.json["boundaries"]] == [["dep"]]
    assert done.json["pin"] is None
    assert "only through dep" in done.err
    held = bisect(lab, index, quick, "--with", "dep==1", status=1).json
    assert held["outcome"] == "not-reproduced"


def test_with_no_signature_failures_are_shown_apart(lab, index, quick):
    index.add("widget", "0.9", "2024-02-01", "raise RuntimeError('broken install')")
    index.history("widget", "obp")
    done = bisect(lab, index, quick, "--all")
    assert [p["verdict"] for p in done.json["probes"]] == ["other", "bug", "bug", "pass"]
    assert [each["signature"] for each in done.json["failures"]] == [
        "RuntimeError: broken install",
        "KeyError: 'else'",
        "ValueError: the bug",
    ]
    assert "--signature 'ValueError: the bug'" in done.err


@pytest.mark.slow
def test_python_itself(lab, quick):
    lab.write("repro.py", "import itertools; itertools.batched")
    found = quick("bisect", "repro.py", "python", "--range", ">=3.11,<=3.12").json
    assert (edges(found), found["pin"]) == ([("fixed", "3.11", "3.12", [])], ">=3.12")
    assert found["boundaries"][0]["cause"] == ["python"]


@pytest.mark.slow
def test_the_exporter_moves_while_the_loader_stays(lab, index, quick):
    lab.widget_matrix(index, "p")
    index.add("exporter", "1.0", "2024-03-01", "MODEL = 'weights'")
    index.add("exporter", "2.0", "2024-03-02", "MODEL = 'garbage'")
    body = "import exporter; open('model', 'w').write(exporter.MODEL)"
    lab.write("cases/demo/export.py", script(body, "exporter==1.0"))
    found = quick("bisect", "demo", "exporter", "--signature", "AssertionError").json
    assert edges(found) == [("regressed", "1.0", "2.0", [])]
    assert "widget" not in found["probes"][0]["versions"]
    assert not (lab.root / "results").exists(), "another signature is another question"


@pytest.mark.slow
def test_a_labs_bisect_shares_runs_and_sharpens_the_matrix(lab, index, quick):
    lab.widget_matrix(index, "bb")
    for patch, body in enumerate(["raise ValueError('the bug')", "pass", "pass"]):
        index.add("widget", f"1.2.{patch}", f"2024-04-0{patch + 1}", f"def check(): {body}")
    assert "fixed in widget 1.2;" in quick("matrix").err
    found = quick("bisect", "demo", "widget").json
    assert [p["cached"] for p in found["probes"] if p["version"] in ("1.0", "1.2.2")] == [True] * 2
    assert found["workarounds"] == {"avoid": {"1.0": "pass", "1.2.0": "pass"}}
    assert b"**fixed in widget 1.2.1**" in lab.files("results")["matrix.md"]
    quick("bisect", "demo", "widget", "--range", "<1.2")
    assert json.loads(lab.files("results")["bisect/demo.widget.json"])["pin"] == ">=1.2.1"
    lab.write("cases/demo/load.py", script(CHECK, "widget==1.0"))
    assert "fixed in widget 1.2;" in quick("matrix").err, "an edit outdates the bisection"


@pytest.mark.slow
def test_loose_names_and_versions(lab, index, quick):
    lab.use(index)
    index.add("opencv-python-headless", "4.6.0.66", "2024-03-01", "raise ValueError('the bug')")
    index.add("opencv-python-headless", "4.7.0.68", "2024-03-02")
    lab.write("repro.py", script("import opencv_python_headless", "OpenCV_Python.Headless"))
    options = ["--bad", "4.6.0", "--range", "<=4.7.0", "--signature", "the bug"]
    for word in ("cv2", "OpenCV"):
        assert quick("bisect", "repro.py", word, *options).json["pin"] == ">=4.7.0.68"
    assert quick("run", "repro.py", "--with", "cv2==4.7.0").json["verdict"] == "pass"
    assert (
        "The newest is 4.7.0.68" in quick("bisect", "repro.py", "cv2", "--bad", "9", status=2).err
    )
    assert "--with numpy" in quick("bisect", "repro.py", "numpy", status=2).err


@pytest.mark.slow
def test_a_real_boundary_that_follows_onnx(lab, quick):
    case = REPOSITORY / "cases/ort-rejects-onnx-default-ir-version.py"
    options = ["--with", "onnx", "--range", ">=1.17.1,<=1.18.0"]
    found = quick("bisect", case, "onnxruntime", *options).json
    assert [(b["change"], b["after"], b["cause"]) for b in found["boundaries"]] == [
        ("regressed", "1.17.3", ["onnx"]),
        ("fixed", "1.18.0", ["onnxruntime"]),
    ]


def test_the_pin_keeps_out_a_release_that_fails_in_another_way(lab, index, quick):
    index.history("widget", "opppbb")
    assert bisect(lab, index, quick, "--signature", "the bug").json["pin"] == ">=1.1,<1.4"


@pytest.mark.slow
def test_ends_that_fail_differently_have_their_middle_searched(lab, index, quick):
    index.history("widget", "ooppppbb")
    done = bisect(lab, index, quick)
    assert done.json["pin"] == ">=1.2,<1.6"
    assert "2 different ways" in done.notes


@pytest.mark.slow
def test_the_headers_own_pin_is_always_run(lab, index, quick):
    index.history("widget", "pbppppppbp")
    options = {"requires": ["widget==1.8"]}
    assert bisect(lab, index, quick, "--bad", "1.1", "-j", "1", **options).json["pin"] == ">=1.9"
    assert bisect(lab, index, quick, "--range", "<1.5", **options).json["pin"] == ">=1.2,<=1.4"


@pytest.mark.slow
def test_what_the_matrix_knows_seeds_the_search(lab, index, quick):
    lab.widget_matrix(index, "pbppppppbp")
    quick("matrix")
    narrow = quick("bisect", "demo", "widget", "--range", "<1.5")
    assert narrow.json["pin"] == ">=1.2,<=1.4"
    assert "excludes 1.8" in narrow.notes
    assert b"broke in widget 1.8, fixed in widget 1.9" in lab.files("results")["matrix.md"]
    assert b"widget&gt;=1.9<" in lab.files("results")["index.html"]
    assert [answer["pin"] for answer in quick("matrix").json["answers"]] == [">=1.9"]
    assert quick("bisect", "demo", "widget", "--bad", "1.1").json["pin"] == ">=1.9"


@pytest.mark.slow
def test_a_release_older_than_a_backported_fix_is_run(lab, index, quick):
    history = {"1.0": (1, 1), "1.1": (2, 1), "1.1.1": (9, 0), "2.0": (5, 1), "2.1": (10, 0)}
    for version, (day, bad) in history.items():
        index.add("widget", version, f"2024-03-{day:02}", f"def check(): assert not {bad}")
    assert bisect(lab, index, quick, "-j", "1").json["pin"] == ">=2.1"


@pytest.mark.slow
def test_a_script_that_fails_at_random_gets_no_boundary(lab, index, quick):
    # A coin in every release. A boundary survives fewer than 1 in 50,000 of these searches.
    index.history("widget", "p" * 8)
    done = bisect(lab, index, quick, body="import os; assert os.urandom(1)[0] % 2", status=None)
    assert (done.json["boundaries"], done.json["pin"]) == ([], None)
    bugs = [probe for probe in done.json["probes"] if probe["verdict"] == "bug"]
    assert not bugs or bugs[-1]["counts"] == {"bug": 11}


def test_a_workarounds_bisect_is_named_as_one(lab, index, quick):
    lab.widget_matrix(index, "bp")
    lab.write("cases/demo/safe.py", script(CHECK, "widget"))
    done = quick("bisect", "demo", "widget", "--workaround", "avoid", "--out", "answer")
    assert done.json["workaround"] == "avoid"
    assert "widget, with the workaround avoid: fixed in 1.1" in done.err
    assert sorted(lab.files("answer")) == ["demo+avoid.widget.json", "demo+avoid.widget.md"]


def test_when_nothing_reproduces_todays_dependencies_are_tried(lab, index, quick):
    index.add("dep", "1", "2024-01-01", "def check(): pass")
    index.add("dep", "2", "2024-06-01")
    for version in ("1.0", "1.1"):
        index.add("widget", version, "2024-03-01", "from dep import check", ["dep"])
    done = bisect(lab, index, quick, requires=["widget==1.0"], status=1)
    assert "with today's dependencies 1.0 fails: while importing: ImportError" in done.err
    assert "dependencies as of 2024-03-01" in done.err
    assert "follows dep (1 -> 2)" in done.notes
    assert [probe["versions"]["dep"] for probe in done.json["today"]] == ["2"]
    assert "dependencies as of 2024-03-01" in quick("run", "repro.py").notes


def test_the_headline_counts_what_could_not_run(lab, index, quick):
    index.history("widget", "uuopp")
    done = bisect(lab, index, quick, "--signature", "the bug", status=1)
    counted = "3 releases give no verdict (1.0, 1.1, 1.2), 2 of them unavailable"
    (headline,) = [line for line in done.err.splitlines() if line.startswith("widget:")]
    assert counted in headline and "no Linux wheel" in headline and counted in done.notes


@pytest.mark.slow
def test_the_headline_names_the_with_that_would_help(lab, index, quick):
    index.history("widget", "bb")
    index.add("packaging", "1", "2024-01-01")
    for version in ("2.0", "2.1"):
        index.add("widget", version, "2024-04-01", "import packaging\ndef check(): pass")
    done = bisect(lab, index, quick, "--signature", "the bug")
    (headline,) = [line for line in done.err.splitlines() if line.startswith("widget:")]
    assert "2 releases give no verdict" in headline and "try --with packaging" in headline
    assert bisect(lab, index, quick, "--with", "packaging").json["pin"] == ">=2.0"


def test_an_import_that_an_upgrade_breaks_is_found_without_a_signature(lab, index, quick):
    index.history("widget", "pp")
    index.add("widget", "2.0", "2024-04-01")
    done = bisect(lab, index, quick, body="from widget import check")
    assert (edges(done.json), done.json["pin"]) == ([("regressed", "1.1", "2.0", [])], "<2.0")
    assert "--signature \"ImportError: cannot import name 'check'" in done.err
    assert "any failure counts" not in done.err


@pytest.mark.slow
def test_a_narrow_bisect_adds_to_the_stored_one(lab, index, quick):
    lab.widget_matrix(index, "pbbp")
    quick("bisect", "demo", "widget")
    index.add("widget", "1.4", "2024-04-01", "def check(): pass")
    quick("bisect", "demo", "widget", "--range", ">=1.2")
    stored = json.loads(lab.files("results")["bisect/demo.widget.json"])
    assert [(b["after"], b["cause"]) for b in stored["boundaries"]] == [
        ("1.1", ["widget"]),
        ("1.3", ["widget"]),
    ]
    assert [probe["version"] for probe in stored["probes"]] == ["1.0", "1.1", "1.2", "1.3", "1.4"]


@pytest.mark.slow
def test_a_read_only_lab_still_gets_its_answer(lab, index, bwrap):
    lab.widget_matrix(index, "bp")
    closed = 'mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && exec "$@"'
    options = {"prefix": ["unshare", "-Urm", "sh", "-c", closed, "sh"]}
    done = lab("bisect", "demo", "widget", "--engine", bwrap, "--json", **options)
    assert done.json["pin"] == ">=1.1"
    assert "could not be written to results" in done.notes
    assert "fixed in widget 1.1" in lab("matrix", "--engine", bwrap, status=3, **options).out
