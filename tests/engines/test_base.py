import subprocess

import pytest
from support.labs import script

# What auditwheel's policies up to manylinux_2_34 let a wheel expect of the system.
MANYLINUX = """libgcc_s.so.1 libstdc++.so.6 libm.so.6 libdl.so.2 librt.so.1 libc.so.6 libnsl.so.1
libutil.so.1 libpthread.so.0 libresolv.so.2 libanl.so.1 libatomic.so.1 libX11.so.6 libXext.so.6
libXrender.so.1 libICE.so.6 libSM.so.6 libGL.so.1 libgobject-2.0.so.0 libgthread-2.0.so.0
libglib-2.0.so.0 libz.so.1 libexpat.so.1"""


@pytest.mark.slow
def test_it_has_every_library_that_manylinux_allows(lab, quick):
    body = f"import ctypes\nfor name in {MANYLINUX.split()}: ctypes.CDLL(name)"
    lab.write("step.py", script(body, python="3.6"))  # which brings no libexpat of its own
    result = quick("run", "step.py").json
    assert result["verdict"] == "pass", result["log"]


def test_its_loader_finds_a_driver_that_a_cdi_hook_names(lab, bwrap):
    root = next(lab.cache.glob("bases/*/root"))
    lab.write("conf/00-nvcr.conf", "/opt/driver\n")
    lab.write("driver/libcuda.so.1", (root / "usr/lib/libz.so.1").read_bytes())
    program = next(lab.cache.glob("tools/bubblewrap-*/bin/bwrap"))
    mounts = ["--ro-bind", root, "/", "--tmpfs", "/tmp"]
    mounts += ["--ro-bind", lab.root / "conf", "/etc/ld.so.conf.d"]
    mounts += ["--ro-bind", lab.root / "driver", "/opt/driver"]
    ldconfig = ["/usr/sbin/ldconfig", "-vNX"]
    done = subprocess.run([program, "--unshare-user", *mounts, *ldconfig], capture_output=True)
    assert b"/opt/driver:" in done.stdout and b"libcuda.so.1" in done.stdout
