"""The user's uv settings that count: indexes, TLS, proxies and credentials.

The rest, such as a surrounding project's constraints, would change a lock that other folders reuse.
"""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from fixedin.errors import BadInput, LabError
from fixedin.lab.tables import Table

Settings = dict[str, Any]

_TRUE = ("1", "true", "t", "yes", "y", "on")
_LOCATIONS = ("index-url", "extra-index-url", "find-links")
_KEYS = {
    *_LOCATIONS,
    *("index", "no-index", "index-strategy", "keyring-provider", "offline"),
    *("native-tls", "system-certs", "allow-insecure-host", "http-proxy", "https-proxy", "no-proxy"),
    *("concurrent-downloads", "concurrent-installs"),
}
_PIP_VARIABLES = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX"}
_VARIABLES = re.compile(
    r"UV_(?:INDEX.*|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|NO_INDEX|OFFLINE|KEYRING_PROVIDER"
    r"|CREDENTIALS_DIR|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|HTTP_.*|REQUEST_TIMEOUT|LOCK_TIMEOUT"
    r"|CONCURRENT_.*|\w+_ENDPOINT_URL|PREVIEW_FEATURES)"
)


def variables() -> dict[str, str]:
    """The environment, less those of uv's variables that do not count."""
    return {
        name: value
        for name, value in os.environ.items()
        if _VARIABLES.fullmatch(name) or not name.startswith(("UV_", "VIRTUAL_ENV"))
    }


def notes_on_pip_variables(urls: Sequence[str]) -> Iterator[str]:
    """Says which of pip's indexes are not among those `urls` that uv asks."""
    asked = set(map(_location, urls))
    for of_pip, of_uv in _PIP_VARIABLES.items():
        if not asked.issuperset(map(_location, os.environ.get(of_pip, "").split())):
            yield f"{of_pip} is set, but uv does not read it. To use that index, set {of_uv} too."


def from_files() -> Settings:
    """The files' settings, merged as uv merges them: lists are joined, else the nearest wins."""
    merged: Settings = {}
    for folder, values in _tables_of_the_project():
        counting = _counting(values, folder)
        for entry in (*counting.get("index", []), *counting.get("pip", {}).get("index", [])):
            if _is_anothers_name(entry.get("name", ""), entry["url"]):
                entry["name"] = secrets.token_hex(8)  # else uv would send it that index's login
        _merge(merged, counting)
    for folder, values in _tables_of_the_user():
        _merge(merged, _counting(values, folder))
    return merged


def with_its_login(name: str, url: str) -> str:
    """Returns a project's index, with the login that uv's or Poetry's variables hold for it."""
    address = urlsplit(url)
    if not name or "@" in address.netloc or not address.netloc or _is_anothers_name(name, url):
        return url
    login = _login("UV_INDEX", name) or _login("POETRY_HTTP_BASIC", name)
    if login is None:
        return url
    user, password = (quote(part, safe="") for part in login)
    return address._replace(netloc=f"{user}:{password}@{address.netloc}").geturl()


def declares_a_workspace(folder: Path) -> bool:
    return "workspace" in (_project_table(folder) or {})


def _is_anothers_name(name: str, url: str) -> bool:
    """Whether the user's own settings give that name, as a variable spells it, to another host."""
    named = _named_in_variables()
    for _, values in _tables_of_the_user():
        entries = [entry for entry in values.get("index", []) if isinstance(entry, dict)]
        named += [(entry.get("name", ""), entry.get("url", "")) for entry in entries]
    hosts = {
        _host(other) for own, other in named if own and _in_variable(own) == _in_variable(name)
    }
    return bool(hosts) and _host(url) not in hosts


def _host(url: str) -> str:
    return urlsplit(_location(url)).netloc


def _in_variable(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()


def _named_in_variables() -> list[tuple[str, str]]:
    texts = (os.environ.get(variable, "") for variable in ("UV_INDEX", "UV_DEFAULT_INDEX"))
    return re.findall(r"(?:^|\s)([\w.-]+)=(\S+)", " ".join(texts))


def _login(prefix: str, name: str) -> tuple[str, str] | None:
    user = os.environ.get(f"{prefix}_{_in_variable(name)}_USERNAME", "")
    password = os.environ.get(f"{prefix}_{_in_variable(name)}_PASSWORD", "")
    return (user, password) if user or password else None


def path_if_local(link: str) -> str:
    return unquote(urlsplit(link).path) if link.startswith("file:") else link


def credentials(settings: Settings, url: str) -> tuple[str, str] | None:
    """uv's UV_INDEX_<NAME>_USERNAME and _PASSWORD, for the index of that name alone."""
    named = [(entry.get("name"), entry.get("url", "")) for entry in settings.get("index", [])]
    for name, address in (*named, *_named_in_variables()):
        if name and address.rstrip("/") == url.rstrip("/") and (login := _login("UV_INDEX", name)):
            return login
    return None


def ignored_statuses(settings: Settings, url: str) -> list[int] | None:
    """Returns the index's `ignore-error-codes`, or None if it has no such setting."""
    for entry in settings.get("index", []):
        if _location(entry.get("url", "")) == _location(url) and "ignore-error-codes" in entry:
            return list(entry["ignore-error-codes"])
    return None


def index_strategy(settings: Settings) -> str | None:
    """Returns None for uv's default, which takes a package from the first index that has it."""
    from_files = settings.get("pip", {}).get("index-strategy") or settings.get("index-strategy")
    strategy: str = os.environ.get("UV_INDEX_STRATEGY") or from_files or ""
    return strategy if strategy.startswith("unsafe-") else None


def uses_system_certificates(settings: Settings) -> bool:
    for variable in ("UV_SYSTEM_CERTS", "UV_NATIVE_TLS"):
        if value := os.environ.get(variable):
            return value.lower() in _TRUE
    return bool(settings.get("system-certs", settings.get("native-tls")))


def is_insecure_host(settings: Settings, url: str) -> bool:
    """Whether `allow-insecure-host` turns off the check of this address's certificate."""
    hosts = os.environ.get("UV_INSECURE_HOST", "").split()
    hosts += settings.get("allow-insecure-host", [])
    return any(_is_host_of(host, url) for host in hosts if isinstance(host, str))


def _is_host_of(host: str, url: str) -> bool:
    """`host` is `*`, a name, a name with a port, or a URL."""
    if host == "*":
        return True
    allowed = urlsplit(host if "://" in host else f"//{host}")
    asked = urlsplit(url)
    return (
        allowed.hostname == asked.hostname
        and allowed.scheme in ("", asked.scheme)
        and allowed.port in (None, asked.port)
    )


def _location(url: str) -> str:
    return without_credentials(url).rstrip("/")


def without_credentials(url: str) -> str:
    """A query goes too, as it may hold a token."""
    address = urlsplit(url)
    host = address.netloc.rpartition("@")[2]
    return address._replace(netloc=host, query="", fragment="").geturl()


def _reads_no_files() -> bool:
    return os.environ.get("UV_NO_CONFIG", "").lower() in _TRUE


def _tables_of_the_project() -> Iterator[tuple[Path, Settings]]:
    """Each settings file's folder and values, the nearest first."""
    if os.environ.get("UV_CONFIG_FILE") or _reads_no_files():
        return
    is_nearest = True
    for folder in (Path.cwd(), *Path.cwd().parents):
        project = _project_table(folder)
        own = _load(folder / "uv.toml") if (folder / "uv.toml").is_file() else project
        if own is not None and (is_nearest or "workspace" in (project or {})):
            yield folder, own
            is_nearest = False


def _tables_of_the_user() -> Iterator[tuple[Path, Settings]]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield Path(chosen).absolute().parent, _load(Path(chosen))
        return
    if _reads_no_files():
        return
    user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
    system = os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
    for places in ([user], [*system, "/etc"]):
        paths = (Path(place, "uv", "uv.toml") for place in places if place)
        if path := next(filter(os.path.isfile, paths), None):
            yield path.parent, _load(path)


def _load(path: Path) -> Settings:
    try:
        return Table.load(path).values
    except BadInput as problem:
        raise LabError(f"uv cannot read its settings: {problem}") from None


def _project_table(folder: Path) -> Settings | None:
    try:
        return Table.load(folder / "pyproject.toml").table("tool").get("uv", dict)
    except BadInput:
        return None  # uv too passes over one that it cannot read


def _counting(values: Settings, folder: Path) -> Settings:
    """The keys that count, with their relative paths made absolute."""

    def absolute(location: Any) -> Any:
        if isinstance(location, list):
            return list(map(absolute, location))
        is_path = isinstance(location, str) and "://" not in location
        return str(folder / location) if is_path else location

    kept = {key: value for key, value in values.items() if key in _KEYS}
    for key in kept.keys() & _LOCATIONS:
        kept[key] = absolute(kept[key])
    if "index" in kept:
        entries = kept["index"]
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise LabError(f"uv cannot read its settings: in {folder}, index must be [[index]].")
        for entry in entries:
            entry.pop("exclude-newer", None)
            entry["url"] = absolute(entry.get("url", ""))
    if isinstance(values.get("pip"), dict):
        kept["pip"] = _counting(values["pip"], folder)
    return kept


def _merge(nearer: Settings, further: Settings) -> None:
    for key, value in further.items():
        if key not in nearer:
            nearer[key] = value
        elif isinstance(value, dict) and isinstance(nearer[key], dict):
            _merge(nearer[key], value)
        elif isinstance(value, list) and isinstance(nearer[key], list):
            nearer[key] += [item for item in value if not _is_named_in(item, nearer[key])]


def _is_named_in(item: object, entries: list[Any]) -> bool:
    """Of two indexes with one name, the nearer counts."""
    name = item.get("name") if isinstance(item, dict) else None
    return bool(name) and any(entry.get("name") == name for entry in entries)
