"""Builds a wheel with the source's own back end, as PEP 517 says.

Usage: python build.py SETTINGS_JSON, with the source in /work. In /tmp it leaves one of:
  dist/*.whl           the wheel, with `is-editable` if it only points at the source
  more-requires.json   what the back end asks for, if that is more than was installed
and `needs-compiler` or `needs-git`, if the build called one and there is none.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys

COMPILERS = "/lab/compilers/bin"
STAND_INS = "/tmp/bin"
STAND_IN = "#!/bin/sh\n: > /tmp/needs-{0}\necho 'no {0} yet' >&2\nexit 1\n"
REBUILDS_ON_IMPORT = ("mesonpy",)  # with build tools that a run does not have


def stand_in(need: str, *programs: str) -> None:
    for name in programs:
        with open(os.path.join(STAND_INS, name), "w") as file:
            file.write(STAND_IN.format(need))
        os.chmod(file.name, 0o755)


def offer_git(version: str) -> None:
    """The source gets a repository of one commit, tagged with the version of its own."""
    if shutil.which("git") is None:
        stand_in("git", "git")
        return
    with open(os.path.expanduser("~/.gitconfig"), "w") as file:
        file.write("[user]\nname = lab\nemail = lab@example.org\n[safe]\ndirectory = *\n")
    commands = ["init -q", "add -f .", "commit -qm source", "tag -am release v" + version]
    for command in commands:
        subprocess.call(["git", *command.split()], stderr=subprocess.DEVNULL)


def offer_compilers() -> None:
    if not os.path.isdir(COMPILERS):
        stand_in("compiler", "cc", "gcc", "c++", "g++")
    os.environ["PATH"] += ":" + COMPILERS
    # Python remembers the compiler that built it, and flags that only that one knew.
    os.environ.update(CC="gcc", CXX="g++", AR="ar")
    os.environ.update(LDSHARED="gcc -shared -pthread", LDCXXSHARED="g++ -shared -pthread")
    os.environ["CPATH"] = "/opt/python/include:/lab/compilers/include"
    os.environ["LIBRARY_PATH"] = "/opt/python/lib"


def call_hook(hook: str, backend: str, folders: "list[str]", may_be_editable: bool) -> None:
    sys.path[:1] = [os.path.abspath(folder) for folder in folders]
    module, _, attributes = backend.partition(":")
    found = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        found = getattr(found, attribute)
    kind = "wheel"
    if may_be_editable and hasattr(found, "build_editable") and module not in REBUILDS_ON_IMPORT:
        kind = "editable"
        open("/tmp/is-editable", "w").close()
    if hook == "build":
        getattr(found, "build_" + kind)("/tmp/dist")
        return
    asks = getattr(found, "get_requires_for_build_" + kind, list)
    with open("/tmp/requires.json", "w") as file:
        json.dump([str(text) for text in asks()], file)


def main(settings_json: str) -> int:
    settings = json.loads(settings_json)
    folder = os.path.join("/work", settings["editable"] or "")

    def run(hook: str) -> int:
        # Each hook has a process of its own, as back ends expect.
        return subprocess.call([sys.executable, __file__, settings_json, hook], cwd=folder)

    os.mkdir(STAND_INS)
    os.mkdir("/tmp/dist")
    if settings["version"]:
        offer_git(settings["version"])
    offer_compilers()
    os.environ["PATH"] += ":" + STAND_INS
    if settings["ask"]:
        if run("ask"):
            return 1
        with open("/tmp/requires.json") as file:
            if not set(json.load(file)) <= set(settings["installed"]):
                shutil.copyfile(file.name, "/tmp/more-requires.json")
                return 0
    return 1 if run("build") else 0


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(main(sys.argv[1]))
    given = json.loads(sys.argv[1])
    call_hook(sys.argv[2], given["backend"], given["folders"], given["editable"] is not None)
