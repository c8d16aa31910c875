"""Fixtures for runs on a Dask cluster, and in baked images."""

import json
import os
import subprocess
import sys

import pytest

from fixedin.engines.baking import DEFAULT_DOCKERFILE
from support.labs import wait_for

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(make_lab, tmp_path):
    record = tmp_path / "scheduler.json"
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = []

    def start(index=None, tls=None, for_the_scheduler=None):
        command = [*DASK, "scheduler", *options, "--port", "0", "--scheduler-file", record]
        command += ["--protocol", "tls" if tls else "tcp"]
        env = os.environ | (tls or {}) | (for_the_scheduler or {})
        processes.append(subprocess.Popen(command, env=env, **quiet))
        wait_for(lambda: record.exists() and record.read_text().endswith("}"))
        address = json.loads(record.read_text())["address"]
        workers = [make_lab(f"worker{n}") for n in range(2)]
        for worker in workers:
            if index:
                worker.use(index)
            command = [*DASK, "worker", address, *options, "--nthreads", "1", "--no-nanny"]
            env = worker.env | (tls or {})
            worker.process = subprocess.Popen(command, cwd=worker.root, env=env, **quiet)
            processes.append(worker.process)
        waiting = "import sys, distributed; distributed.Client(sys.argv[1]).wait_for_workers(2)"
        subprocess.run([sys.executable, "-c", waiting, address], env=env, timeout=120, check=True)
        return address, workers

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def own_recipe(lab, docker_client):
    """A labelled Dockerfile, so that no other test's bake races this one to a layer."""
    mark = os.urandom(4).hex()
    recipe = DEFAULT_DOCKERFILE.read_text().replace("USER 0:0", f"USER 0:0\nLABEL test={mark}")
    lab.write("images/Dockerfile", recipe)
    yield mark
    for image in docker_client.images.list(filters={"label": f"test={mark}"}):
        for tag in image.tags:
            docker_client.api.remove_image(tag)
