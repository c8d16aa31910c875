import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from support.labs import script

from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor
from fixedin.storage.cache import Cache
from fixedin.storage.environments import Environments
from fixedin.storage.room import Room
from fixedin.storage.unpacked import UnpackedWheels

MB = 1_000_000


def heavy_lab(lab, index, size):
    """Two releases that share one dependency. The index claims that each wheel has this size."""
    lab.use(index)
    index.add("shared", "1.0", "2024-03-01", size=size)
    index.history("widget", "bpu", requires=["shared"], size=size)
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/demo.py", script("import widget; widget.check()", "widget"))


def test_a_plan_counts_each_missing_wheel_once_and_runs_and_writes_nothing(lab, index, quick):
    heavy_lab(lab, index, 200 * MB)
    before = lab.files(".")
    plan = quick("matrix", "--plan")
    assert plan.json["download_bytes"] == 600 * MB < plan.json["disk_bytes"]
    assert [bool(cell["unavailable"]) for cell in plan.json["cells"]] == [False, False, True]
    assert "Cells: 2 to run, 1 unavailable.\nSize: about 600 MB to download" in plan.err
    assert lab.files(".") == before
    assert not (lab.cache / "environments").exists() and not (lab.cache / "records").exists()
    first = quick("matrix", "--image", "widget-1.0").err
    assert first.index("about 400 MB to download, and") < first.index("installing widget 1.0")
    plan = quick("matrix", "--plan").json
    assert plan["download_bytes"] == 200 * MB
    assert [cell["cached"] for cell in plan["cells"]] == [True, False, False]


def test_stored_cells_need_nothing_even_after_pruning(lab, index, quick):
    heavy_lab(lab, index, 200 * MB)
    quick("matrix")
    for part in ("environments", "unpacked"):
        shutil.rmtree(lab.cache / part)
    assert quick("matrix", "--plan").json["disk_bytes"] == 0
    assert quick("matrix", "--plan", "--rerun").json["download_bytes"] == 600 * MB


def test_a_plan_from_an_empty_cache_counts_python_and_fetches_no_base(make_lab, plain_lab, index):
    heavy_lab(plain_lab, index, 200 * MB)
    assert 650 * MB < plain_lab.json("matrix", "--plan")["download_bytes"] < 900 * MB
    assert not [part for part in ("bases", "pythons") if (plain_lab.cache / part).exists()]


@pytest.mark.parametrize("command", ["matrix", "run demo --with widget==1.0"])
def test_a_run_that_the_disk_cannot_hold_stops_before_it_installs(lab, index, quick, command):
    heavy_lab(lab, index, 10**15)
    assert "One run needs about" in quick("matrix", "--plan").notes
    assert "Nothing was run" in quick(*command.split(), status=3).json["error"]
    assert not (lab.cache / "environments").exists()


@pytest.mark.slow
def test_a_plan_says_when_sizes_are_unknown_and_fails_when_the_index_does(lab, index, quick):
    heavy_lab(lab, index, 0)
    assert "no size for shared, widget" in quick("matrix", "--plan").notes
    lab.write("cases/demo.py", script("", "widget", "shared"))
    index.status = 503
    assert "did not answer" in quick("matrix", "--plan", status=3).err


class SlowUv:
    """Each install waits a little for another to start beside it."""

    def __init__(self):
        self.side_by_side = False
        self._both = threading.Barrier(2)

    def install(self, lock, index, links, target, downloads, downloaded):
        try:
            if len(lock.packages) == 1:  # it is installed again, from what was downloaded
                return
            self._both.wait(0.5 if lock.size > 100 * MB else 60)
            self.side_by_side = True
        except threading.BrokenBarrierError:
            pass
        downloaded(lock.packages[0].name)


@pytest.mark.parametrize(("size", "side_by_side"), [(400 * MB, False), (10 * MB, True)])
def test_large_environments_install_one_at_a_time_with_their_bytes(tmp_path, size, side_by_side):
    said = []

    class Listener(Monitor):
        def task(self, text, announce=True):
            said.append(text)
            return nullcontext(said.append)

    monitor, uv = Listener(), SlowUv()
    cache = Cache(tmp_path, monitor)
    unpacked = UnpackedWheels(cache, uv, None, monitor)
    environments = Environments(cache, Room(cache, uv, monitor), unpacked, None, None, monitor)
    wheels = [(Locked(name, "1.0", (), size), Locked(f"{name}2", "1.0", (), size)) for name in "ab"]
    locks = [Lock("3.12.1", "linux", None, packages) for packages in wheels]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda lock: environments.folder(lock, EnvSpec(("a", "b"))), locks))
    assert uv.side_by_side is side_by_side
    assert f"installing a 1.0 ({2 * size // MB} MB to download)" in said
    assert f"got a; {size // MB} MB of {2 * size // MB} MB" in said
