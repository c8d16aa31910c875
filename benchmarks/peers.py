"""What a user would build instead. Each peer gets the lab's own locks and Pythons."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import docker
from uv import find_uv_bin

from benchmarks.measuring import JOBS
from fixedin.locked import Lock

_NOXFILE = """
import nox

for name, (python, pins) in {columns!r}.items():

    @nox.session(name=name, python=python, venv_backend="uv", allow_parallel=True)
    def column(session, pins=pins):
        session.install(*session.posargs, "--no-deps", *pins)
        session.chdir({work!r})
        session.run("python", {script!r})
"""


@dataclass(frozen=True)
class Column:
    name: str
    lock: Lock
    python: Path

    @property
    def pins(self) -> list[str]:
        return [f"{each.name}=={each.version}" for each in self.lock.packages]


class DockerBuilds:
    """(a) One `docker build` and one `docker run` a version. Python images are made beforehand."""

    def __init__(self, folder: Path, columns: list[Column], script: Path, base: str) -> None:
        self._client = docker.from_env(timeout=900)
        self._built: list[str] = []
        self._contexts = {column.name: folder / column.name for column in columns}
        self._pythons = {
            python: self._python_image(folder, python, base)
            for python in {column.python for column in columns}
        }
        for column in columns:
            context = self._contexts[column.name]
            shutil.copytree(script.parent, context / "case")
            _download(column, context / "wheels")
            (context / "Dockerfile").write_text(
                f"FROM {self._pythons[column.python]}\nCOPY . /context\n"
                "RUN python3 -m pip install --no-index --no-deps /context/wheels/*\n"
                f'WORKDIR /context/case\nCMD ["python3", "{script.name}"]\n'
            )

    def reset(self) -> None:
        while self._built:
            self._client.images.remove(self._built.pop(), force=True)

    def run(self) -> dict[str, bool]:
        with ThreadPoolExecutor(JOBS) as pool:
            return dict(
                zip(self._contexts, pool.map(self._one, self._contexts.values()), strict=True)
            )

    def close(self) -> None:
        self.reset()
        for image in self._pythons.values():
            self._client.images.remove(image, force=True)

    def _one(self, context: Path) -> bool:
        image, _ = self._client.images.build(path=str(context), nocache=True, rm=True)
        self._built.append(image.id)
        container = self._client.containers.run(image.id, detach=True, network_mode="none")
        status = container.wait()["StatusCode"]
        container.remove()
        return bool(status == 0)

    def _python_image(self, folder: Path, python: Path, base: str) -> str:
        tag = f"fixedin-bench/python:{python.name}"
        folder.mkdir(exist_ok=True)
        (folder / "Dockerfile").write_text(
            f"FROM {base}\nCOPY python /opt/python\nENV PATH=/opt/python/bin:/usr/bin\n"
            "RUN python3 -m ensurepip\n"
        )
        with tarfile.open(folder / "python.tar", "w") as archive:
            archive.add(folder / "Dockerfile", "Dockerfile")
            archive.add(python, "python")
        with (folder / "python.tar").open("rb") as context:
            self._client.images.build(fileobj=context, custom_context=True, tag=tag, rm=True)
        return tag


def _download(column: Column, target: Path) -> None:
    glibcs = ["manylinux1", "manylinux2010", "manylinux2014"]
    glibcs += [f"manylinux_2_{minor}" for minor in range(5, 35)]
    architecture = column.lock.platform.partition("-")[0]
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
    command += ["--quiet", "--python-version", column.lock.python, "--dest", str(target)]
    command += [f"--platform={glibc}_{architecture}" for glibc in glibcs]
    subprocess.run([*command, *column.pins], check=True, capture_output=True)


class NoxWithUv:
    """(b) nox with the uv back end, in parallel, with its wheels already downloaded."""

    def __init__(self, folder: Path, columns: list[Column], script: Path, uv_cache: Path) -> None:
        self._folder = folder
        self._names = [column.name for column in columns]
        self._script = shutil.copytree(script.parent, folder / "case") / script.name
        self._env = os.environ | {"UV_CACHE_DIR": str(uv_cache), "UV": find_uv_bin()}
        table = {c.name: (str(c.python / "bin/python3"), c.pins) for c in columns}
        work = str(self._script.parent)
        (folder / "noxfile.py").write_text(
            _NOXFILE.format(columns=table, work=work, script=script.name)
        )

    def reset(self) -> None:
        shutil.rmtree(self._folder / ".nox", ignore_errors=True)

    def download(self) -> None:
        self._nox()

    def run(self) -> dict[str, bool]:
        return self._nox("--", "--offline")

    def _nox(self, *more: str) -> dict[str, bool]:
        command = [sys.executable, "-m", "nox", "-j", str(JOBS), "--report", "report.json", *more]
        subprocess.run(command, cwd=self._folder, env=self._env, capture_output=True, check=False)
        sessions = json.loads((self._folder / "report.json").read_text())["sessions"]
        return {each["name"]: each["result"] == "success" for each in sessions}

    def floor(self) -> dict[str, bool]:
        """The scripts alone, in the venvs that `run` left, with their bytecode."""

        def one(name: str) -> bool:
            python = self._folder / ".nox" / name.replace(".", "-") / "bin/python"
            options = {"cwd": self._script.parent, "env": self._env, "capture_output": True}
            return subprocess.run([python, self._script], check=False, **options).returncode == 0

        with ThreadPoolExecutor(JOBS) as pool:
            return dict(zip(self._names, pool.map(one, self._names), strict=True))
