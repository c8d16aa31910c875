"""Each wheel is kept by itself, and a set of them that fits together needs no resolver."""

import itertools
from datetime import UTC, datetime

import pytest
from support.labs import script

from fixedin.errors import Unavailable
from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor
from fixedin.outside import host
from fixedin.outside.uv import Query
from fixedin.running.services import Options, Services
from fixedin.storage.whole_sets import whole_set

PYTHON = "3.12.1"
PLATFORM = host.wheel_platform(False)


def test_wheels_that_came_together_keep_only_their_own_files(lab, index, quick):
    lab.use(index)
    for name in ("a", "b"):
        shared = {"space/__init__.py": f"OWNER = '{name}'", f"space/{name}.py": ""}
        index.add(name, "1.0", "2024-03-01", extra=shared)
    index.add("c", "1.0", "2024-03-01", extra={"own/data.txt": ""})
    lab.write("all.py", script("import space.a, space.b, own", "a==1.0", "b==1.0", "c==1.0"))
    assert quick("run", "all.py").json["verdict"] == "pass"
    for name in ("a", "b"):
        body = f"""
            import importlib.util, os, space
            assert space.OWNER == '{name}' and not importlib.util.find_spec('own')
            assert sorted(os.listdir(space.__path__[0])) == ['__init__.py', '{name}.py']
        """
        lab.write("one.py", script(body, f"{name}==1.0"))
        index.requests.clear()
        assert quick("run", "one.py").json["reason"] == ""
        assert not [path for path in index.requests if path.startswith("/files/")]


def test_an_empty_folder_of_libraries_costs_no_second_install(lab, index, quick):
    lab.use(index)
    index.add("a", "1.0", "2024-03-01", extra={"a.libs/": ""})
    index.add("b", "1.0", "2024-03-01")
    lab.write("both.py", script("import a, b", "a==1.0", "b==1.0"))
    assert quick("run", "both.py").json["verdict"] == "pass"
    assert len(list(lab.cache.glob("unpacked/[ab]--1.0--*/[ab].py"))) == 2
    assert not list(lab.cache.glob("unpacked/*/a.libs")), "only a second install would keep it"


@pytest.fixture
def services(plain_lab, index, monkeypatch):
    """It has every wheel of an index with extras, markers, a cap, a yank and a late release."""
    monkeypatch.setenv("FIXEDIN_CACHE", str(plain_lab.cache))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    of_app = ["lib<2", "fast; extra == 'speed'", "old; python_version < '3.8'"]
    index.add("app", "1", "2024-01-01", requires=of_app, metadata="Provides-Extra: speed\n")
    index.add("app", "2", "2024-02-01", requires=["lib[more]>=2"])
    index.add("lib", "1", "2024-01-01")
    of_lib = ["fast; extra == 'more'"]
    index.add("lib", "2", "2024-02-01", requires=of_lib, metadata="Provides-Extra: more\n")
    index.add("lib", "3", "2024-06-01", yanked=True)
    index.add("fast", "1", "2024-01-01")
    index.add("old", "1", "2024-01-01")
    made = Services(Lab(plain_lab.root), Options(), Monitor())
    for pin in ("app==1", "app==2", "lib==1", "lib==2", "lib==3", "fast==1", "old==1"):
        others = tuple({"app", "lib", "fast", "old"} - {pin.partition("=")[0]})
        found = made.uv.resolve(Query((pin,), PYTHON, PLATFORM, excludes=others))
        made.environments.folder(Lock(PYTHON, PLATFORM, None, found.packages), EnvSpec(()))
    yield made
    made.close()


def queries():
    for root, app, lib in itertools.product(("app", "app[speed]"), "12", "123"):
        versions = {"app": app, "lib": lib, "fast": "1", "old": "1"}
        pins = tuple(f"{name}=={version}" for name, version in versions.items())
        start = Query((f"{root}=={app}",), PYTHON, PLATFORM).__dict__
        yield Query(**start | {"constraints": pins})
        yield Query(**start | {"overrides": pins[:2]})
        yield Query(**start | {"overrides": pins})
        yield Query(**start | {"preferences": versions})
        yield Query(**start | {"preferences": versions, "day": datetime(2024, 1, 9, tzinfo=UTC)})


def test_where_it_answers_it_gives_what_uv_gives(services):
    answered = 0
    for query in queries():
        if found := whole_set(query, services.index, services.environments.wheels):
            answered += 1
            assert found == services.uv.resolve(query), query
    assert answered >= 10


def test_a_conflict_and_a_free_choice_are_left_to_uv(services):
    conflict = Query(("app==1",), PYTHON, PLATFORM, constraints=("lib==2",))
    for query in (conflict, Query(("app==1",), PYTHON, PLATFORM)):
        assert whole_set(query, services.index, services.environments.wheels) is None
    with pytest.raises(Unavailable):
        services.uv.resolve(conflict)
