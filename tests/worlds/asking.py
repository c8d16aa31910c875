"""Puts a world's question to one command, through the public API."""

import os
import tempfile
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import fixedin.api
from fixedin.errors import FixedinError
from worlds.lab import FakeWorkbench
from worlds.resolver import FakeResolver

COMMANDS = ("why", "blame", "bisect")


@dataclass
class WorldReply:
    document: dict | None = None
    refusal: str | None = None  # the message of a FixedinError
    crash: str | None = None  # the traceback of any other exception
    runs: int = 0


def ask(world, commands=COMMANDS):
    """Returns each command's reply. Each starts with no stored runs."""
    resolver = FakeResolver(world.index)
    with tempfile.TemporaryDirectory(prefix="fixedin-world-") as name:
        folder = Path(name)
        listings = {"good.txt": world.blame.passing, "bad.txt": world.blame.failing}
        _write_files(world, folder, listings)
        with _own_variables(folder):
            return {
                command: _ask(world, resolver, command, folder, getattr(world, command).arguments)
                for command in commands
            }


def ask_upgrade(world, start):
    """The project pins `start` in a constraints.txt."""
    with tempfile.TemporaryDirectory(prefix="fixedin-world-") as name:
        folder = Path(name)
        _write_files(world, folder, {"project/constraints.txt": start})
        arguments = {"project": folder / "project", "python": start["python"]}
        with _own_variables(folder):
            return _ask(world, FakeResolver(world.index), "upgrade", folder, arguments)


def _write_files(world, folder, listings):
    files = {}
    for name, text in world.program.files(world.declared).items():
        files[f"project/{name}"] = text
    for name, versions in listings.items():
        packages = [package for package in versions if package != "python"]
        files[name] = "".join(f"{package}=={versions[package]}\n" for package in packages)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@contextmanager
def _own_variables(folder):
    with mock.patch.dict(os.environ, FIXEDIN_CACHE=str(folder / "cache")):
        # `why` would look for the failure in the active environment first.
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ.pop("CONDA_PREFIX", None)
        yield


def _ask(world, resolver, command, folder, own_arguments):
    arguments = world.program.arguments(folder / "project") | own_arguments
    for end in ("good", "bad"):
        if arguments.get(end, "").endswith(".txt"):
            arguments[end] = folder / arguments[end]
    benches = []

    def workbench(lab, options, monitor):
        benches.append(FakeWorkbench(world, resolver, lab, options, monitor))
        return benches[-1]

    reply = WorldReply()
    with mock.patch.object(fixedin.api, "Workbench", workbench):
        try:
            reply.document = getattr(fixedin, command)(lab=folder, **arguments)
        except FixedinError as error:
            reply.refusal = str(error)
        except Exception:
            reply.crash = traceback.format_exc()
    reply.runs = sum(bench.context.runs.runs_made for bench in benches)
    return reply
