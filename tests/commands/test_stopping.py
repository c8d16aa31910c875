"""Every search answers with what it knows, after --max-time and after Ctrl-C."""

import signal

import pytest
from support.asking import BAD, GOOD, steps, weekly
from support.labs import wait_for

import fixedin

HANGS = "import time\ndef check(): time.sleep(600)"
SEARCHES = {
    "why": ["why", "repro.py"],
    "bisect": ["bisect", "repro.py", "a"],
    "blame": ["blame", "repro.py", "--good", "2024-03-05", "--bad", "today"],
    "explain": ["explain", "repro.py", "a"],
}


@pytest.fixture
def script_of_a(lab, index):
    lab.use(index)
    lab.env |= {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    lab.write("repro.py", "import a\na.check()\n")


@pytest.mark.slow
@pytest.mark.parametrize("command", SEARCHES)
def test_a_search_that_finishes_is_complete_and_counts_its_runs(index, quick, script_of_a, command):
    weekly(index, "a", [GOOD, BAD])
    found = quick(*SEARCHES[command], "--python", "3.12", "--max-time", "600").json
    assert found["complete"] is True and found["runs"] > 10


@pytest.mark.slow
@pytest.mark.parametrize("command", SEARCHES)
def test_max_time_stops_a_step_that_hangs(lab, index, quick, script_of_a, command):
    weekly(index, "a", [HANGS, HANGS])
    done = quick(*SEARCHES[command], "--python", "3.12", "--max-time", "2", status=1)
    assert done.json["complete"] is False and "--max-time 2" in done.notes
    assert not any(done.json.get(key) for key in ("breaks", "boundaries", "cause", "pins", "pin"))
    assert not list((lab.cache / "running").iterdir())


@pytest.mark.parametrize("command", SEARCHES)
def test_ctrl_c_gives_a_document_too(lab, index, bwrap, script_of_a, command):
    weekly(index, "a", [GOOD, BAD])
    index.wheels_allowed.clear()
    process = lab.start(*SEARCHES[command], "--python", "3.12", "--engine", bwrap, "--json")
    wait_for(lambda: any(path.startswith("/files/") for path in index.requests))
    process.send_signal(signal.SIGINT)
    index.wheels_allowed.set()
    assert lab.finish(process, 130).json["complete"] is False


@pytest.mark.slow
def test_the_api_takes_max_time(lab, index, bwrap, script_of_a, monkeypatch):
    weekly(index, "a", [HANGS])
    monkeypatch.setattr("os.environ", lab.env)
    found = fixedin.why(lab.root / "repro.py", python="3.12", engine=bwrap, max_time=2)
    assert (found["complete"], found["outcome"], steps(found["breaks"])) == (
        False,
        "interrupted",
        [],
    )


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_a_time_that_is_none_is_refused(plain_lab, seconds):
    assert "--max-time" in plain_lab("why", "repro.py", f"--max-time={seconds}", status=2).err
