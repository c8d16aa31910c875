"""Admission, and the parts of handing over a GPU that can be checked without one."""

from pathlib import Path
from unittest.mock import MagicMock

import pytest

from fixedin.engines.bubblewrap import gpu_arguments
from fixedin.engines.docker_daemon import Daemon
from fixedin.engines.protocol import Container
from fixedin.errors import Unavailable
from fixedin.model import Limits
from fixedin.monitor import Monitor
from fixedin.outside import host


def test_the_gpu_is_read_from_the_drivers_files(tmp_path):
    (tmp_path / "gpus/0000:01").mkdir(parents=True)
    (tmp_path / "gpus/0000:01/information").write_text("Model: \t NVIDIA T4\nIRQ: 1\n")
    (tmp_path / "version").write_text("NVRM version: NVIDIA UNIX x86_64 Kernel Module  525.105.17")
    assert host.gpu(tmp_path) == "NVIDIA T4, driver 525.105.17"
    assert host.gpu(tmp_path / "absent") is None


def test_bubblewrap_is_given_the_devices_and_only_the_drivers_libraries():
    listing = "".join(
        f"\t{name} (libc6,x86-64) => /usr/lib/{name}\n"
        for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libcudart.so.12", "libz.so.1")
    )
    arguments = " ".join(gpu_arguments([Path("/dev/nvidia0")], listing))
    assert "--dev-bind /dev/nvidia0 /dev/nvidia0" in arguments
    assert [word for word in arguments.split() if word.startswith("/opt/driver/")] == [
        "/opt/driver/libcuda.so.1",
        "/opt/driver/libnvidia-ml.so.1",
    ]
    with pytest.raises(Unavailable, match="needs a GPU"):
        gpu_arguments([], listing)


@pytest.mark.parametrize("gpu", [True, False])
def test_docker_is_asked_for_the_gpu_only_when_needed(monkeypatch, gpu):
    client = MagicMock()
    monkeypatch.setattr("docker.from_env", lambda **_: client)
    job = Container((), Path(), Path(), Path(), Path(), Limits(), gpu=gpu)
    with Daemon(MagicMock(), MagicMock(), Monitor()).container("image", job, [], {}):
        requests = client.api.create_host_config.call_args.kwargs["device_requests"]
    assert [each["Capabilities"] for each in requests or []] == ([[["gpu"]]] if gpu else [])
