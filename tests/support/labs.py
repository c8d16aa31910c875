"""A lab in a temporary folder, driven through the real command line."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from packaging.version import Version

from support import forked

REPOSITORY = Path(__file__).resolve().parents[2]
TIMEOUT = 900
PYTHON = "3.12"  # the one that the test index's dates, in 2024, lead to
# A step that passes where it can serve itself by either name, and knows of no other network.
LOOPBACK_ONLY = """
import socket
assert [name for _, name in socket.if_nameindex()] == ["lo"]
for name in ("localhost", socket.gethostname()):
    with socket.create_server((name, 0)) as server:
        socket.create_connection(server.getsockname()).close()
lines = [line.split() for line in open("/etc/resolv.conf")]
named = {word for line in lines if line[:1] in (["nameserver"], ["search"]) for word in line[1:]}
assert named <= {"127.0.0.1", "."}, named
"""


def script(body, *requires, python=PYTHON):
    pin = f'# requires-python = "=={python}.*"\n' if python else ""
    header = f"# /// script\n{pin}# dependencies = {json.dumps(requires)}\n# ///\n"
    return header + textwrap.dedent(body)


def missing(what):
    """Skips a test that this machine cannot run. In CI nothing may be skipped."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def notes(self):
        """The JSON's notes as one text."""
        return "\n".join(self.json["notes"])

    def cells(self, key="verdict"):
        return {
            "/".join(filter(None, [c["case"], c["workaround"]])) + "@" + c["image"]: c[key]
            for c in self.json["cells"]
        }


def _checked(done, status):
    assert "fault in fixedin" not in done.err, done.err
    assert status in (None, done.status), f"exit {done.status}\n{done.out}\n{done.err}"
    return done


class TestLab:
    __test__ = False

    def __init__(self, root, cache):
        self.root = root
        self.cache = cache
        self.env = os.environ | {"FIXEDIN_CACHE": str(cache), "UV_HTTP_RETRIES": "0"}
        root.mkdir(parents=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def use(self, index):
        self.env["UV_DEFAULT_INDEX"] = index.url

    def vary_set_order(self):
        """For tests of equal bytes. Forked commands would all share one seed for hashes."""
        self.env["PYTHONHASHSEED"] = "random"

    def start(self, *arguments, env=None, prefix=()):
        return subprocess.Popen(
            [*prefix, sys.executable, "-m", "fixedin", *map(str, arguments)],
            cwd=self.root,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status=0):
        try:
            out, err = process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
        return _checked(Done(process.returncode, out, err), status)

    def __call__(self, *arguments, status=0, env=None, prefix=()):
        whole_env = self.env | (env or {})
        if prefix or forked.needs_new_interpreter(whole_env):
            return self.finish(self.start(*arguments, env=env, prefix=prefix), status)
        ended = forked.run(list(map(str, arguments)), self.root, whole_env, TIMEOUT)
        return _checked(Done(*ended), status)

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options).json

    def files(self, folder):
        paths = sorted((self.root / folder).rglob("*"))
        return {
            str(p.relative_to(self.root / folder)): p.read_bytes() for p in paths if p.is_file()
        }

    def python(self):
        """The folder of the last patch of PYTHON, which every lab's cache has."""
        folders = self.cache.glob(f"pythons/{PYTHON}.*")
        return max(folders, key=lambda folder: Version(folder.name.partition("-")[0]))

    def containers(self):
        """The Docker containers that labs on this cache have made and not removed."""
        import docker

        found = docker.from_env().api.containers(all=True, filters={"label": "fixedin.owner"})
        return [each for each in found if f":{self.cache}/" in each["Labels"]["fixedin.owner"]]

    def widget_matrix(self, index, states="bbp", **more):
        """A two-step case with a workaround, over a family of `widget`."""
        self.use(index)
        index.history("widget", states, **more)
        self.write("images/widget.toml", 'sweep = { package = "widget", every = "minor" }')
        self.write(
            "cases/demo/case.toml",
            'title = "Demo"\nsteps = ["export.py", "load.py"]\nsignature = "the bug"\n'
            '[workarounds.avoid]\nabout = "Avoid it"\nsteps = ["export.py", "safe.py"]\n',
        )
        export = "import os; print(os.urandom(8).hex()); open('model', 'w').write('weights')"
        self.write("cases/demo/export.py", script(export))
        load = "import widget\nassert open('model').read() == 'weights'\n"
        self.write("cases/demo/load.py", script(load + "widget.check()\n", "widget==1.0"))
        self.write("cases/demo/safe.py", script(load, "widget==1.0"))
