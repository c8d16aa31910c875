"""What works in uv works in the lab's own client. Each test asks both."""

import base64
import os
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
import trustme
from support.index import Index as Served
from uv import find_uv_bin

from fixedin.errors import LabError, Unavailable
from fixedin.monitor import Monitor
from fixedin.outside import host
from fixedin.outside.index import Index
from fixedin.outside.uv import Query, Uv
from fixedin.storage.cache import Cache
from fixedin.storage.lock_cache import LockCache


class Clients:
    """uv and the lab's client, with the settings as they are now."""

    def __init__(self, folder):
        self.folder = folder
        self.uv = Uv(folder / "uv", lambda: folder, Monitor())
        self.index = Index(self.uv.index_settings, Monitor())

    def resolved(self, requirement):
        query = Query((requirement,), "3.12.0", host.wheel_platform(False))
        return self.uv.resolve(query).packages[0].version

    def assert_both_get(self, name, version):
        assert self.resolved(f"{name}=={version}") == version
        (wheel,) = self.index.published(name, version).wheels
        self.index.fetch(wheel, self.folder / "fetched")
        assert (self.folder / "fetched").read_bytes().startswith(b"PK")

    def assert_both_fail(self, name, message):
        with pytest.raises(LabError):
            self.resolved(name)
        with pytest.raises(LabError, match=message):
            self.index.project(name)


@pytest.fixture
def clients(tmp_path, tmp_path_factory, monkeypatch, index):
    for name in list(os.environ):
        if name.startswith(("UV_", "SSL_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "uv.toml").touch()
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_CREDENTIALS_DIR", str(tmp_path / "logins"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setattr("urllib3.util.Retry.sleep", lambda *_: None)
    return lambda: Clients(tmp_path_factory.mktemp("clients"))


@pytest.fixture
def second():
    served = Served()
    yield served
    served.stop()


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def secure(clients, authority, monkeypatch):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    served = Served(context)
    served.history("widget", "p")
    monkeypatch.setenv("UV_DEFAULT_INDEX", served.url)
    yield served
    served.stop()


def test_every_file_in_ssl_cert_dir_is_trusted(clients, secure, authority, tmp_path, monkeypatch):
    clients().assert_both_fail("widget", "certificate")
    folder = tmp_path / "certificates"
    folder.mkdir()
    authority.cert_pem.write_to_path(folder / "our company")
    (folder / "README").write_text("not a certificate")
    (folder / "dangling.pem").symlink_to("gone")
    monkeypatch.setenv("SSL_CERT_DIR", f"{tmp_path / 'absent'}:{folder}")
    clients().assert_both_get("widget", "1.0")


def test_ssl_cert_file_counts_before_the_bundle_of_requests(
    clients, secure, authority, tmp_path, monkeypatch
):
    authority.cert_pem.write_to_path(tmp_path / "ours.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ours.pem"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "other.pem"))
    clients().assert_both_get("widget", "1.0")


@pytest.mark.parametrize("hosts", ["127.0.0.1", "localhost 127.0.0.1:{}", "https://127.0.0.1:{}"])
def test_an_insecure_host_is_not_checked(clients, secure, monkeypatch, recwarn, hosts):
    monkeypatch.setenv("UV_INSECURE_HOST", hosts.format(urlsplit(secure.url).port))
    clients().assert_both_get("widget", "1.0")
    assert not [warning for warning in recwarn if "Unverified" in str(warning.message)]


@pytest.mark.parametrize("hosts", ["localhost", "127.0.0.1:1", "http://127.0.0.1"])
def test_every_other_host_is_still_checked(clients, secure, monkeypatch, hosts):
    monkeypatch.setenv("UV_INSECURE_HOST", hosts)
    clients().assert_both_fail("widget", "certificate")


def test_an_insecure_host_may_be_named_in_a_file(clients, secure, tmp_path):
    (tmp_path / "uv.toml").write_text('allow-insecure-host = ["127.0.0.1"]')
    clients().assert_both_get("widget", "1.0")


def test_a_proxy_may_be_named_in_a_file(clients, index, second, tmp_path):
    index.history("widget", "p")
    second.status = 407
    (tmp_path / "uv.toml").write_text(f'http-proxy = "{second.root}"')
    clients().assert_both_fail("widget", "407")
    assert not index.requests
    (tmp_path / "uv.toml").write_text(f'http-proxy = "{second.root}"\nno-proxy = ["127.0.0.1"]')
    clients().assert_both_get("widget", "1.0")


@pytest.mark.parametrize("user", ["", "me@"])
def test_a_login_that_uv_stored_goes_to_its_own_index_alone(
    clients, index, second, monkeypatch, user
):
    for served in (index, second):
        served.history("widget", "p")
        served.authorization = "Basic " + base64.b64encode(b"me:hunter2").decode()
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("://", f"://{user}"))
    clients().assert_both_fail("widget", "401")
    login = ["auth", "login", index.root, "--username", "me", "--password", "hunter2"]
    subprocess.run([find_uv_bin(), *login], check=True)
    clients().assert_both_get("widget", "1.0")
    monkeypatch.setenv("UV_DEFAULT_INDEX", second.url)
    clients().assert_both_fail("widget", "401")


@pytest.mark.parametrize(
    ("strategy", "setting"),
    [("unsafe-best-match", None), ("unsafe-first-match", ""), ("unsafe-best-match", "[pip]\n")],
    ids=["variable", "file", "pip-table"],
)
def test_an_index_strategy_adds_the_releases_of_later_indexes(
    clients, index, second, tmp_path, monkeypatch, strategy, setting
):
    def lock_folder(made):
        return LockCache(Cache(tmp_path, Monitor()), made.index).path("any").parent

    index.history("widget", "ppp")
    second.add("widget", "1.1", None)
    monkeypatch.setenv("UV_INDEX", second.url)
    usual = clients()
    assert list(usual.index.project("widget")) == ["1.1"]
    usual_folder = lock_folder(usual)
    if setting is None:
        monkeypatch.setenv("UV_INDEX_STRATEGY", strategy)
    else:
        (tmp_path / "uv.toml").write_text(f'{setting}index-strategy = "{strategy}"')
    both = clients()
    both.assert_both_get("widget", "1.2")
    project = both.index.project("widget")
    assert list(project) == ["1.0", "1.1", "1.2"]
    assert project["1.1"].wheels[0].index == second.url
    assert project["1.1"].release.date == "2024-03-02"
    assert lock_folder(both) != usual_folder


@pytest.mark.parametrize("status", [403, 500])
def test_an_ignored_error_code_means_that_the_package_is_absent(
    clients, index, second, tmp_path, status
):
    index.history("widget", "p")
    second.absent_status = status
    entry = f'[[index]]\nname = "second"\nurl = "{second.url}/"\n'
    (tmp_path / "uv.toml").write_text(entry)
    clients().assert_both_fail("widget", str(status))
    (tmp_path / "uv.toml").write_text(f"{entry}ignore-error-codes = [{status}]")
    both = clients()
    both.assert_both_get("widget", "1.0")
    with pytest.raises(Unavailable):
        both.resolved("widget==2.0")


def test_pytorchs_index_lacks_what_it_refuses_and_does_not_date_releases(
    clients, index, second, monkeypatch
):
    """uv knows that index by its domain, which a mock cannot have, so uv is not asked here."""
    monkeypatch.setattr(Uv, "torch_cpu_index", lambda _: "https://localhost/whl/cpu")
    monkeypatch.setenv("UV_INDEX", second.url.replace("127.0.0.1", "localhost"))
    second.absent_status = 403
    second.add("torch", "2.2.2+cpu", "2026-01-01")
    index.add("torch", "2.2.2", "2024-03-27")
    index.history("widget", "p")
    client = clients().index
    assert list(client.project("widget")) == ["1.0"]
    assert client.published("torch", "2.2.2+cpu").day.date().isoformat() == "2024-03-27"
    index.status = 403
    with pytest.raises(LabError, match="403"):
        client.project("other")


def test_pytorchs_indexes_are_known_by_the_address_that_uv_gives(clients, index, monkeypatch):
    """uv is offline for this, so no request is made."""
    monkeypatch.setenv("UV_INDEX", f"{index.root.replace('http', 'https')}/a-mirror/cpu")
    uv = clients().uv
    assert uv.is_pytorch_index(uv.torch_cpu_index().replace("/cpu", "/cu121"))
    assert not uv.is_pytorch_index(index.url)
