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

_CHANNEL = "conda-forge"
# What the containers offer, whatever the host is.
_VIRTUAL = {"__glibc": "2.28", "__unix": "0", "__linux": "5.14"}


async def _answer(request: dict[str, Any]) -> object:
    # Mirrors and proxies come from the configuration that rattler's tools share.
    client = rattler.Client.from_config(rattler.Config.load_from_default_locations("fixedin"))
    gateway = rattler.Gateway(cache_dir=Path(request["cache"], "repodata"), client=client)
    platform = request["platform"]
    if request["action"] == "pythons":
        first: dict[str, str] = {}
        for subdir in await gateway.query([_CHANNEL], [platform], ["python"], recursive=False):
            for record in subdir:
                version, build = str(record.version), str(record.build)
                is_cpython = re.search(r"_(?:cpython|cp3\d+)$", build)
                if is_cpython and re.fullmatch(r"3\.\d+\.\d+", version) and record.timestamp:
                    day = record.timestamp.date().isoformat()
                    first[version] = min(day, first.get(version, day))
        return first
    virtual = _VIRTUAL | ({"__glibc": "2.34"} if "sysroot" in request["specs"][0] else {})
    records = await rattler.solve(
        [_CHANNEL],
        request["specs"],
        gateway=gateway,
        platforms=[platform, "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in virtual.items()
        ],
    )
    await rattler.install(
        records,
        request["target"],
        cache_dir=Path(request["packages"]),
        platform=rattler.Subdir(platform),
        execute_link_scripts=False,
        show_progress=False,
        client=client,
        alternative_target_prefix=request["seen_at"],
    )
    return sorted(record.file_name for record in records)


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
