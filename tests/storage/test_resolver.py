"""The dating rule, with the real uv against an index whose history the test writes."""

import base64

import pytest
from support.index import Index

from fixedin.errors import BadInput, LabError, Unavailable
from fixedin.lab.folder import Lab
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor
from fixedin.outside.uv import Uv
from fixedin.running.services import Options, Services


@pytest.fixture
def lock(lab, index, monkeypatch):
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.chdir(lab.root)

    def lock(*requires, **more):
        services = Services(Lab(lab.root), Options(), Monitor())
        origins = (("widget", "step.py: dependencies"), ("nunpy", "step.py: dependencies"))
        try:
            found = services.locks.lock(EnvSpec(requires, origins=origins, **more))
        finally:
            services.cache.close()
        return found.versions | {"python": found.minor}

    return lock


def test_a_release_gets_the_dependencies_and_the_python_of_its_day(lock, index):
    index.add("dep", "1", "2021-01-01")
    index.add("dep", "2", "2021-06-02")
    index.add("widget", "1.0", "2021-06-01", requires=["dep"])
    assert lock("widget==1.0") == {"python": "3.9", "widget": "1.0", "dep": "1"}
    assert lock("widget==1.*") == {"python": "3.9", "widget": "1.0", "dep": "1"}


def test_python_steps_down_until_it_resolves(lock, index):
    index.add("dep", "1", "2021-01-01", tag="cp37-cp37m-manylinux1_x86_64.manylinux2014_aarch64")
    index.add("widget", "1.0", "2021-06-01", requires=["dep"])
    assert lock("widget==1.0")["python"] == "3.7"


def test_an_older_pin_keeps_its_own_dependencies(lock, index):
    for version, day in (("1", "2024-01-01"), ("2", "2024-03-01"), ("3", "2024-05-01")):
        index.add("dep", version, day)
    index.add("oldest", "1.0", "2024-02-01", requires=["dep"])
    index.add("older", "1.0", "2024-04-01", requires=["dep"])
    index.add("widget", "1.0", "2024-06-01", requires=["dep"])
    index.add("widget", "2.0", "2024-06-02", requires=["dep>=3"])
    assert lock("dep", "older==1.0", "oldest==1.0", "widget==1.0")["dep"] == "1"
    assert lock("oldest==1.0", "widget==2.0")["dep"] == "3"


def test_only_a_dependency_that_had_no_wheel_comes_later(lock, index):
    index.add("dep", "1", "2022-01-01")
    index.add("dep", "2", "2022-07-01")
    index.add("late", "1", "2023-02-01")
    index.add("late", "2", "2024-01-01")
    index.add("widget", "1.0", "2022-06-01", requires=["dep", "late"])
    assert lock("widget==1.0") == {"python": "3.10", "widget": "1.0", "dep": "1", "late": "1"}


def test_a_yanked_release_is_locked_when_pinned(lock, index):
    index.add("widget", "1.0", "2024-01-01", yanked=True)
    assert lock("widget==1.0")["widget"] == "1.0"


def test_two_builds_of_a_library_are_never_locked_together(lock, index):
    index.add("opencv-python", "1.0", "2024-01-01")
    index.add("opencv-python-headless", "2.0", "2024-01-01")
    index.add("widget", "1.0", "2024-02-01", requires=["opencv-python-headless"])
    assert set(lock("opencv-python==1.0", "widget==1.0")) == {"python", "opencv-python", "widget"}


def test_an_images_own_index_needs_no_upload_times(lock, index):
    own = Index()
    own.add("private", "1.0", None, requires=["inner", "dep"])
    own.add("inner", "1.0", None)
    index.add("dep", "1", "2024-01-01")
    index.add("dep", "2", "2024-03-01")
    index.add("widget", "1.0", "2024-02-01")
    found = lock("private==1.0", "widget==1.0", index=own.url)
    own.stop()
    assert (found["private"], found["inner"], found["dep"]) == ("1.0", "1.0", "1")


@pytest.mark.parametrize("uploaded", ["2026-01-01", None], ids=["misdated", "undated"])
def test_torch_from_pytorchs_index_gets_the_numpy_of_its_release_day(
    lock, index, monkeypatch, uploaded
):
    monkeypatch.setattr(Uv, "torch_cpu_index", lambda _: "https://localhost/whl/cpu")
    pytorch = Index()
    index.add("torch", "2.2.2", "2024-03-27", requires=["numpy"])
    pytorch.add("torch", "2.2.2+cpu", uploaded, requires=["numpy"])
    for version, day in (("1.26", "2023-09-01"), ("2.0", "2024-06-16")):
        index.add("numpy", version, day)
        pytorch.add("numpy", version, uploaded)
    found = lock("torch==2.2.2+cpu", index=pytorch.url.replace("127.0.0.1", "localhost"))
    pytorch.stop()
    assert found == {"python": "3.12", "torch": "2.2.2+cpu", "numpy": "1.26"}


def test_a_conflict_is_unavailable_with_uvs_reason(lock, index):
    index.add("dep", "1", "2024-01-01")
    index.add("widget", "1.0", "2024-02-01", requires=["dep>=2"])
    with pytest.raises(Unavailable, match=r"Because .* on dep>=2"):
        lock("dep==1", "widget==1.0")


def test_an_override_cannot_swap_the_version(lock, index):
    index.history("widget", "pp")
    with pytest.raises(Unavailable, match="override"):
        lock("widget==1.1", overrides=("widget==1.0",))


def test_unknown_names_and_versions_are_bad_input(lock, index):
    index.add("widget", "4.6.0.66", "2024-01-01")
    with pytest.raises(BadInput, match=r"step.py: dependencies: .*Did you mean '4.6.0.66'"):
        lock("widget==4.6.0")
    with pytest.raises(BadInput, match=r"no package 'nunpy'. Did you mean 'numpy'"):
        lock("nunpy")


@pytest.mark.parametrize("status", [401, 403, 500])
def test_a_refusing_index_is_the_labs_error(lock, index, status):
    index.status = status
    with pytest.raises(LabError):
        lock("widget==1.0")


def test_a_named_indexs_credentials_are_used_and_never_shown(lock, index, monkeypatch):
    index.history("widget", "pp")
    index.authorization = "Basic " + base64.b64encode(b"me:hunter2").decode()
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"my-mirror={index.url}")
    monkeypatch.setenv("UV_INDEX_MY_MIRROR_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_MY_MIRROR_PASSWORD", "hunter2")
    assert lock("widget==1.0")["widget"] == "1.0"
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("://", "://me:hunter3@"))
    with pytest.raises(LabError) as refusal:
        lock("widget==1.1")
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    ("pin", "advice"),
    [
        ("0.4.12", "It may have been removed. The nearest are 0.4.11 and 0.4.13."),
        ("0.3.14", "It may have been removed. The oldest is 0.4.11."),
        ("1.26.5", "It may have been removed. The newest is 1.26.4."),
        ("1.62.4", "Did you mean '1.26.4'?"),
        ("1.264", "Did you mean '1.26.4'?"),
    ],
)
def test_only_a_typo_gets_a_guess_at_the_release(lock, index, pin, advice):
    for version in ("0.4.11", "0.4.13", "0.4.21", "1.26.4"):
        index.add("widget", version, "2024-01-01")
    with pytest.raises(BadInput) as raised:
        lock(f"widget=={pin}")
    assert str(raised.value).endswith(f"widget has no release {pin} on the index. {advice}")
