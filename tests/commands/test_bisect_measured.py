"""The search's logic on made-up values, then memory and time in real containers."""

import json
import random

import pytest
from support.fakes import FakeWidget
from support.labs import script

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.model import Release
from fixedin.outcomes import Verdict
from fixedin.reports.bisect_answer import bisect_markdown, bisect_text


@pytest.fixture
def search(tmp_path):
    (tmp_path / "repro.py").write_text(script("", "widget"))

    def run(seconds, noise=lambda value: value):
        releases = [Release(f"1.{number}") for number in range(len(seconds))]
        fake = FakeWidget(releases, lambda _: Verdict.PASS)
        fake.value_of = lambda version: noise(seconds[int(version[2:])])
        context, request = fake.request(tmp_path, tmp_path / "repro.py", compare="time")
        return bisect(context, request, BisectOptions("widget"))

    return run


def edges(found):
    return [(boundary.change, boundary.after) for boundary in found.boundaries]


@pytest.mark.parametrize(
    ("seconds", "expected", "pin"),
    [
        ([1, 1, 1.2, 1], [], None),
        ([1, 1, 2, 2], [("regressed", "1.2")], "<1.2"),
        ([2, 1, 1], [("fixed", "1.1")], ">=1.1"),
        ([1, 2, 4], [("regressed", "1.1"), ("regressed", "1.2")], "<1.1"),
        ([1, 9, 3], [("regressed", "1.1"), ("fixed", "1.2")], "<1.1"),
        ([1] * 47 + [5] + [1] * 12, [("regressed", "1.47"), ("fixed", "1.48")], ">=1.48"),
    ],
)
def test_boundaries_and_the_pin(search, seconds, expected, pin):
    found = search(seconds)
    assert (edges(found), found.pin) == (expected, pin)
    assert all(probe.result.value == seconds[int(probe.version[2:])] for probe in found.probes)


def test_a_long_range_is_searched_and_not_run_whole(search):
    found = search([1] * 70 + [3] * 30)
    assert edges(found) == [("regressed", "1.70")] and len(found.probes) < 16


def test_a_slow_creep_is_no_boundary_but_is_said(search):
    found = search([1.15**number for number in range(8)])
    assert found.boundaries == ()
    assert "From 1.0 to 1.7 it goes 1 s -> 2.66 s" in bisect_text(found)


def test_noise_is_called_noise(search):
    chance = random.Random(0)
    found = search([1, 2], lambda value: chance.choice([1, 1, 4, 4, 4]) if value == 1 else 2)
    assert found.boundaries == () and "too noisy" in bisect_text(found)


def test_a_release_that_fails_while_measured_is_flaky_and_stepped_around(search):
    found = search([1, None, 1, 2])
    assert found.versions_with(Verdict.FLAKY) == ["1.1"]
    assert edges(found) == [("regressed", "1.3")]


def test_a_stalling_machine_gives_no_false_boundary(search):
    chance = random.Random(0)

    def noise(value):
        return value * (chance.uniform(1, 3) if chance.random() < 0.2 else 1)

    assert not any(search([1] * 8, noise).boundaries for _ in range(40))
    exact = [edges(search([1] * 5 + [2] * 3, noise)) == [("regressed", "1.5")] for _ in range(40)]
    assert sum(exact) >= 38


def test_the_answer_has_a_chart(search):
    found = search([1, 3, 1.2])
    text = bisect_text(found)
    assert text.startswith("widget: got slower in 1.1; got faster in 1.2\n")
    assert "Difference:  1 s -> 3 s, 3.0 times as long" in text
    chart = ["  1.0    1 s  " + "#" * 10, "  1.1    3 s  " + "#" * 30 + " bug"]
    assert "\n".join(chart) in text and "\n".join(["```", *chart]) in bisect_markdown(found)


def hungry(lab, index, megabytes):
    lab.use(index)
    for number, size in enumerate(megabytes):
        index.add("widget", f"1.{number}", "2024-03-01", f"DATA = b'x' * ({size} << 20)")


@pytest.mark.slow
def test_a_fourfold_growth_in_memory(lab, index, engine):
    hungry(lab, index, [50, 52, 230])
    lab.write("repro.py", script("import widget", "widget"))
    found = lab.json("bisect", "repro.py", "widget", "--compare", "memory", "--engine", engine)
    (boundary,) = found["boundaries"]
    assert (boundary["change"], boundary["after"], found["pin"]) == ("regressed", "1.2", "<1.2")
    values = [probe["value"] for probe in found["probes"]]
    assert 50 < values[0] < 80 and 230 < values[2] < 260


@pytest.mark.slow
def test_a_dependency_that_grew_is_named_by_bisect_and_by_blame(lab, index, quick):
    lab.use(index)
    for number, day in enumerate(["2024-03-01", "2024-04-01"]):
        index.add("helper", f"1.{number}", day, f"DATA = b'x' * ({number * 100} << 20)")
        index.add("widget", f"1.{number}", day, "import helper", ["helper"])
    lab.write("repro.py", script("import widget", "widget"))
    found = quick("bisect", "repro.py", "widget", "--compare", "memory").json
    assert (found["boundaries"][0]["cause"], found["pin"]) == (["helper"], None)
    dates = ("--good", "2024-03-15", "--bad", "2024-04-15")
    assert quick("blame", "repro.py", *dates, "--compare", "memory").json["pins"] == ["helper<1.1"]


@pytest.mark.slow
def test_a_measured_run_has_its_bytecode_and_a_time(lab, index, quick):
    """The times are not compared here: benchmarks/noise.py does that."""
    lab.use(index)
    index.history("widget", "pp")
    body = "import os, sys, time, widget; time.sleep(0.05)\n"
    # More memory without bytecode stands in for more time.
    body += "data = b'x' * (1 if os.path.exists(widget.__cached__) else 200 << 20)"
    lab.write("repro.py", script(body, "widget==1.0"))
    assert quick("run", "repro.py", "--compare", "memory").json["value"] < 100
    timed = quick("run", "repro.py", "--compare", "time", "--factor", "1000").json
    assert timed["verdict"] == "pass" and timed["value"] >= 0.05 and not timed["cached"]


@pytest.mark.slow
def test_a_timed_run_leaves_out_pythons_start_and_the_script_sees_no_difference(lab, index, engine):
    lab.use(index)
    index.history("widget", "p")
    body = "import os, sys\nassert 'PYTHONPATH' not in os.environ and '/lab' not in sys.path\n"
    body += "if os.path.exists('/tmp/.started'):\n    os._exit(0)\n"
    lab.write("repro.py", script(body + "data = b'x' * (200 << 20)", "widget==1.0"))
    assert lab.json("run", "repro.py", "--compare", "memory", "--engine", engine)["value"] < 100


@pytest.mark.slow
def test_a_case_file_watches_memory(lab, index, quick):
    hungry(lab, index, [20, 20])
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/big/case.toml", 'steps = ["use.py"]\ncompare = "memory"\nfactor = 2')
    lab.write("cases/big/use.py", script("import widget", "widget==1.0"))
    quick("matrix")
    before = lab.files("results")
    quick("matrix")
    assert lab.files("results") == before
    index.add("widget", "1.2", "2024-03-02", "DATA = b'x' * (200 << 20)")
    lab("lock", "--upgrade")
    (change,) = quick("matrix", "--check", status=1).json["changes"]
    assert (change["image"], change["change"]) == ("widget-1.2", "newly broken")
    assert "MiB  ############################## bug" in quick("matrix").err
    quick("bisect", "big", "widget")
    results = lab.files("results")
    assert json.loads(results["bisect/big.widget.json"])["compare"]["factor"] == 2
    assert results["index.html"].count(b'role="img"') == 3 and b"Pin: " in results["index.html"]
