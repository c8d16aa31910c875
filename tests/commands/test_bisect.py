import json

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
    assert [runs[version] for version in ("1.0", "1.2", "1.3", "1.4")] == [1, 2, 2, 2]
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


def test_a_flaky_release_is_never_a_boundary(lab, index, quick):
    coin = "import os\ndef check(): assert os.urandom(1)[0] % 2, 'the bug'"
    index.history("widget", "b")
    index.add("widget", "1.1", "2024-03-02", coin)
    index.add("widget", "1.2", "2024-03-03", "def check(): pass")
    found = bisect(lab, index, quick, "--repeat", "24").json
    assert edges(found) == [("fixed", "1.0", "1.2", ["1.1"])]
    assert found["probes"][1]["verdict"] == "flaky"


def test_the_control_names_a_companion(lab, index, quick):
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


def test_python_itself(lab, quick):
    lab.write("repro.py", "import itertools; itertools.batched")
    found = quick("bisect", "repro.py", "python", "--range", ">=3.11,<=3.12").json
    assert (edges(found), found["pin"]) == ([("fixed", "3.11", "3.12", [])], ">=3.12")
    assert found["boundaries"][0]["cause"] == ["python"]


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


def test_a_labs_bisect_shares_runs_and_sharpens_the_matrix(lab, index, quick):
    lab.widget_matrix(index, "bb")
    for patch, body in enumerate(["raise ValueError('the bug')", "pass", "pass"]):
        index.add("widget", f"1.2.{patch}", f"2024-04-0{patch + 1}", f"def check(): {body}")
    assert "fixed in widget 1.2;" in quick("matrix").err
    found = quick("bisect", "demo", "widget").json
    assert [p["cached"] for p in found["probes"] if p["version"] in ("1.0", "1.2.2")] == [True] * 2
    assert found["workarounds"] == {"avoid": {"1.0": "pass", "1.2.0": "pass"}}
    assert b"fixed in widget 1.2.1;" in lab.files("results")["matrix.md"]
    quick("bisect", "demo", "widget", "--range", "<1.2")
    assert json.loads(lab.files("results")["bisect/demo.widget.json"])["pin"] == ">=1.2.1"
    lab.write("cases/demo/load.py", script(CHECK, "widget==1.0"))
    assert "fixed in widget 1.2;" in quick("matrix").err, "an edit outdates the bisection"


def test_loose_names_and_versions(lab, index, quick):
    lab.use(index)
    index.add("opencv-python-headless", "4.6.0.66", "2024-03-01", "raise ValueError('the bug')")
    index.add("opencv-python-headless", "4.7.0.68", "2024-03-02")
    lab.write("repro.py", script("import opencv_python_headless", "OpenCV_Python.Headless"))
    options = ["--bad", "4.6.0", "--range", "<=4.7.0", "--signature", "the bug"]
    for word in ("cv2", "OpenCV"):
        assert quick("bisect", "repro.py", word, *options).json["pin"] == ">=4.7.0.68"
    assert quick("run", "repro.py", "--with", "cv2==4.7.0").json["verdict"] == "pass"
    assert "Did you mean 4.7.0.68" in quick("bisect", "repro.py", "cv2", "--bad", "9", status=2).err
    assert "--with numpy" in quick("bisect", "repro.py", "numpy", status=2).err


def test_a_real_boundary_that_follows_onnx(lab, quick):
    case = REPOSITORY / "cases/ort-rejects-onnx-default-ir-version.py"
    options = ["--with", "onnx", "--range", ">=1.17.1,<=1.18.0"]
    found = quick("bisect", case, "onnxruntime", *options).json
    assert [(b["change"], b["after"], b["cause"]) for b in found["boundaries"]] == [
        ("regressed", "1.17.3", ["onnx"]),
        ("fixed", "1.18.0", ["onnxruntime"]),
    ]
