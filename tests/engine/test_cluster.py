"""A real Dask scheduler and two worker processes on loopback, each with a cache of its own."""

import json
import subprocess
import sys

import pytest
from support.labs import script, wait_for

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(make_lab, tmp_path):
    import distributed

    record = tmp_path / "scheduler.json"
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [*DASK, "scheduler", *options, "--port", "0", "--scheduler-file", record]
    processes = [subprocess.Popen(command, **quiet)]

    def start(index):
        wait_for(lambda: record.exists() and record.read_text().endswith("}"))
        address = json.loads(record.read_text())["address"]
        workers = [make_lab(f"worker{n}") for n in range(2)]
        for worker in workers:
            worker.use(index)
            command = [*DASK, "worker", address, *options, "--nthreads", "1", "--no-nanny"]
            worker.process = subprocess.Popen(command, cwd=worker.root, env=worker.env, **quiet)
            processes.append(worker.process)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        return address, workers

    yield start
    for process in processes:
        process.kill()
        process.wait()


def widgets(worker):
    return {path.read_text() for path in worker.cache.glob("environments/*/lib/*/*/widget.py")}


def test_a_cluster_gives_the_local_verdicts(lab, index, quick, cluster):
    lab.widget_matrix(index, "bbop")
    lab.write("images/gpu.toml", 'packages = ["widget==1.0"]\ngpu = true')
    address, workers = cluster(index)
    remote = quick("matrix", "--scheduler", address)
    assert not (lab.cache / "environments").exists(), "nothing ran on the client"
    assert all(widgets(worker) for worker in workers)
    assert remote.cells("reason")["demo@gpu"] == "needs a GPU"
    local = quick("matrix", "--image", "widget").cells()
    assert local.items() < remote.cells().items()
    assert quick("bisect", "demo", "widget", "--scheduler", address).json["pin"] == ">=1.3"


def test_a_killed_worker_loses_no_cell(lab, index, quick, cluster, bwrap):
    lab.widget_matrix(index, "bbbppp")
    slow = "import time, widget; open('started', 'w'); time.sleep(1); widget.check()"
    lab.write("cases/demo/load.py", script(slow, "widget"))
    address, (victim, _) = cluster(index)
    process = lab.start("matrix", "--scheduler", address, "--engine", bwrap, "--json")
    wait_for(lambda: list(victim.cache.glob("running/*/*/work/started")))
    victim.process.kill()
    assert lab.finish(process).cells() == quick("matrix").cells()


def test_ctrl_c_ends_the_workers_containers(lab, index, cluster, bwrap):
    lab.write("step.py", script("import time; open('started', 'w'); time.sleep(600)"))
    address, workers = cluster(index)

    def running():
        return [
            path for worker in workers for path in worker.cache.glob("running/*/*/work/started")
        ]

    process = lab.start("run", "step.py", "--scheduler", address, "--engine", bwrap)
    wait_for(running)
    process.terminate()
    lab.finish(process, 130)
    wait_for(lambda: not running(), seconds=60)
