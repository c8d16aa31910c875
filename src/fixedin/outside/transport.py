"""Sends requests as uv does: with its certificates, insecure hosts, proxies and stored logins."""

from __future__ import annotations

import os
import re
import ssl
import tempfile
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.exceptions import SSLError
from requests.utils import DEFAULT_CA_BUNDLE_PATH, select_proxy, should_bypass_proxies
from urllib3.exceptions import InsecureRequestWarning
from urllib3.util import Retry, create_urllib3_context

from fixedin.monitor import Once
from fixedin.outside import uv_settings

_RETRY = Retry(
    total=3,
    backoff_factor=0.2,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,  # uv's ignore-error-codes may name one of these
)
_CONNECTIONS = 32  # that stay open, to each host
_MAY_NEED_LOGIN = (401, 403, 404)
_READING_CERTIFICATES = threading.Lock()  # else each of many first requests would read them
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")


class UvTransport(HTTPAdapter):
    """It decides for each request, so a redirect to another host gets that host's rules."""

    def __init__(
        self, settings: uv_settings.Settings, stored_login: Callable[[str], str | None] | None
    ) -> None:
        super().__init__(max_retries=_RETRY, pool_maxsize=_CONNECTIONS)
        self._settings = settings
        self._stored_login = stored_login
        self._files = ExitStack()
        self._bundles: Once[str] = Once()
        self._direct = _SharedTls(max_retries=_RETRY, pool_maxsize=_CONNECTIONS)

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        url = request.url or ""
        if url.startswith("https://"):
            options["verify"] = self._verification(url, options.get("verify", True))
        options["proxies"] = self._proxies(url, options.get("proxies") or {})
        is_checked = url.startswith("https://") and options["verify"]
        is_direct = is_checked and not select_proxy(url, options["proxies"])
        send = self._direct.send if is_direct else super().send
        response = send(request, *arguments, **options)
        if response.status_code not in _MAY_NEED_LOGIN or _has_password(request):
            return response
        login = self._stored_login(url) if self._stored_login else None
        if login is None:
            return response
        response.close()
        request = request.copy()
        request.headers["Authorization"] = login
        return send(request, *arguments, **options)

    def close(self) -> None:
        super().close()
        self._direct.close()
        self._files.close()

    def _verification(self, url: str, default: bool | str) -> bool | str:
        """Returns the file of certificates to trust, or False for a host that is not checked."""
        if uv_settings.is_insecure_host(self._settings, url):
            # The user asked for this, and uv does not warn either.
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
            return False
        file = os.environ.get("SSL_CERT_FILE", "")
        with _READING_CERTIFICATES:
            certificates = _certificates(file, os.environ.get("SSL_CERT_DIR", ""))
        if certificates:
            return self._bundles.get(certificates, lambda: self._bundle_of(certificates))
        if uv_settings.uses_system_certificates(self._settings):
            return ssl.get_default_verify_paths().cafile or default
        return default

    def _bundle_of(self, certificates: bytes) -> str:
        """OpenSSL reads a folder only by hashed file names, and uv reads every file in it."""
        bundle = self._files.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        bundle.write(certificates)
        bundle.flush()
        return bundle.name

    def _proxies(self, url: str, from_variables: dict[str, str]) -> dict[str, str]:
        scheme = urlsplit(url).scheme
        proxy = self._settings.get(f"{scheme}-proxy")
        if proxy is None:
            return from_variables
        exceptions = ",".join(self._settings.get("no-proxy", []))
        return {} if should_bypass_proxies(url, exceptions) else {scheme: proxy}


class _SharedTls(HTTPAdapter):
    """Reads the certificates once, which takes longer than a request, for all its connections."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._contexts: Once[ssl.SSLContext] = Once()

    def build_connection_pool_key_attributes(
        self, request: PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, True, None)
        context = self._contexts.get((verify, cert), lambda: _tls_context(verify, cert))
        return host, {**options, "ssl_context": context}

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The context checks the server already. This would name the files to each connection."""


def _tls_context(trusted: bool | str, client_certificate: str | None) -> ssl.SSLContext:
    path = trusted if isinstance(trusted, str) else DEFAULT_CA_BUNDLE_PATH
    context = create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED)
    try:
        if Path(path).is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
        if client_certificate:
            context.load_cert_chain(client_certificate)
    except OSError as problem:
        raise SSLError(f"a file of certificates cannot be read: {problem}") from None
    return context


def _has_password(request: PreparedRequest) -> bool:
    address = urlsplit(request.url or "")
    if address.username:
        return address.password is not None
    return "Authorization" in request.headers


@cache
def _certificates(file: str, folders: str) -> bytes:
    """Returns the certificates of SSL_CERT_FILE and SSL_CERT_DIR. Like uv, it skips bad files."""
    paths = [Path(file)] if file else []
    for folder in filter(None, folders.split(os.pathsep)):
        with suppress(OSError):
            paths += Path(folder).iterdir()
    found: set[bytes] = set()
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                found.update(_CERTIFICATE.findall(path.read_bytes()))
    valid = [certificate for certificate in found if _is_valid(certificate)]
    return b"\n".join(valid)


def _is_valid(certificate: bytes) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate.decode())
    except ssl.SSLError:
        return False
    return True
