from itertools import pairwise

import pytest


@pytest.mark.slow
def test_doctor_runs_a_container_and_resolves_a_package(lab, index, engines):
    lab.use(index)
    index.add("numpy", "1.0", "2024-03-01")
    checks = {check["name"]: check for check in lab.json("doctor")["checks"]}
    assert all(checks[name]["ok"] for name in (*engines, "index", "disk", "memory"))
    assert all("ran Python in a container" in checks[name]["detail"] for name in engines)
    assert "resolved numpy 1.0" in checks["index"]["detail"]


@pytest.mark.slow
def test_each_failure_comes_with_a_command(lab, index, bwrap):
    lab.use(index)
    index.status = 503
    done = lab("doctor", env={"DOCKER_HOST": f"unix://{lab.root}/no.sock"}, status=3)
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    after = {line.split()[1]: fix for line, fix in pairwise(lines)}
    assert "no  index" in done.out and after["index"].startswith("fix: export UV_DEFAULT_INDEX=")
    assert after["docker"] == "fix: sudo systemctl start docker"
