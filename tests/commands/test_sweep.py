import json
import shlex

import pytest
from support.index import Index
from support.labs import script

import fixedin

CHECK = "import maker, reader\nassert maker.FORMAT <= reader.KNOWS, 'too new'\n"
GRID = {
    **{("1.0", reader): "pass" for reader in ("2.0", "2.1.1", "2.2")},
    ("1.1", "2.0"): "bug",
    ("1.1", "2.1.1"): "pass",
    ("1.1", "2.2"): "pass",
    ("1.2", "2.0"): "unavailable",
    ("1.2", "2.1.1"): "bug",
    ("1.2", "2.2"): "pass",
}


@pytest.fixture
def two_packages(lab, index):
    lab.use(index)
    for number in range(3):
        needs = ["reader>=2.1"] if number == 2 else []
        index.add("maker", f"1.{number}", "2024-03-01", f"FORMAT = {number}", needs)
        index.add("reader", f"2.{number}", "2024-03-01", f"KNOWS = {number}")
    index.add("reader", "2.1.1", "2024-03-02", "KNOWS = 1")
    lab.write("repro.py", script(CHECK, "maker==1.1", "reader==2.0"))


def pairs(document):
    cells = document["cells"]
    return {(c["coordinates"]["maker"], c["coordinates"]["reader"]): c["verdict"] for c in cells}


@pytest.mark.slow
def test_a_grid_needs_no_lab_and_writes_nothing(lab, engine, two_packages):
    sweeps = ("--sweep", "maker", "--sweep", "reader")
    done = lab("matrix", "repro.py", *sweeps, "--engine", engine, "--json")
    assert pairs(done.json) == GRID
    assert [rule["text"] for rule in done.json["rules"]] == [
        "maker 1.0 passes with every reader that ran",
        "maker 1.1 needs reader 2.1 or later",
        "maker 1.2 needs reader 2.2 or later",
    ]
    assert "repro: bug in 2 of 8 pairs of maker and reader\n  maker 1.0 passes" in done.err
    assert list(lab.files(".")) == ["repro.py"]


@pytest.mark.slow
def test_an_image_file_gives_the_same_grid_and_keeps_it(lab, index, quick, two_packages):
    lab.vary_set_order()
    lab.write("cases/repro.py", (lab.root / "repro.py").read_text())
    lab.write("images/both.toml", 'sweep = [{ package = "maker" }, { package = "reader" }]')
    assert pairs(quick("matrix").json) == GRID
    results = lab.files("results")
    assert pairs(json.loads(results["matrix.json"])) == GRID
    assert all(b"maker 1.1 needs reader 2.1" in results[f] for f in ("matrix.md", "index.html"))
    assert quick("run", "repro", "--image", "both-1.2-2.1").json["verdict"] == "bug"
    for number in (1, 2):
        quick("matrix", "--shard", f"{number}/2", "--out", f"s{number}")
    lab("merge", "s2", "s1", "--out", "joined")
    assert lab.files("joined") == results
    index.add("maker", "1.3", "2024-03-05", "FORMAT = 3")
    lab("lock", "--upgrade")
    changes = quick("matrix", "--check", status=1).json["changes"]
    assert {change["image"]: change["change"] for change in changes} == {
        "both-1.3-2.0": "new",
        "both-1.3-2.1": "new",
        "both-1.3-2.2": "newly broken",
    }


def test_one_sweep_takes_a_range_and_the_case_options(lab, quick, two_packages):
    options = ("--sweep", "Reader>=2.1", "--with", "maker==1.2", "--signature", "too new")
    done = quick("matrix", "repro.py", *options, "--out", "out")
    assert done.cells() == {"repro@reader-2.1": "bug", "repro@reader-2.2": "pass"}
    assert done.json["cells"][0]["coordinates"] == {"reader": "2.1.1"}
    assert b"fixed in reader 2.2" in lab.files("out")["matrix.md"]
    command = done.json["cells"][0]["command"]
    assert quick(*shlex.split(command)[1:]).json["verdict"] == "bug"
    assert b"--with reader==2.1.1" in lab.files("out")["index.html"]


def test_a_package_that_the_script_never_names_can_be_swept(lab, index, quick):
    lab.use(index)
    index.history("widget", "bp")
    index.add("app", "1.0", "2024-03-01", "import widget; widget.check()", ["widget"])
    lab.write("repro.py", script("import app", "app"))
    done = quick("matrix", "repro.py", "--sweep", "widget", "--signature", "the bug")
    assert list(done.cells().values()) == ["bug", "pass"]


def test_out_replaces_the_same_sweep_and_no_other_results(lab, quick, two_packages):
    (lab.root / "repro.py").rename(lab.root / "repro (1).py")
    for _ in range(2):
        quick("matrix", "repro (1).py", "--sweep", "reader", "--out", "out")
    before = lab.files("out")
    refused = quick("matrix", "repro (1).py", "--sweep", "maker", "--out", "out", status=2)
    assert "holds other results" in refused.err
    assert lab.files("out") == before


def many_minors(lab, index, year):
    lab.use(index)
    for number in range(30):
        for name in ("maker", "reader"):
            index.add(name, f"1.{number}", f"{year(number)}-03-{number + 1:02}")
    lab.write("cases/repro.py", script("", "maker", "reader"))


def test_a_grid_past_the_limit_is_refused_at_once(plain_lab, index):
    many_minors(plain_lab, index, lambda _: 2024)
    plain_lab.write("images/both.toml", 'sweep = [{ package = "maker" }, { package = "reader" }]')
    for arguments in ((), ("repro", "--sweep", "maker", "--sweep", "reader")):
        assert "900 pairs, and the limit is 500" in plain_lab("matrix", *arguments, status=2).err
    assert set(index.requests) == {"/simple/maker/", "/simple/reader/"}


def test_bare_names_with_long_histories_keep_to_recent_years(lab, index, quick):
    many_minors(lab, index, lambda number: 2024 if number > 27 else 2010)
    done = quick("matrix", "repro", "--sweep", "maker", "--sweep", "reader", "--plan")
    assert len(done.json["cells"]) == 4
    assert "the grid starts at maker 1.28 and reader 1.28" in done.notes


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            "repro.py",
            "To run it in the lab's images, use --case repro",
        ),
        ("--sweep maker", "--sweep: needs a case"),
        ("--with maker==1", "--with: needs a case"),
        ("repro.py --sweep maker --check", "--check: is for a lab's matrix"),
        ("repro.py --sweep a --sweep b --sweep c", "once or twice"),
        ("repro.py --sweep maker --sweep Maker", "names maker twice"),
        ("repro.py --sweep maker --with maker>1", "maker is swept too"),
        ("repro.py --sweep maker>9", "no release of maker is in '>9'. They run from 1.0 to 1.2"),
        ("repro.py --sweep nunpy", "no package 'nunpy'. Did you mean 'numpy'?"),
    ],
)
def test_a_mistake_is_named(plain_lab, index, arguments, words):
    plain_lab.use(index)
    index.history("maker", "ppp")
    plain_lab.write("repro.py", script("", "maker"))
    assert words in plain_lab("matrix", *arguments.split(), status=2).err


@pytest.mark.slow
def test_the_api_sweeps(lab, monkeypatch, two_packages, engines):
    monkeypatch.setattr("os.environ", lab.env)
    assert pairs(fixedin.matrix(case=lab.root / "repro.py", sweep=["maker", "reader"])) == GRID
    with pytest.raises(fixedin.BadInput, match="need `case`"):
        fixedin.matrix(sweep="maker")


def test_a_cells_command_has_every_option_that_can_change_its_verdict(lab, quick, two_packages):
    cpu = Index()
    cpu.add("torch", "2.2.2+cpu", None)
    lab.env["FIXEDIN_TORCH_CPU_INDEX"] = cpu.url
    options = "--memory 900 --as-of 2024-05-01 --torch cpu --repeat 2"
    try:
        done = quick("matrix", "repro.py", "--sweep", "reader>=2.2", *options.split())
    finally:
        cpu.stop()
    command = f"fixedin run repro.py --with reader==2.2 {options} --rerun"
    assert done.cells("command") == {"repro@reader-2.2": command}
