import functools
import json
import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings
from support import forked
from support.downloads import Downloads
from support.elsewhere import cluster, own_recipe  # noqa: F401
from support.github import GitHub
from support.index import Index
from support.labs import PYTHON, TestLab, missing, script

ENGINES = os.environ.get("FIXEDIN_TEST_ENGINES", "docker bwrap").split()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=300, database=None
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"seed", "browser"} & set(item.fixturenames):
            item.add_marker("real")
        if "models_cache" in item.fixturenames:  # the first of these downloads the runtimes
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # With it, each of the many commands that the tests start would compile fixedin again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("FIXEDIN_CACHE", str(tmp_path_factory.mktemp("cache")))
        forked.preload()
        yield


@pytest.fixture
def index():
    served = Index()
    yield served
    served.stop()


@pytest.fixture
def github():
    served = GitHub()
    yield served
    served.stop()


@pytest.fixture(scope="session")
def seed(tmp_path_factory, worker_id):
    """A cache with the base and one Python, for all workers; and what ails each engine."""
    base = tmp_path_factory.getbasetemp()
    cache = (base if worker_id == "master" else base.parent) / "seed"
    lab = TestLab(tmp_path_factory.mktemp("seeding") / "lab", cache)
    lab.write("empty.py", script("", python=PYTHON))
    runs = {
        name: lab("run", "empty.py", "--engine", name, "--json", status=None)
        for name in sorted({"docker", "bwrap", *ENGINES})
    }
    return cache, {engine: json.loads(done.out).get("reason") for engine, done in runs.items()}


@pytest.fixture(scope="session")
def downloads(tmp_path_factory, seed):
    spares = tmp_path_factory.mktemp("downloads")
    yield Downloads(seed[0], spares)
    shutil.rmtree(spares, ignore_errors=True)


@pytest.fixture
def make_lab(tmp_path, downloads):
    """Labs whose caches are their own, and start with no lock, environment or record."""
    with ExitStack() as caches:

        def make(name="lab"):
            cache = caches.enter_context(downloads.lent_to(tmp_path / f"{name}-cache"))
            return TestLab(tmp_path / name, cache)

        yield make


@pytest.fixture
def lab(make_lab):
    return make_lab()


@pytest.fixture(scope="module")
def warm_cache(tmp_path_factory, downloads):
    with downloads.lent_to(tmp_path_factory.mktemp("warm") / "cache") as cache:
        yield cache


@pytest.fixture
def warm_lab(tmp_path, warm_cache):
    """A lab that keeps the environments of the module's earlier tests, but not their records."""
    shutil.rmtree(warm_cache / "records", ignore_errors=True)
    return TestLab(tmp_path / "lab", warm_cache)


@pytest.fixture
def plain_lab(tmp_path):
    """A lab for commands that run no container."""
    return TestLab(tmp_path / "lab", tmp_path / "cache")


def _engine(seed, name):
    if problem := seed[1][name]:
        missing(f"a working {name}: {problem}")
    return name


@pytest.fixture(params=ENGINES)
def engine(request, seed):
    return _engine(seed, request.param)


@pytest.fixture
def engines(seed):
    return [_engine(seed, name) for name in ("docker", "bwrap")]


@pytest.fixture
def bwrap(seed):
    return _engine(seed, "bwrap")


@pytest.fixture
def docker_client(seed):
    import docker

    _engine(seed, "docker")
    return docker.from_env(timeout=900)


@pytest.fixture
def relay(docker_client):
    from support.daemon import Relay

    started = Relay()
    yield started
    started.stop()


@pytest.fixture
def quick(lab, seed):
    """The lab's commands on the quicker engine, for tests that are not about engines."""
    name = "docker" if seed[1]["bwrap"] else "bwrap"
    return functools.partial(_with_engine, lab, _engine(seed, name))


def _with_engine(lab, engine, *arguments, **options):
    return lab(*arguments, "--engine", engine, "--json", **options)
