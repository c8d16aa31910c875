"""Handing over a GPU, as far as it can be checked without one. The driver here is a mock."""

import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from support.labs import missing

from fixedin.commands.doctor import can_run, examine
from fixedin.engines.bubblewrap import gpu_arguments
from fixedin.engines.docker_daemon import Daemon
from fixedin.engines.protocol import Container
from fixedin.errors import Unavailable
from fixedin.lab.folder import Lab
from fixedin.model import Limits
from fixedin.monitor import Monitor
from fixedin.outside import host, nvidia
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench

# The calls as NVIDIA's driver API documents them. Its kernel is this loop.
MOCK_DRIVER = r"""
char *getenv(const char *), *strcpy(char *, const char *);
void *memcpy(void *, const void *, unsigned long);
static unsigned memory[1024];
int cuInit(unsigned flags) { return getenv("MOCK_NO_DEVICE") ? 100 : 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "MOCK_NAME"); return 0; }
int nvmlInit_v2(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { strcpy(text, "525.105.17"); return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = memory; return 0; }
int cuCtxSetCurrent(void *context) { return context == memory ? 0 : 201; }
int cuModuleLoadData(void **module, const char *ptx) { *module = memory; return 0; }
int cuModuleGetFunction(void **kernel, void *module, char *name) { *kernel = memory; return 0; }
int cuMemAlloc_v2(void **at, unsigned long size) { *at = memory; return 0; }
int cuLaunchKernel(void *kernel, int gx, int gy, int gz, int threads, int by, int bz, int shared,
                   void *stream, unsigned ***parameters, void *extra) {
    for (int n = 0; n < threads; n++) (*parameters[0])[n] = n * n;
    return getenv("CUDA_VISIBLE_DEVICES") ? 0 : 719;
}
int cuMemcpyDtoH_v2(void *to, void *from, unsigned long size) { memcpy(to, from, size); return 0; }
"""


def build_driver(folder, name):
    if not shutil.which("gcc"):
        missing("gcc")
    folder.mkdir()
    source = MOCK_DRIVER.replace("MOCK_NAME", name)
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "libcuda.so.525.105.17"]
    subprocess.run(command, input=source, text=True, check=True)
    for link in ("libcuda.so.1", "libnvidia-ml.so.1", "libcudart.so.12"):
        (folder / link).symlink_to("libcuda.so.525.105.17")
    return folder


@pytest.fixture
def driver(tmp_path, monkeypatch):
    folder = build_driver(tmp_path / "first", "Mock T4")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    nvidia.driver.cache_clear()
    yield folder
    nvidia.driver.cache_clear()


def test_the_driver_is_asked_and_is_the_one_that_the_loader_takes(driver, monkeypatch):
    other = build_driver(driver.with_name("second"), "Mock A10")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{driver}:{other}")
    assert host.gpu() == "Mock T4, driver 525.105.17"
    assert nvidia.driver().folders == (driver,)


def test_a_driver_that_does_not_start_is_no_gpu(driver, monkeypatch):
    monkeypatch.setenv("MOCK_NO_DEVICE", "1")
    assert host.gpu() is None


def test_bubblewrap_is_given_the_devices_and_only_the_drivers_libraries(driver):
    arguments = " ".join(gpu_arguments([Path("/dev/nvidia0")], nvidia.driver()))
    assert "--dev-bind /dev/nvidia0 /dev/nvidia0" in arguments
    assert [word for word in arguments.split() if word.startswith("/opt/driver/")] == [
        "/opt/driver/libcuda.so.1",
        "/opt/driver/libcuda.so.525.105.17",
        "/opt/driver/libnvidia-ml.so.1",
    ]
    with pytest.raises(Unavailable, match="needs a GPU"):
        gpu_arguments([], nvidia.driver())


def test_doctor_runs_its_cuda_program_through_the_hand_over(lab, index, driver, bwrap, monkeypatch):
    lab.use(index)
    monkeypatch.setattr(os, "environ", lab.env | {"CUDA_VISIBLE_DEVICES": "1"})
    monkeypatch.setattr("fixedin.commands.doctor.worth_trying", lambda: [bwrap])

    def cuda_check(*devices):
        def handed_over(_, found):
            return [*gpu_arguments([Path("/dev/null")], found), *devices]

        monkeypatch.setattr("fixedin.engines.bubblewrap.gpu_arguments", handed_over)
        with Workbench(Lab(lab.root), Options(), Monitor()) as bench:
            checks = examine(bench.services, with_gpu=True)
        assert can_run(checks) is checks[-1].ok
        return checks[-1]

    device = ("--dev-bind", "/dev/null", "/dev/nvidia0")
    assert cuda_check(*device).detail.startswith("a kernel gave the right numbers on Mock T4")
    without = cuda_check()
    assert "the engine gave it no GPU" in without.detail and "nvidia-modprobe" in without.fix
    del os.environ["CUDA_VISIBLE_DEVICES"]
    assert "cuLaunchKernel failed with CUDA error 719" in cuda_check(*device).detail


@pytest.mark.parametrize(
    ("gpu", "product", "wanted"),
    [
        (False, "Engine", []),
        (True, "Engine", [("", [], [["gpu"]])]),
        (True, "Podman Engine", [("cdi", ["nvidia.com/gpu=all"], [])]),
    ],
)
def test_a_daemon_is_asked_for_the_gpu_only_when_needed(monkeypatch, gpu, product, wanted):
    client = MagicMock()
    client.api.version.return_value = {"Version": "5.4", "Components": [{"Name": product}]}
    monkeypatch.setattr("docker.from_env", lambda **_: client)
    job = Container((), Path(), Path(), Path(), Path(), Limits(), gpu=gpu)
    with Daemon("docker", MagicMock(), MagicMock(), Monitor()).container("image", job, [], {}):
        requests = client.api.create_host_config.call_args.kwargs["device_requests"] or []
    assert [(one.driver, one.device_ids, one.capabilities) for one in requests] == wanted
