"""The cache stays within FIXEDIN_CACHE_LIMIT, and drops nothing that is in use or is evidence."""

import os
import shutil
import subprocess
import threading
from types import SimpleNamespace

import pytest
from support.labs import script

from fixedin.locked import Lock, Locked
from fixedin.monitor import Monitor
from fixedin.storage.cache import Cache
from fixedin.storage.measuring import note_parts
from fixedin.storage.pruning import prune
from fixedin.storage.room import Room

MB = 1_000_000
NO_UV = SimpleNamespace(clean=lambda: None)


@pytest.fixture
def cache(tmp_path):
    made = Cache(tmp_path / "cache", Monitor())
    yield made
    made.close()


def add(cache, name, used, megabytes=0, parts=()):
    path = cache.root / name
    path.mkdir(parents=True)
    (path / "content").write_bytes(b"x" * megabytes * MB)
    if parts:
        note_parts(path, [cache.root / part for part in parts])
    os.utime(path, (used, used))
    return path


def left(cache):
    return sorted(
        path.name for kind in ("unpacked", "environments") for path in cache.root.glob(f"{kind}/*")
    )


def test_the_longest_unused_go_first_and_a_wheel_counts_as_used_with_its_environment(cache):
    add(cache, "unpacked/old", 1, 3)
    add(cache, "unpacked/middle", 2, 3)
    add(cache, "unpacked/new", 3, 3)
    add(cache, "environments/of-old", 4, parts=["unpacked/old"])
    assert prune(cache, NO_UV, 8 * MB) == 1
    assert left(cache) == ["new", "of-old", "old"]


def test_what_another_command_holds_stays_until_it_is_given_back(cache):
    add(cache, "unpacked/wheel", 1, 3)
    environment = add(cache, "environments/used", 2, parts=["unpacked/wheel"])
    other = Cache(cache.root, Monitor())
    with other.holding([environment]):
        with other.holding([environment]):
            pass
        assert prune(cache, NO_UV, 0) == 0
    assert prune(cache, NO_UV, 0) == 2
    other.close()


@pytest.mark.parametrize(
    ("setting", "free", "limit"),
    [
        ("", 500e9, 12e9),
        ("", 8e9, 4e9),
        ("5GB", 500e9, 5e9),
        ("900 mb", 8e9, 9e8),
        ("1TB", 10e9, 9e9),
    ],
)
def test_the_limit_is_less_on_a_small_disk(cache, monkeypatch, setting, free, limit):
    monkeypatch.setenv("FIXEDIN_CACHE_LIMIT", setting)
    monkeypatch.setattr(cache, "free_bytes", lambda: int(free))
    assert Room(cache, NO_UV, Monitor()).limit == limit


@pytest.mark.parametrize("setting", ["5", "lots", "-1GB", "5 GiBs"])
def test_a_limit_that_is_no_size_is_refused(plain_lab, setting):
    done = plain_lab("cache", env={"FIXEDIN_CACHE_LIMIT": setting}, status=2)
    assert f"FIXEDIN_CACHE_LIMIT: '{setting}' is not a size with its unit" in done.err


def test_runs_that_do_not_fit_together_take_turns(cache, monkeypatch):
    monkeypatch.setenv("FIXEDIN_CACHE_LIMIT", "1GB")
    room = Room(cache, NO_UV, Monitor())
    first, second = (Lock("3.12.1", "", None, (Locked(one, "1", (), 150 * MB),)) for one in "ab")
    entered = threading.Event()

    def run(lock):
        with room.taken_by(lock):
            entered.set()

    with room.taken_by(first):
        run(first)  # the same wheels take no more room
        entered.clear()
        threading.Thread(target=run, args=[second]).start()
        assert not entered.wait(0.2)
    assert entered.wait(60)


def disk_use(folder):
    return int(subprocess.check_output(["du", "-sB1", folder]).split()[0])


@pytest.mark.slow
def test_two_sweeps_at_once_that_are_larger_than_the_limit_lose_nothing(lab, index, bwrap):
    lab.use(index)
    index.history("widget", "bbbppp", extra={"weights.bin": "x" * 20 * MB})
    for name in ("first", "second"):
        body = f"import widget, os; assert os.path.getsize(os.path.dirname(widget.__file__) + '/weights.bin'); widget.check()  # {name}"  # noqa: E501
        lab.write(f"{name}.py", script(body, "widget"))
    shutil.rmtree(lab.cache / "conda", ignore_errors=True)
    limit = disk_use(lab.cache) + 50 * MB
    lab.env["FIXEDIN_CACHE_LIMIT"] = str(limit) + "B"
    options = ["--sweep", "widget", "--engine", bwrap, "--json"]
    both = [lab.start("matrix", f"{name}.py", *options) for name in ("first", "second")]
    for process in both:
        assert list(lab.finish(process).cells().values()) == ["bug"] * 3 + ["pass"] * 3
    assert disk_use(lab.cache) <= limit
    assert len(list(lab.cache.glob("records/*/*.gz"))) == 12
    assert len(list(lab.cache.glob("locks/*/*.lock"))) == 6
    assert all(lab("matrix", "first.py", *options).cells("cached").values())


@pytest.mark.slow
def test_a_limit_below_one_environment_still_gives_the_answer(lab, index, quick):
    lab.use(index)
    index.history("widget", "pb")
    lab.write("repro.py", script("import widget; widget.check()", "widget"))
    found = quick("bisect", "repro.py", "widget", env={"FIXEDIN_CACHE_LIMIT": "1MB"}).json
    assert found["pin"] == "<1.1"
    assert not [*lab.cache.glob("environments/*"), *lab.cache.glob("unpacked/*")]
    assert list(lab.cache.glob("records/*/*.gz")) and list(lab.cache.glob("locks/*/*.lock"))
