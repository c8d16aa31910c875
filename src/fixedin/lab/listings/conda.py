"""Files that name conda packages: environment.yml, explicit lists, and pixi.lock."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from fixedin.lab.conda_specs import CondaSpec, parse_spec
from fixedin.lab.listings.listing import Listing, pypi_name
from fixedin.lab.listings.requirements import Lines
from fixedin.oracles.conda_packages import WELL_KNOWN
from fixedin.text import one_line

_PLATFORMS = ("linux-64", "linux-aarch64")
_ONLY_IN_EXPORTS = ("_libgcc_mutex", "_openmp_mutex", "libffi", "libsqlite", "ncurses", "vc")
# The container has its own of these, or a wheel brings them.
_SYSTEMS = re.compile(
    r"_.*|lib(?:gcc|stdcxx|gomp|ffi|uuid|nsl|zlib|sqlite|expat|xcrypt|gfortran|blas|lapack).*"
    r"|ca-certificates|openssl|ncurses|readline|tk|tzdata|xz|zlib|bzip2|ld_impl.*|python_abi"
    r"|cuda.*|cudnn|pytorch-(?:cuda|mutex)|cpuonly|mkl|blas|nomkl|conda|mamba|vc|vs\d+_runtime"
)


class EnvironmentYml:
    kind = "conda-environment"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^dependencies:\s*+(?:#.*\s*+)*+[-\[]", text))

    def read(self, text: str, listing: Listing) -> None:
        # Only this list is read, so a pasted prompt around the file does no harm.
        section = re.search(r"(?m)^dependencies:.*(?:\n(?:[ \t#\]-].*)?$)*", text)
        assert section
        entries = _loaded(section[0])["dependencies"]
        specs = []
        for entry in filter(None, entries):
            try:
                specs += [] if isinstance(entry, dict) else [parse_spec(str(entry))]
            except ValueError:
                listing.skip_unread(f"'{one_line(str(entry), 60)}'")
        is_exported = any(spec.name in _ONLY_IN_EXPORTS for spec in specs)
        for spec in specs:
            _add_spec(listing, spec, is_exported)
        for entry in entries:
            if isinstance(entry, dict):
                Lines(listing).read("\n".join(map(str, entry.get("pip") or [])), listing.path)


class CondaExplicit:
    kind = "conda-explicit"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^@EXPLICIT", text))

    def read(self, text: str, listing: Listing) -> None:
        for line in map(str.strip, text.split("\n")):
            if line.startswith("# pip "):  # conda-lock keeps pip's packages in comments
                _add_from_index(listing, line)
            elif line and not line.startswith(("#", "@")):
                _add_package(listing, line)


class PixiLock:
    kind = "pixi-lock"

    def recognises(self, text: str) -> bool:
        has_packages = re.search(r"(?m)^(?:environments|package):", text)
        return bool(has_packages and re.search(r"(?m)^version:", text))

    def read(self, text: str, listing: Listing) -> None:
        lock = _loaded(text)
        environments = lock.get("environments") or {"default": _as_an_environment(lock["package"])}
        name = "default" if "default" in environments else min(environments)
        subdirs = {one["name"]: one.get("subdir") for one in lock.get("platforms", [])}
        platforms: dict[str, Any] = {}
        for key, entries in environments[name]["packages"].items():
            platforms.setdefault(subdirs.get(key) or key, entries)
        platform = next((known for known in _PLATFORMS if known in platforms), min(platforms))
        if len(environments) > 1 or platform != _PLATFORMS[0]:
            listing.notes.append(f"read the environment '{name}' for {platform}")
        purls = {
            one.get("conda") or one.get("url"): one.get("purls") for one in lock.get("packages", [])
        }
        for entry in platforms[platform]:
            if "conda" in entry:
                _add_package(listing, entry["conda"], purls.get(entry["conda"]) or [])
            else:
                _add_from_index(listing, entry.get("pypi", ""))


def _loaded(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def _as_an_environment(packages: list[dict[str, Any]]) -> dict[str, Any]:
    """Up to format 3, and in conda-lock's files, one list holds every platform's packages."""
    platforms: dict[str, list[dict[str, str]]] = {}
    for package in packages:
        kind = "conda" if "conda" in (package.get("manager"), package.get("kind")) else "pypi"
        platforms.setdefault(package["platform"], []).append({kind: package["url"]})
    return {"packages": platforms}


def _add_spec(listing: Listing, spec: CondaSpec, is_exported: bool) -> None:
    """An export also lists all that its packages need, in builds of one channel and platform."""
    if spec.name == "python":
        listing.allow_pythons(spec.specifier or "")
    elif spec.name in WELL_KNOWN:
        listing.not_python += 1
        listing.programs.append(spec.name if is_exported else spec.without_build)
    elif _SYSTEMS.fullmatch(spec.name) or re.fullmatch(r"(?!.*py)[^*]+", spec.build):
        listing.not_python += 1
    else:
        if spec.specifier is None:
            listing.notes.append(f"pip cannot ask for {spec.without_build}, so any version counts")
        Lines(listing).line(pypi_name(spec.name) + (spec.specifier or ""))
        if not spec.build and pypi_name(spec.name) == spec.name:
            listing.undecided[spec.name] = spec.name if is_exported else spec.without_build


def _file_name(address: str) -> str:
    return unquote(re.split(r"[#?]", address.rpartition("/")[2])[0])


def _add_package(listing: Listing, address: str, purls: Sequence[str] = ()) -> None:
    """`purls` give the package's names on other registries."""
    parts = re.sub(r"\.(?:conda|tar\.bz2)$", "", _file_name(address)).rsplit("-", 2)
    named = re.findall(r"pkg:pypi/([\w.-]+)", " ".join(purls))
    if len(parts) == 3 and named:
        listing.add_version(named[0], parts[1])
    elif len(parts) == 3:
        listing.add_conda(*parts)
    else:
        listing.drop("a conda package that is built from source")


def _add_from_index(listing: Listing, address: str) -> None:
    name = _file_name(address)
    if name.endswith(".whl"):
        listing.add_version(*name.split("-")[:2])
    elif name.endswith((".tar.gz", ".zip")):
        listing.add_version(*re.sub(r"\.(?:tar\.gz|zip)$", "", name).rsplit("-", 1))
    else:
        listing.drop("a package that is installed from a path or a repository")
