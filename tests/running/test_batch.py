"""Resolution goes on beside runs, and bad input still comes before both."""

import threading

from support.labs import script


def two_images(lab, index):
    lab.use(index)
    index.add("companion", "1.0", "2024-03-01")
    index.add("widget", "1.0", "2024-03-01")
    index.add("widget", "2.0", "2024-03-02", requires=["companion"])
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/demo.py", script("import widget", "widget"))


def test_a_cell_runs_while_another_resolves(lab, index, bwrap):
    two_images(lab, index)
    held = index.held_pages["companion"] = threading.Event()
    process = lab.start("matrix", "--engine", bwrap, "--json")
    assert any("demo in widget-1.0: pass" in line for line in process.stderr)
    assert not list(lab.cache.glob("locks/*/widget-2.0*.lock"))
    held.set()
    assert lab.finish(process).cells() == {"demo@widget-1.0": "pass", "demo@widget-2.0": "pass"}


def test_a_pin_that_does_not_exist_is_refused_before_any_work(lab, index, quick):
    two_images(lab, index)
    lab("lock")
    lab.write("cases/typo.py", script("import widget", "widget", "companion==1.9"))
    index.requests.clear()
    done = quick("matrix", status=2)
    assert done.err.count("\n") == 1
    assert "typo.py: dependencies: companion has no release 1.9" in done.err
    assert not [path for path in index.requests if path.startswith("/files/")]


def test_cells_with_no_lock_yet_begin_with_the_smallest_wheel(lab, index, quick):
    lab.use(index)
    for number in range(9):
        index.add("widget", f"1.{number}", "2024-03-01", "#" * (9 - number) * 1000)
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/demo.py", script("import widget", "widget"))
    quick("matrix", "-j", "1")
    fetched = [path.split("-")[1] for path in index.requests if path.startswith("/files/")]
    assert fetched.index("1.8") < fetched.index("1.0")
