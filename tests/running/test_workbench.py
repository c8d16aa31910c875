"""Interrupts, kills, a shared cache, a full disk, a dead index, a stopped engine."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.labs import missing, script, wait_for


def slow_matrix(lab, index):
    """widget 1.0 ends at once. widget 1.1 says that it has started, and sleeps."""
    lab.use(index)
    index.add("widget", "1.0", "2024-03-01")
    index.add("widget", "1.1", "2024-03-02", "import time; open('started', 'w'); time.sleep(600)")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write(f"cases/{lab.root.parent.name}.py", script("import widget", "widget"))


def sleeping(lab):
    return list(lab.cache.glob("running/*/*/work/started")) and list(
        lab.cache.glob("records/*/*.gz")
    )


def steps_alive(lab):
    def command(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    name = f"/case/{lab.root.parent.name}.py".encode()
    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if name in command(path)]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_lab_loses_no_cell_and_leaves_no_container(lab, index, engine, how):
    slow_matrix(lab, index)
    process = lab.start("matrix", "--engine", engine, "-j", "2")
    wait_for(lambda: sleeping(lab))
    assert steps_alive(lab)
    process.send_signal(how)
    lab.finish(process, -how if how == signal.SIGKILL else 130)
    if how != signal.SIGKILL and engine == "docker":
        assert lab.containers() == []
    done = lab("matrix", "--engine", engine, "--image", "widget-1.0", "--json")
    assert list(done.cells("cached").values()) == [True]
    wait_for(lambda: not steps_alive(lab), seconds=20)
    assert engine != "docker" or lab.containers() == []
    assert not any((lab.cache / "running").iterdir())
    assert len(list(lab.cache.glob("records/*/*.gz"))) == 1, "the stopped run is no record"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_during_an_install_leaves_no_half_environment(lab, index, quick, how):
    lab.use(index)
    index.history("widget", "p")
    lab.write("cases/step.py", script("import widget", "widget==1.0"))
    lab.write("images/widget.toml", 'packages = ["widget==1.0"]')
    lab("lock")
    shutil.rmtree(lab.cache / "uv")
    index.requests.clear()
    index.wheels_allowed.clear()
    process = lab.start("run", "step")
    wait_for(lambda: any("/files/" in path for path in index.requests))
    process.send_signal(how)
    assert process.wait(60) == (130 if how == signal.SIGINT else -how)
    assert not list(lab.cache.glob("environments/*"))
    index.wheels_allowed.set()
    assert quick("run", "step").json["verdict"] == "pass"


@pytest.mark.slow
def test_two_labs_share_a_cache_and_build_each_thing_once(lab, index, engine):
    lab.widget_matrix(index)
    lab("lock")
    index.requests.clear()
    both = [lab.start("matrix", "--engine", engine, "--json") for _ in range(2)]
    first, second = (lab.finish(process) for process in both)
    assert first.cells() == second.cells()
    assert set(first.cells().values()) == {"bug", "pass"}
    assert len([path for path in index.requests if path.startswith("/files/")]) == 3


@pytest.mark.slow
def test_a_live_labs_containers_and_entries_are_left_alone(lab, index, engine):
    slow_matrix(lab, index)
    index.add("unused", "1.0", "2024-03-01")
    lab.write("other.py", script("", "unused==1.0"))
    process = lab.start("matrix", "--engine", engine, "-j", "2")
    try:
        wait_for(lambda: sleeping(lab))
        lab("run", "other.py", "--engine", engine)
        assert lab.json("cache", "--prune", "1TB")["removed"] == 0
        assert lab.json("cache", "--prune", "0")["removed"] >= 1
        [in_use] = lab.cache.glob("environments/*/lib/*/*/widget.py")
        assert "sleep" in in_use.read_text()
        assert not list(lab.cache.glob("environments/*/lib/*/*/unused.py"))
        assert steps_alive(lab)
    finally:
        process.terminate()
        lab.finish(process, 130)
    assert lab.json("run", "other.py", "--engine", engine, "--rerun")["verdict"] == "pass"


@pytest.mark.slow
def test_a_dead_index_is_an_error_and_is_not_kept(lab, index, quick):
    lab.widget_matrix(index)
    lab("lock")
    shutil.rmtree(lab.cache / "uv")
    index.status = 503
    assert set(quick("matrix", status=3).cells().values()) == {"error"}
    assert "error" in quick("bisect", "demo", "widget", status=3).json
    index.status = None
    assert set(quick("matrix").cells().values()) == {"bug", "pass"}


def test_a_stopped_engine(lab, index, bwrap):
    lab.widget_matrix(index)
    stopped = {"DOCKER_HOST": f"unix://{lab.root}/no.sock"}
    fallen_back = lab("matrix", "--json", env=stopped)
    assert "engine: bwrap (Docker does not answer" in fallen_back.err
    before = lab.files("results")
    done = lab("matrix", "--engine", "docker", "--json", env=stopped, status=3)
    assert set(done.cells().values()) == {"error"}
    assert "systemctl start docker" in done.err
    assert lab.files("results") == before, "an error erases no verdict"


def test_with_neither_engine_it_says_what_to_install(lab, monkeypatch):
    import fixedin
    from fixedin.errors import LabError

    def refuse(*_):
        raise LabError("bubblewrap cannot make a container")

    monkeypatch.setattr("fixedin.running.services.Services.bubblewrap", refuse)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{lab.root}/no.sock")
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    result = fixedin.run(lab.write("step.py", script("")))
    assert result["verdict"] == "error"
    assert "Install Docker Engine" in result["reason"]


def test_a_container_killed_from_outside_is_an_error(lab, docker_client):
    lab.write("step.py", script("import time; open('started', 'w'); time.sleep(600)"))
    process = lab.start("run", "step.py", "--engine", "docker", "--json")
    wait_for(lambda: list(lab.cache.glob("running/*/*/work/started")))
    docker_client.api.kill(lab.containers()[0]["Id"])
    assert lab.finish(process, 3).json["verdict"] == "error"


@pytest.mark.slow
@pytest.mark.parametrize("size", ["4k", "12m"])
def test_a_full_disk_is_an_error_even_if_the_step_hides_it(lab, bwrap, size):
    """The lab's scratch folder is a small tmpfs, in a mount namespace of the test's own."""
    if subprocess.run(["unshare", "-Urm", "true"]).returncode:
        missing("unshare with user namespaces")
    body = "try: open('big', 'wb').write(b'x' * 10**8)\nexcept OSError: raise SystemExit('the bug')"
    lab.write("step.py", script(body))
    lab("run", "step.py", "--engine", bwrap, "--timeout", "99")  # builds the environment
    small = lab.cache / "running"
    # Hard links cannot cross into the tmpfs, and an executable file is copied.
    (lab.root / "step.py").chmod(0o755)
    lab("run", "step.py", "--engine", bwrap, "--timeout", "99")
    mount = f'mount -t tmpfs -o size={size} none "{small}" && exec "$@"'
    prefix = ["unshare", "-Urm", "sh", "-c", mount, "sh"]
    done = lab("run", "step.py", "--engine", bwrap, "--json", prefix=prefix, status=3)
    assert "disk filled up" in done.out or "No space left" in done.out
    assert done.json["verdict"] == "error"
    assert len(list(lab.cache.glob("records/*/*.gz"))) == 2, "only the two runs with room are kept"
    assert lab.json("run", "step.py", "--engine", bwrap)["verdict"] == "pass"


def test_a_damaged_record_is_run_again(lab, quick):
    lab.write("step.py", script(""))
    quick("run", "step.py")
    for record in lab.cache.glob("records/*/*.gz"):
        record.write_bytes(record.read_bytes()[:20])
    result = quick("run", "step.py").json
    assert (result["verdict"], result["cached"]) == ("pass", False)


def test_a_steps_own_full_device_is_not_the_labs_full_disk(lab, quick):
    lab.write("step.py", script("open('/dev/full', 'wb', 0).write(b'x')"))
    assert quick("run", "step.py", "--signature", "No space left").json["verdict"] == "bug"


def test_an_emptied_copy_in_the_cache_is_made_again(lab, index, quick):
    lab.widget_matrix(index, "bb")
    assert quick("run", "demo").json["verdict"] == "bug"
    for copy in lab.cache.glob("files/*"):  # the scripts, and the model that one hands on
        copy.write_bytes(b"")
    result = quick("run", "demo", "--with", "widget==1.1").json
    assert (result["verdict"], result["reason"]) == ("bug", "ValueError: the bug")


def test_a_working_folder_that_cannot_be_written_is_an_error(lab, engine):
    """As under userns-remap, where the folder belongs to a user that the container is not."""
    closing = """
import sys
from fixedin.cli.main import main
from fixedin.storage.files import Files
lay_out = Files.lay_out
def closed(self, assets, folder, writable):
    lay_out(self, assets, folder, writable)
    folder.chmod(0o555)
Files.lay_out = closed
sys.exit(main(sys.argv[4:]))
"""
    lab.write("step.py", script("open('model', 'w')"))
    prefix = [sys.executable, "-c", closing]
    result = lab.json("run", "step.py", "--engine", engine, prefix=prefix, status=3)
    assert (result["verdict"], "cannot write to /work" in result["reason"]) == ("error", True)
    assert lab.json("run", "step.py", "--engine", engine)["verdict"] == "pass"


def test_steps_are_admitted_by_what_they_use_and_not_by_their_limit(lab, index, bwrap):
    lab.use(index)
    index.history("widget", "ppp")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/c/case.toml", 'steps = ["step.py"]\nmemory_mb = 4000000')
    lab.write(
        "cases/c/step.py", script("import time; open('started', 'w'); time.sleep(99)", "widget")
    )
    process = lab.start("matrix", "--engine", bwrap, "-j", "3")
    try:
        wait_for(lambda: len(list(lab.cache.glob("running/*/*/work/started"))) == 3, seconds=60)
    finally:
        process.terminate()
        lab.finish(process, 130)
