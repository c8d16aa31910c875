"""A real Dask scheduler and two worker processes on loopback, each with a cache of its own."""

import socket

import pytest
import trustme
from support.labs import script, wait_for


def widgets(worker):
    return {path.read_text() for path in worker.cache.glob("environments/*/lib/*/*/widget.py")}


@pytest.mark.slow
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


def tls_settings(folder):
    """As docs/several-machines.md has them."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    machine = authority.issue_cert("127.0.0.1")
    machine.cert_chain_pems[0].write_to_path(folder / "machine.pem")
    machine.private_key_pem.write_to_path(folder / "machine.key")
    settings = {"REQUIRE_ENCRYPTION": "True", "TLS__CA_FILE": folder / "ca.pem"}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings[f"TLS__{role}__CERT"] = folder / "machine.pem"
        settings[f"TLS__{role}__KEY"] = folder / "machine.key"
    return {f"DASK_DISTRIBUTED__COMM__{key}": str(value) for key, value in settings.items()}


@pytest.mark.slow
def test_a_cluster_with_tls_serves_only_a_client_with_a_certificate(
    lab, index, cluster, bwrap, tmp_path
):
    lab.widget_matrix(index, "bp")
    tls = tls_settings(tmp_path)
    address, _ = cluster(index, tls)
    command = ("matrix", "--scheduler", address, "--engine", bwrap, "--json")
    (message,) = lab.finish(lab.start(*command), 2).err.splitlines()
    assert "needs a certificate" in message
    (tmp_path / "stranger").mkdir()
    lab.env |= tls_settings(tmp_path / "stranger")
    (message,) = lab.finish(lab.start(*command), 3).err.splitlines()
    assert "certificate does not match" in message
    lab.env |= tls
    cells = lab.finish(lab.start(*command)).cells()
    assert (cells["demo@widget-1.0"], cells["demo@widget-1.1"]) == ("bug", "pass")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "settings", "status", "words"),
    [
        ("tcp://127.0.0.1:{port}", {}, 3, "does not answer"),
        ("tpc://127.0.0.1:{port}", {}, 2, "tcp://host:8786"),
        ("tcp://127.0.0.1:port", {}, 2, "tcp://host:8786"),
        ("tcp://127.0.0.1:{port}", {"REQUIRE_ENCRYPTION": "True"}, 2, "require encryption"),
        (
            "tls://127.0.0.1:{port}",
            {"TLS__CA_FILE": "lost.pem", "TLS__CLIENT__CERT": "lost.pem"},
            2,
            "cannot read a file",
        ),
    ],
)
def test_a_scheduler_out_of_reach_gives_one_message(lab, bwrap, address, settings, status, words):
    lab.write("step.py", script("pass"))
    lab.env |= {f"DASK_DISTRIBUTED__COMM__{key}": value for key, value in settings.items()}
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = address.format(port=unanswered.getsockname()[1])
        process = lab.start("run", "step.py", "--scheduler", address, "--engine", bwrap)
        (message,) = lab.finish(process, status).err.splitlines()
    assert words in message


@pytest.mark.slow
def test_a_killed_worker_loses_no_cell(lab, index, quick, cluster, bwrap):
    lab.widget_matrix(index, "bbbppp")
    slow = "import time, widget; open('started', 'w'); time.sleep(1); widget.check()"
    lab.write("cases/demo/load.py", script(slow, "widget"))
    address, (victim, _) = cluster(index)
    process = lab.start("matrix", "--scheduler", address, "--engine", bwrap, "--json")
    wait_for(lambda: list(victim.cache.glob("running/*/*/work/started")))
    victim.process.kill()
    assert lab.finish(process).cells() == quick("matrix").cells()


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_scheduler_without_fixedin_is_refused_on_connecting(lab, index, cluster, quick):
    lab.widget_matrix(index, "p")
    hide = """
import importlib.metadata as m
find = m.distribution
m.distribution = lambda name: find(name.replace("fixedin", "not-installed"))
"""
    lab.write("hidden/sitecustomize.py", hide)
    address, _ = cluster(index, for_the_scheduler={"PYTHONPATH": str(lab.root / "hidden")})
    done = quick("matrix", "--scheduler", address, status=3)
    assert "The Dask scheduler has no fixedin. Install fixedin" in done.err
