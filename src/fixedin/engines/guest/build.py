"""Builds a wheel with the source's own back end, as PEP 517 says.

Usage: python build.py SETTINGS_JSON, in a folder that has `source`. It leaves one of:
  dist/*.whl        the wheel
  requires.json     what the back end asks for, if that is more than was installed
and `needs-compiler`, if the build called one and there is none.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys

COMPILERS = "/lab/compilers/bin"
STAND_IN = "#!/bin/sh\n: > /work/needs-compiler\necho 'no compiler yet' >&2\nexit 1\n"


def offer_compilers() -> None:
    folder = COMPILERS
    if not os.path.isdir(folder):
        folder = "/tmp/bin"
        os.mkdir(folder)
        for name in ("cc", "gcc", "c++", "g++"):
            with open(os.path.join(folder, name), "w") as file:
                file.write(STAND_IN)
            os.chmod(file.name, 0o755)
    os.environ["PATH"] += ":" + folder
    # Python remembers the compiler that built it, and flags that only that one knew.
    os.environ.update(CC="gcc", CXX="g++", AR="ar")
    os.environ.update(LDSHARED="gcc -shared -pthread", LDCXXSHARED="g++ -shared -pthread")
    os.environ["CPATH"] = "/opt/python/include:/lab/compilers/include"
    os.environ["LIBRARY_PATH"] = "/opt/python/lib"


def call_hook(hook: str, backend: str, folders: "list[str]") -> None:
    sys.path[:1] = [os.path.abspath(folder) for folder in folders]
    module, _, attributes = backend.partition(":")
    found = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        found = getattr(found, attribute)
    if hook == "build":
        found.build_wheel("/work/dist")
        return
    asks = getattr(found, "get_requires_for_build_wheel", list)
    with open("/tmp/requires.json", "w") as file:
        json.dump([str(text) for text in asks()], file)


def main(settings_json: str) -> int:
    def run(hook: str) -> int:
        # Each hook has a process of its own, as back ends expect.
        return subprocess.call([sys.executable, __file__, settings_json, hook], cwd="/work/source")

    offer_compilers()
    os.mkdir("/work/dist")
    if json.loads(settings_json)["ask"]:
        if run("ask"):
            return 1
        with open("/tmp/requires.json") as file:
            if not set(json.load(file)) <= set(json.loads(settings_json)["installed"]):
                shutil.copyfile(file.name, "/work/requires.json")
                return 0
    return 1 if run("build") else 0


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(main(sys.argv[1]))
    given = json.loads(sys.argv[1])
    call_hook(sys.argv[2], given["backend"], given["folders"])
