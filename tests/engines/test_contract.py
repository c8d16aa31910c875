"""One contract for every engine, on real containers."""

import json
import os

import pytest
from support.labs import LOOPBACK_ONLY, script

ENDINGS = {
    "exception": ("raise ValueError('boom')", "exit 1"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "killed by SIGSEGV"),
    "abort": ("import os; os.abort()", "killed by SIGABRT"),
    "self-kill": ("import os; os.kill(os.getpid(), 9)", "killed by SIGKILL"),
    "group-kill": ("import os; os.killpg(0, 15)", "killed by SIGTERM"),
    "exit-139": ("raise SystemExit(139)", "exit 139"),
    "exit-137": ("raise SystemExit(137)", "exit 137"),
    "memory": ("x = []\nwhile True: x.append(b'x' * 10**7)", "out of memory"),
    "memory-at-once": ("import time; x = b'x' * 10**9; time.sleep(60)", "out of memory"),
    "shared-memory": (
        "import mmap, time; m = mmap.mmap(-1, 10**9)\nfor n in range(0, 10**9, 4096): m[n] = 1\n"
        "time.sleep(60)",
        "out of memory",
    ),
    "output": ("while True: print('x' * 9999)", "output limit of 32 MiB exceeded"),
    "processes": (
        "import os; os.system('for n in $(seq 300); do sleep 60 & done; wait')",
        "process limit of 256 exceeded",
    ),
    "files": (
        "for n in range(10_001): open(str(n), 'w').close()",
        "file limit of 4096 MiB or 10000 files exceeded",
    ),
}


@pytest.fixture
def run(lab, engine):
    def run(body, *options, python="3.12", **more):
        lab.write("step.py", script(body, python=python))
        return lab.json("run", "step.py", "--engine", engine, *options, **more)

    return run


@pytest.mark.parametrize("kind", ENDINGS)
def test_endings_are_told_apart(run, kind):
    body, status = ENDINGS[kind]
    result = run(body, "--memory", "200", "--signature", "killed by SIGSEGV")
    assert result["steps"][0]["status"] == status
    assert result["verdict"] == ("bug" if kind == "segfault" else "other")
    assert len(result["log"]) < 200_000
    assert status.startswith("exit") or result["log"].endswith(f"{status}\n")


@pytest.mark.slow
def test_a_hang_is_stored_only_where_the_signature_expects_it(run):
    hang = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(600)"
    unexpected = [run(hang, "--timeout", "1", "--signature", "boom") for _ in range(2)]
    expected = [run(hang, "--timeout", "1", "--signature", "timed out") for _ in range(2)]
    seen = [(each["verdict"], each["reason"], each["cached"]) for each in unexpected + expected]
    reason = "timed out after 1 s"
    assert seen == [("other", reason, False)] * 2 + [("bug", reason, False), ("bug", reason, True)]
    assert not run(hang, "--timeout", "1", "--signature", "boom")["cached"]


def test_an_echoed_signature_is_not_the_bug(run):
    result = run("1 / 0 or print('the bug')", "--signature", "the bug")
    assert "the bug" in result["log"]
    assert (result["verdict"], result["reason"]) == ("other", "ZeroDivisionError: division by zero")


def test_a_step_that_prints_the_signature_and_exits_0_passes(run):
    assert run("print('the bug')", "--signature", "the bug")["verdict"] == "pass"


def test_output_cannot_forge_the_report(run):
    forged = "import os, sys; print('fixedin-report exit 0', file=sys.stderr); os.abort()"
    assert run(forged)["reason"] == "killed by SIGABRT"


def test_a_leftover_child_does_not_hold_the_step_up(run):
    assert run("import subprocess; subprocess.Popen(['sleep', '9999'])")["verdict"] == "pass"


def test_forked_children_are_not_charged_for_shared_pages(run):
    body = """
        import os, time
        shared = b'x' * 100_000_000
        for _ in range(4):
            if not os.fork():
                time.sleep(9)
        time.sleep(0.5)
    """
    assert run(body, "--memory", "250")["verdict"] == "pass"


def is_rootless_docker():
    import docker

    return "name=rootless" in docker.from_env().info()["SecurityOptions"]


def test_a_step_is_isolated(run, lab, engine):
    body = """
        import getpass, json, os, pwd, socket, sys, sysconfig, ctypes.util, multiprocessing
        def writable(folder):
            try:
                open(os.path.join(folder, 'probe'), 'w').close()
                return True
            except OSError:
                return False
        folders = [sysconfig.get_path('purelib'), os.path.dirname(os.__file__),
                   os.path.dirname(__file__), '/', '/usr/lib', '/lab', '.', '/tmp',
                   os.environ['HOME']]
        multiprocessing.Lock()
        status = dict(line.split(':', 1) for line in open('/proc/self/status'))
        print(json.dumps({
            'interfaces': [name for _, name in socket.if_nameindex()],
            'environment': dict(os.environ),
            'writable': [folder for folder in folders if writable(folder)],
            'user': [os.getuid(), getpass.getuser(), pwd.getpwuid(os.getuid()).pw_name],
            'capabilities': int(status['CapEff'], 16),
            'host': [socket.gethostbyname(socket.gethostname()), os.path.exists(%r)],
            'platform': [sys.prefix, sys.stdout.encoding, ctypes.util.find_library('z')],
        }))
    """
    result = run(body % str(lab.root), env={"SECRET": "hunter2", "ftp_proxy": "http://u:hunter2@x"})
    seen = json.loads(result["log"].splitlines()[1])
    assert "hunter2" not in json.dumps(seen["environment"])
    assert not {"FIXEDIN_CACHE", "SECRET", "UV_HTTP_RETRIES"} & set(seen.pop("environment"))
    # Rootless Docker has only one user who can write to the lab's folders: its root, who is you.
    may_be_root = engine == "docker" and os.getuid() != 0 and is_rootless_docker()
    assert seen["user"].pop(0) != 0 or may_be_root
    assert seen == {
        "interfaces": ["lo"],
        "writable": [".", "/tmp", "/tmp/home"],
        "user": ["lab", "lab"],
        "capabilities": 0,
        "host": ["127.0.0.1", False],
        "platform": ["/opt/env", "utf-8", "libz.so.1"],
    }


def test_a_step_has_a_working_loopback_and_none_of_the_hosts_name_servers(run):
    result = run(LOOPBACK_ONLY)
    assert result["verdict"] == "pass", result["log"]


@pytest.mark.slow
def test_the_oldest_python_runs_the_supervisor(run):
    result = run("import os, sys; print(sys.version, 'é'); os.abort()", python="3.6")
    assert result["reason"] == "killed by SIGABRT"
    assert "\n3.6." in result["log"]
    assert "é" in result["log"]


def test_files_go_to_the_next_step_but_links_out_do_not(lab, engine):
    secret = lab.write("secret", "host secret")
    lab.write("case/case.toml", 'steps = ["first.py", "second.py"]')
    first = f"""
        import os
        os.makedirs('deep/er'); open('deep/er/model', 'w').write('weights')
        os.symlink('deep/er/model', 'inside')
        os.symlink({str(secret)!r}, 'out'); os.symlink({str(lab.root)!r}, 'folder')
        os.symlink('../../../alive', 'up'); os.symlink('loop', 'loop'); os.mkfifo('pipe')
        os.chmod('deep/er/model', 0); os.chmod('deep', 0)
    """
    second = """
        import os
        assert sorted(os.listdir()) == ['deep', 'inside'], os.listdir()
        assert open('deep/er/model').read() == open('inside').read() == 'weights'
    """
    lab.write("case/first.py", script(first))
    lab.write("case/second.py", script(second))
    result = lab.json("run", "case", "--engine", engine)
    assert (result["verdict"], result["reason"]) == ("pass", "")
    assert not any((lab.cache / "running").iterdir())


def test_the_environment_is_a_real_venv(lab, engine, index):
    lab.use(index)
    extra = {
        "hook.pth": "import sys; sys.hooked = True\n",
        "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    }
    index.add("tool", "1.0", "2024-03-01", "def main(): print('ran')", extra=extra)
    body = (
        "import subprocess, sys; assert sys.hooked and subprocess.check_output('tool') == b'ran\\n'"
    )
    lab.write("step.py", script(body, "tool==1.0"))
    assert lab.json("run", "step.py", "--engine", engine)["verdict"] == "pass"


def test_an_environment_that_is_used_again_gets_bytecode(lab, engine, index):
    lab.use(index)
    index.add("many", "1.0", "2024-03-01", extra={f"m{n}.py": "" for n in range(121)})
    body = """
        import os
        for n in range(120): module = __import__('m%d' % n)
        print('compiled', os.path.exists(module.__cached__))
    """
    lab.write("step.py", script(body, "many==1.0"))
    logs = [lab.json("run", "step.py", "--engine", engine, "--rerun")["log"] for _ in range(2)]
    assert ["compiled True" in log for log in logs] == [False, True]
    assert not list(lab.cache.glob("environments/**/m120.*.pyc"))


def test_a_package_that_a_second_environment_shares_gets_bytecode(lab, bwrap, index):
    lab.use(index)
    index.history("widget", "ppp")
    index.add("many", "1.0", "2024-01-01", extra={f"m{n}.py": "" for n in range(120)})
    body = """
        import os, widget
        for n in range(120): module = __import__('m%d' % n)
        assert 0, [os.path.exists(each.__cached__) for each in (module, widget)]
    """
    lab.write("step.py", script(body, "many", "widget"))
    sweep = ["matrix", "step.py", "--sweep", "widget", "--jobs", "1", "--engine", bwrap]
    reasons = lab(*sweep, "--json").cells("reason").values()
    compiled = sorted(reason.removeprefix("AssertionError: ") for reason in reasons)
    assert compiled == ["[False, False]", "[True, False]", "[True, False]"]


def test_bytecode_hides_no_warning_of_the_compiler(lab, engine, index):
    lab.use(index)
    modules = {f"m{n}.py": "" for n in range(120)}
    index.add("many", "1.0", "2024-03-01", r'DIGIT = "\d"', extra=modules)
    body = """
        import warnings
        for n in range(120): __import__('m%d' % n)
        with warnings.catch_warnings(record=True) as seen: import many
        assert not seen, 'it warns'
    """
    lab.write("step.py", script(body, "many==1.0"))
    runs = [lab.json("run", "step.py", "--engine", engine, "--rerun") for _ in range(2)]
    assert [run["reason"] for run in runs] == ["AssertionError: it warns"] * 2


def test_shell_has_the_cell_and_the_earlier_files(lab, engine, index):
    lab.widget_matrix(index)
    command = "cat model; python -c 'import widget; print(widget.VERSION)'; exit 7"
    done = lab(
        "shell", "demo", "--image", "widget-1.1", "--engine", engine, "-c", command, status=7
    )
    assert done.out == "weights1.1\n"
