"""Daemons of other kinds. Each is the real one, made to describe itself as that kind does."""

import json
import os
from dataclasses import replace
from hashlib import sha256

import pytest
from support.labs import script

from fixedin.engines import bubblewrap
from fixedin.engines.docker_traits import Traits
from fixedin.engines.docker_users import ChosenUser, User
from fixedin.errors import LabError
from fixedin.monitor import Monitor
from fixedin.storage.cache import Cache

DOCKER = Traits("28.0", False, "x86_64", 8000, (), "/var/lib/docker", "box")


@pytest.fixture
def run(lab, relay):
    lab.write("step.py", script(""))
    lab.env["DOCKER_HOST"] = relay.address
    return lambda *options, **more: lab("run", "step.py", "--json", *options, **more)


def test_a_daemon_that_answers_and_runs_nothing_is_passed_over(lab, index, relay, run, bwrap):
    lab.use(index)
    relay.refusal = "cgroups: no such file"
    done = run()
    assert done.json["verdict"] == "pass"
    assert "engine: bwrap (Docker failed: cgroups: no such file)" in done.err
    assert "cgroups" in run("--engine", "docker", status=3).json["reason"]
    checks = {check["name"]: check for check in lab.json("doctor")["checks"]}
    assert not checks["docker"]["ok"] and "--engine" in checks["docker"]["fix"]


def test_a_daemon_is_tried_once_and_again_after_it_fails(relay, run, bwrap):
    def trials():
        return sum("written" in body["Entrypoint"][-1] for body in relay.created)

    run()
    run("--rerun")
    assert trials() == 1
    relay.refusal = "broken"
    assert run("--rerun", status=3).json["verdict"] == "error"
    assert "engine: bwrap" in run("--rerun").err


@pytest.mark.parametrize(
    ("info", "options"),
    [
        ({}, ["no-new-privileges"]),
        ({"SecurityOptions": ["name=selinux"]}, ["no-new-privileges", "label=disable"]),
        ({"DockerRootDir": "/var/snap/docker/common/var-lib-docker"}, []),
    ],
)
def test_selinux_and_the_snap_get_their_options(relay, run, info, options):
    relay.info = info
    assert run("--engine", "docker").json["verdict"] == "pass"
    assert (relay.created[-1]["HostConfig"].get("SecurityOpt") or []) == options


@pytest.mark.parametrize(
    ("traits", "works"),
    [
        (DOCKER, User(501, 20)),
        (DOCKER, User(0, 0)),  # Docker Desktop on Linux does not say that it is rootless
        (replace(DOCKER, security=("name=userns",)), User(501, 20, "host")),
        (replace(DOCKER, is_podman=True, security=("name=rootless",)), User(501, 20, "keep-id")),
    ],
)
def test_the_user_is_the_first_who_can_write(monkeypatch, tmp_path, traits, works):
    monkeypatch.setattr(os, "getuid", lambda: 501)
    monkeypatch.setattr(os, "getgid", lambda: 20)

    def attempt(user):
        if user != works:
            raise LabError("Permission denied")

    cache = Cache(tmp_path, Monitor())
    assert ChosenUser(cache, traits).get(attempt) == works
    assert ChosenUser(cache, traits).get(pytest.fail) == works


def test_memory_and_architecture_are_the_daemons(lab, index, relay, run):
    lab.widget_matrix(index, "p")
    relay.info = {"MemTotal": 512 << 20}
    checks = {check["name"]: check for check in lab.json("doctor", status=3)["checks"]}
    assert "only 512 MiB" in checks["memory"]["detail"]
    relay.info = {"Architecture": "aarch64"}
    pythons = next(lab.cache.glob("notes/pythons-*.json"))
    pythons.with_name("pythons-aarch64.json").write_text(pythons.read_text())
    lab("matrix", "--baked", "--plan")
    locks = [path.read_text() for path in lab.cache.glob("locks/*/*.aarch64.lock")]
    assert locks and all("aarch64-manylinux" in lock for lock in locks)


def test_the_current_docker_context_is_used(lab, relay, run):
    meta = {"Name": "other", "Metadata": {}, "Endpoints": {"docker": {"Host": relay.address}}}
    lab.write(f"docker/contexts/meta/{sha256(b'other').hexdigest()}/meta.json", json.dumps(meta))
    lab.write("docker/config.json", '{"currentContext": "other"}')
    del lab.env["DOCKER_HOST"]
    run("--engine", "docker", env={"DOCKER_CONFIG": str(lab.root / "docker")})
    assert relay.created


def test_podman_is_tried_after_docker(lab, relay, run):
    env = {"DOCKER_HOST": f"unix://{lab.root}/no.sock", "CONTAINER_HOST": relay.address}
    done = run(env=env)
    assert "engine: podman (Docker does not answer" in done.err and relay.created
    stopped = run("--engine", "podman", env={"CONTAINER_HOST": env["DOCKER_HOST"]}, status=3)
    assert "enable --now podman.socket" in stopped.json["reason"]


def test_where_apparmor_refuses_bubblewrap_the_command_is_given(monkeypatch, tmp_path):
    monkeypatch.setattr(bubblewrap, "_APPARMOR_LIMIT", tmp_path / "limit")
    assert "user.max_user_namespaces" in bubblewrap._how_to_allow()
    (tmp_path / "limit").write_text("1\n")
    command = "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
    assert bubblewrap._how_to_allow() == command
