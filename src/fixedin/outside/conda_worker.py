"""Answers one request of `conda.py`, as a process of its own."""

from __future__ import annotations

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import rattler
import rattler.exceptions

_CHANNEL = "conda-forge"
# What the containers offer, whatever the host is.
_VIRTUAL = {"__glibc": "2.28", "__unix": "0", "__linux": "5.14"}


async def _answer(request: dict[str, Any]) -> object:
    # Mirrors and proxies come from the configuration that rattler's tools share.
    client = rattler.Client.from_config(rattler.Config.load_from_default_locations("fixedin"))
    gateway = rattler.Gateway(cache_dir=Path(request["cache"], "repodata"), client=client)
    platform = rattler.Subdir(request["platform"])
    if request["action"] == "pythons":
        return await _pythons(gateway, platform)
    if request["action"] == "python packages":
        return await _python_packages(gateway, platform, request["specs"])
    if request["action"] == "solve":
        return await _builds(gateway, platform, request["specs"])
    records = await _solve(gateway, platform, request["specs"])
    await rattler.install(
        records,
        request["target"],
        cache_dir=Path(request["packages"]),
        platform=platform,
        execute_link_scripts=False,
        show_progress=False,
        client=client,
        alternative_target_prefix=request["seen_at"],
    )
    return sorted(record.file_name for record in records)


async def _pythons(gateway: rattler.Gateway, platform: rattler.Subdir) -> dict[str, str]:
    first: dict[str, str] = {}
    for subdir in await gateway.query([_CHANNEL], [platform], ["python"], recursive=False):
        for record in subdir:
            version, build = str(record.version), str(record.build)
            is_cpython = re.search(r"_(?:cpython|cp3\d+)$", build)
            if is_cpython and re.fullmatch(r"3\.\d+\.\d+", version) and record.timestamp:
                day = record.timestamp.date().isoformat()
                first[version] = min(day, first.get(version, day))
    return first


async def _python_packages(
    gateway: rattler.Gateway, platform: rattler.Subdir, names: list[str]
) -> list[str]:
    """A package counts as Python's if most of its builds need Python."""
    votes = dict.fromkeys(names, 0)
    for subdir in await gateway.query([_CHANNEL], [platform, "noarch"], names, recursive=False):
        for record in subdir:
            needs_python = any(re.match(r"python\b(?!-)", spec) for spec in record.depends)
            votes[record.name.normalized] += 1 if needs_python else -1
    return [name for name in names if votes[name] >= 0]


async def _builds(gateway: rattler.Gateway, platform: rattler.Subdir, specs: list[str]) -> object:
    """Returns a row for each build, or else why there are none."""
    try:
        records = await _solve(gateway, platform, specs)
    except rattler.exceptions.SolverError as error:
        return str(error)
    return sorted(map(_row, records))


def _row(record: rattler.RepoDataRecord) -> tuple[str, str, str, str, int]:
    sha256 = (record.sha256 or b"").hex()
    return record.name.normalized, str(record.version), str(record.build), sha256, record.size or 0


async def _solve(
    gateway: rattler.Gateway, platform: rattler.Subdir, specs: list[str]
) -> list[rattler.RepoDataRecord]:
    virtual = _VIRTUAL | ({"__glibc": "2.34"} if "sysroot" in specs[0] else {})
    return await rattler.solve(
        [_CHANNEL],
        specs,
        gateway=gateway,
        platforms=[platform, "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in virtual.items()
        ],
    )


def main() -> None:
    status = 0
    try:
        print(json.dumps(asyncio.run(_answer(json.loads(sys.argv[1])))), flush=True)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # rattler's threads can crash an orderly shutdown


if __name__ == "__main__":
    main()
