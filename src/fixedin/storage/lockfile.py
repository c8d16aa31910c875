"""The lock files' format: names, versions and hashes, never URLs."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import Version

from fixedin.errors import BadInput
from fixedin.locked import CondaBuild, Lock, Locked
from fixedin.model import EnvSpec, Release, Sweep, Swept
from fixedin.text import read_text, shown

T = TypeVar("T")

FORMAT = 1
_BANNER = f"# Made by fixedin. Change it with `fixedin lock --upgrade`.\nformat = {FORMAT}\n"


def dump_lock(spec: EnvSpec, lock: Lock) -> bytes:
    head = _pairs(requires=spec.requires, python=lock.python, platform=lock.platform, day=lock.day)
    head += _pairs(undated=lock.undated or None, cpu_torch=lock.cpu_torch or None)
    packages = (
        "\n[[packages]]\n"
        + _pairs(
            name=package.name, version=package.version, size=package.size, sha256=package.sha256
        )
        + _pairs(built=package.built or None)
        for package in lock.packages
    )
    builds = ("\n[[conda]]\n" + _pairs(**asdict(build)) for build in lock.conda)
    return (_BANNER + head + "".join([*packages, *builds])).encode()


def dump_sweep(sweep: Sweep, chosen: Sequence[Swept]) -> bytes:
    text = _BANNER + _pairs(package=sweep.package, versions=sweep.versions, every=sweep.every)
    for swept in chosen:
        release = swept.release
        text += "\n[[releases]]\n"
        text += _pairs(version=release.version, date=release.date, yanked=release.yanked)
        text += _pairs(along=swept.along or None, after_gap=swept.after_gap or None)
    return text.encode()


def load_lock(path: Path) -> Lock:
    def build(table: dict[str, Any]) -> Lock:
        packages = tuple(
            Locked(
                name=_shaped(package["name"], r"[a-z0-9][a-z0-9-]*"),
                version=str(Version(package["version"])),
                sha256=tuple(_shaped(sha256, r"[0-9a-f]{64}") for sha256 in package["sha256"]),
                size=int(package["size"]),
                built=package.get("built", False),
            )
            for package in table.get("packages", [])
        )
        python = _shaped(table["python"], r"3\.\d+\.\d+")
        platform = _shaped(table["platform"], r"\w[\w-]+")
        undated = tuple(_shaped(name, r"[a-z0-9][a-z0-9-]*") for name in table.get("undated", []))
        cpu_torch = table.get("cpu_torch", False)
        conda = tuple(map(_conda_build, table.get("conda", [])))
        day = table.get("day")
        return Lock(python, platform, day, packages, undated, cpu_torch=cpu_torch, conda=conda)

    return _load(path, build)


def _conda_build(row: dict[str, Any]) -> CondaBuild:
    words = (_shaped(row[key], r"\w[\w.+!-]*") for key in ("name", "version", "build"))
    name, version, build = words
    sha256 = _shaped(row["sha256"], r"[0-9a-f]{64}")
    return CondaBuild(name, version, build, sha256, int(row["size"]))


def load_sweep(path: Path) -> list[Swept]:
    def build(table: dict[str, Any]) -> list[Swept]:
        chosen = []
        for row in table["releases"]:
            release = Release(str(Version(row["version"])), row.get("date"), row["yanked"])
            along = tuple(_shaped(pin, r"[a-z0-9-]+==[\w.+!]+") for pin in row.get("along", []))
            chosen.append(Swept(table["package"], release, along, row.get("after_gap", False)))
        return chosen

    return _load(path, build)


def _load(path: Path, build: Callable[[dict[str, Any]], T]) -> T:
    try:
        table = tomllib.loads(read_text(path))
        if table["format"] > FORMAT:
            raise BadInput(f"{shown(path)}: format: made by a newer fixedin. Upgrade fixedin.")
        return build(table)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(
            f"{shown(path)}: the lock is damaged ({error!r}). "
            "Restore it from version control, or delete it and run `fixedin lock`."
        ) from None


def _shaped(text: str, pattern: str) -> str:
    if not re.fullmatch(pattern, text):
        raise ValueError(text)
    return text


def _pairs(**values: object) -> str:
    # JSON's strings, numbers, booleans and lists are TOML's too.
    given = {key: value for key, value in values.items() if value is not None}
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())
