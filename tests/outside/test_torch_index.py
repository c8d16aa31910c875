"""--torch cpu, against a mock with the habits of PyTorch's index."""

import pytest
from support.index import Index
from support.labs import script

from fixedin.monitor import Monitor
from fixedin.outside.uv import Uv

BROKEN = "def check(): raise ValueError('the bug')"
RELEASES = [("2.1.0", "2024-01-10", BROKEN), ("2.2.2", "2024-03-27", BROKEN)]
RELEASES += [("2.3.0", "2024-07-24", "def check(): pass")]


@pytest.fixture(params=["2026-01-01", None], ids=["misdated", "undated"])
def cpu(request, lab, index):
    served = Index()
    served.absent_status = 403
    served.only_html = True
    lab.use(index)
    lab.env["FIXEDIN_TORCH_CPU_INDEX"] = served.url
    index.add("cuda", "12", "2023-01-01")
    index.add("numpy", "1.26", "2023-09-01")
    index.add("numpy", "2.0", "2024-06-16")
    served.add("numpy", "99", "2020-01-01")
    for version, day, code in RELEASES:
        index.add("torch", version, day, code, ["numpy", "cuda"])
        served.add("torch", f"{version}+cpu", request.param, code, ["numpy"])
    yield served
    served.stop()


def test_only_torch_comes_from_it_and_is_dated_by_the_default_index(lab, index, quick, cpu):
    lab.write("repro.py", script("import torch", "torch==2.2.2"))
    result = quick("run", "repro.py", "--torch", "cpu").json
    assert result["verdict"] == "pass"
    del result["versions"]["python"]
    assert result["versions"] == {"numpy": "1.26", "torch": "2.2.2+cpu"}
    assert (result["steps"][0]["day"], result["steps"][0]["undated"]) == ("2024-03-27", [])
    assert not [path for path in index.requests if path.startswith(("/files/torch", "/files/cuda"))]
    assert not [path for path in cpu.requests if "numpy" in path]
    assert quick("run", "repro.py").json["versions"]["torch"] == "2.2.2"


def test_a_torch_that_only_a_dependency_names_is_the_one_of_the_day(lab, index, quick, cpu):
    index.add("app", "1.0", "2024-04-01", requires=["torch"])
    lab.write("repro.py", script("import torch", "app==1.0"))
    assert quick("run", "repro.py", "--torch", "cpu").json["versions"]["torch"] == "2.2.2+cpu"


def test_a_bisect_names_the_releases_and_confirms_the_cause(lab, quick, cpu):
    lab.write("repro.py", script("import torch; torch.check()", "torch==2.2.2"))
    found = quick("bisect", "repro.py", "torch", "--torch", "cpu").json
    (boundary,) = found["boundaries"]
    assert (found["pin"], boundary["cause"], boundary["finding"]) == (
        ">=2.3.0",
        ["torch"],
        "follows",
    )
    assert all(probe["versions"]["torch"].endswith("+cpu") for probe in found["probes"])


def test_a_labs_usual_locks_stay_and_its_check_passes(lab, quick, cpu):
    lab.write("images/torch.toml", 'sweep = { package = "torch", versions = ">=2.2" }')
    lab.write("cases/demo.py", script("import torch; torch.check()", "torch"))
    quick("matrix")
    usual = lab.files("images/locks")
    checked = quick("matrix", "--check", "--torch", "cpu")
    assert checked.cells("versions")["demo@torch-2.2"]["torch"] == "2.2.2+cpu"
    quick("matrix", "--torch", "cpu")
    lab("lock")
    locks = lab.files("images/locks")
    assert usual.items() <= locks.items()
    assert sum(b"+cpu" in content for content in locks.values()) == 2
    assert b"://" not in b"".join(locks.values())


def test_a_release_that_it_lacks_is_unavailable_and_not_the_large_build(lab, index, quick, cpu):
    index.add("torch", "2.4.0", "2024-08-01", requires=["cuda"])
    lab.write("repro.py", script("import torch", "torch==2.4.0"))
    result = quick("run", "repro.py", "--torch", "cpu").json
    assert result["verdict"] == "unavailable" and "CPU index has no torch 2.4.0" in result["reason"]
    lab.env["FIXEDIN_TORCH_CPU_INDEX"] = f"{cpu.root}/elsewhere"
    lab.write("repro.py", script("import torch", "torch==2.3.0"))
    assert "has no torch. Check" in quick("run", "repro.py", "--torch", "cpu", status=3).err


def test_steps_for_a_gpu_keep_the_default_build(lab, cpu):
    lab.write("images/torch.toml", 'packages = ["torch==2.2.2"]\ngpu = true')
    lab.write("cases/demo.py", script("import torch", "torch"))
    lab("lock", "--torch", "cpu")
    locks = lab.files("images/locks").values()
    assert locks and all(b'name = "cuda"' in content for content in locks)


def test_the_default_address_is_uvs_own(tmp_path):
    """uv is offline for this, so no request is made."""
    address = Uv(tmp_path / "uv", lambda: tmp_path, Monitor()).torch_cpu_index()
    assert address.startswith("https://") and address.endswith("/whl/cpu")
