"""The repeats of a step share a container, and none can affect the next."""

import textwrap

import pytest
from support.labs import script

# Each run fails if it finds what an earlier one left, and then leaves the same.
LEAVES = {
    "files": """
        for folder in ('.', '/tmp', '/var/tmp/deep', os.environ['HOME']):
            os.makedirs(folder, exist_ok=True)
            os.mkdir(folder + '/closed'); open(folder + '/closed/file', 'w')
            os.chmod(folder + '/closed', 0)
        assert open('given.txt').read() == 'as given'
        open('given.txt', 'w').write('changed')
    """,
    "a process": """
        assert sorted(name for name in os.listdir('/proc') if name.isdigit()) == sorted(
            ['1', str(os.getpid())])
        subprocess.Popen(['sleep', '600'], start_new_session=True)
    """,
    "its own state": """
        assert os.umask(0o077) == 0o022 and 'SEEN' not in os.environ and os.getcwd() == '/work'
        os.environ['SEEN'] = '1'; os.chdir('/')
    """,
    "shared memory": "open('/dev/shm/block', 'x')",
    "a System V segment": "assert ctypes.CDLL(None).shmget(1234, 100, 0o3600) >= 0",
    "a port": """
        server = socket.socket(); server.bind(('127.0.0.1', 8123)); server.listen()
        client = socket.create_connection(('127.0.0.1', 8123))
        server.accept()[0].close(); client.close()
    """,
    "a folder's mode": "assert os.stat('/work').st_mode & 0o050; os.chmod('/work', 0o700)",
    "a stream that does not wait": "assert os.get_blocking(1); os.set_blocking(1, False)",
}
START = "import ctypes, os, socket, subprocess\n"


@pytest.mark.parametrize("left", LEAVES)
def test_a_repeat_cannot_affect_the_next(lab, engine, left):
    lab.write("given.txt", "as given")
    lab.write("step.py", script(START + textwrap.dedent(LEAVES[left])))
    options = ("--file", "given.txt", "--repeat", "3", "-j", "1")  # one job, so one container
    result = lab.json("run", "step.py", *options, "--engine", engine)
    assert (result["reason"], result["counts"]) == ("", {"pass": 3})


def test_repeats_are_new_processes_in_one_container(lab, engine):
    # Only in a container that has served earlier runs is the process id that high.
    body = """
        import os
        assert os.getpid() < 40
        for _ in range(20): os.system('true')
    """
    lab.write("step.py", script(body))
    result = lab.json("run", "step.py", "--repeat", "4", "-j", "1", "--engine", engine)
    assert result["counts"] == {"pass": 2, "bug": 2}
    assert engine != "docker" or lab.containers() == []
    assert not any((lab.cache / "running").iterdir())


def test_slow_repeats_take_an_idle_core_too(lab, bwrap):
    # The first run in a container has the lowest process id.
    body = """
        import os, time
        time.sleep(1)
        for _ in range(20): os.system('true')
        assert os.getpid() > 20
    """
    lab.write("step.py", script(body))
    result = lab.json("run", "step.py", "--repeat", "3", "-j", "2", "--engine", bwrap)
    assert result["counts"] == {"bug": 2, "pass": 1}


def test_each_repeat_has_its_own_output_and_ending(lab, engine):
    lab.write("step.py", script("import os; print('once', end='', flush=True); os.abort()"))
    result = lab.json("run", "step.py", "--repeat", "3", "--engine", engine)
    assert (result["counts"], result["reason"]) == ({"bug": 3}, "killed by SIGABRT")
    assert result["log"].count("once") == 1 and "\0" not in result["log"]
