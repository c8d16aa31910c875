"""Awkward scripts give, on the real engines, what they give their owner in a plain venv."""

import subprocess
import sys

import pytest
from support.labs import script
from uv import find_uv_bin

UNITTEST = "import unittest\nclass Check(unittest.TestCase):\n"
MAIN = "\nif __name__ == '__main__':\n"
DATA = {"data/a.txt": "1", "data/b.txt": "2"}
# name: how its owner runs it, and its files. OK is replaced by True, and then by False.
AWKWARD = {
    "fixture-named-test_data": (
        "pytest test_a.py",
        "import pytest\n@pytest.fixture\ndef test_data(): return OK\n"
        "def test_it(test_data): assert test_data",
    ),
    "async-marked": (
        "pytest test_a.py",
        "import asyncio, pytest\n@pytest.mark.asyncio\nasync def test_it():\n"
        "    await asyncio.sleep(0)\n    assert OK",
    ),
    "async-unmarked": ("pytest test_a.py -o asyncio_mode=auto", "async def test_it(): assert OK"),
    "inherited-tests": (
        "pytest repro.py",
        "class Base:\n    def test_it(self): assert self.value\n"
        "class TestBug(Base):\n    value = OK",
    ),
    "imported-base": (
        "pytest repro.py",
        "from base import Base\nclass TestBug(Base):\n    value = OK",
        {"base.py": "class Base:\n    def test_it(self): assert self.value"},
    ),
    "tests-under-an-if": ("pytest repro.py", "if True:\n    def test_it(): assert OK"),
    "main-runs-one-of-two": (
        "pytest test_a.py",
        "def test_a(): pass\ndef test_b(): assert OK" + MAIN + "    test_a()",
    ),
    "pytest-main-without-exit": (
        "pytest repro.py",
        "import pytest\ndef test_it(): assert OK" + MAIN + "    pytest.main([__file__])",
    ),
    "conftest": (
        "pytest test_a.py",
        "def test_it(value): assert value",
        {"conftest.py": "import pytest\n@pytest.fixture\ndef value(): return OK"},
    ),
    "autouse-conftest-above": (
        "pytest tests/unit/test_a.py",
        "def test_it(): pass",
        {"conftest.py": "import pytest\n@pytest.fixture(autouse=True)\ndef check(): assert OK"},
    ),
    "test-package": (
        "pytest tests/test_a.py",
        "from .helpers import value\nfrom app import other\ndef test_it(): assert value and other",
        {"tests/__init__.py": "", "tests/helpers.py": "value = OK", "app.py": "other = 1"},
    ),
    "pytest-settings": (
        "pytest tests/test_a.py",
        "import mine, warnings\ndef test_it(): mine.value or warnings.warn('old')",
        {
            "pytest.ini": "[pytest]\naddopts = -q\nfilterwarnings = error:old\npythonpath = code",
            "code/mine.py": "value = OK",
        },
    ),
    "unittest-main": (
        "python repro.py",
        UNITTEST + "    def test_it(self): self.assertTrue(OK)" + MAIN + "    unittest.main()",
    ),
    "unittest-async-without-main": (
        "pytest repro.py",
        "import unittest\nclass Check(unittest.IsolatedAsyncioTestCase):\n"
        "    async def test_it(self): self.assertTrue(OK)",
    ),
    "a-model-named-test": (
        "python repro.py",
        "class TestModel(dict):\n    def test_step(self): return OK\n"
        "assert TestModel().test_step()",
    ),
    "asyncio-run": (
        "python repro.py",
        "import asyncio\nasync def test_it(): assert OK\nasyncio.run(test_it())",
    ),
    "glob": (
        "python repro.py",
        "from glob import glob\nfor name in glob('data/*.txt'): assert open(name).read() and OK",
        DATA,
    ),
    "beside-the-script": (
        "python repro.py",
        "from pathlib import Path\n"
        "assert (Path(__file__).parent / 'data' / 'a.txt').read_text() == '1' and OK",
        DATA,
    ),
    "listed-folder": (
        "python repro.py",
        "import os\nHERE = os.path.dirname(os.path.abspath(__file__))\n"
        "for name in os.listdir(os.path.join(HERE, 'data')): assert OK",
        DATA,
    ),
    "computed-name": (
        "python repro.py",
        "import os\nfor n in 'ab':\n    if os.path.exists(f'data/{n}.txt'): assert OK",
        DATA,
    ),
    "rglob": (
        "python repro.py",
        "from pathlib import Path\nfor path in Path().rglob('*.txt'): assert OK",
        DATA,
    ),
    "run-from-above": (
        "python scripts/repro.py",
        "from pathlib import Path\nROOT = Path(__file__).resolve().parents[1]\n"
        "assert open('data/a.txt').read() + (ROOT / 'data/b.txt').read_text() == '12' and OK",
        DATA,
    ),
    "writes-into-a-folder": (
        "python repro.py",
        "open('figures/new.png', 'w').close()\nassert OK",
        {"figures/old.png": ""},
    ),
    "package-imports-sibling": (
        "python repro.py",
        "import pkg\nassert pkg.value",
        {"pkg/__init__.py": "from .a import value", "pkg/a.py": "from sibling import value"},
        {"sibling.py": "value = OK"},
    ),
    "namespace-package": (
        "python repro.py",
        "from tools.inner import a\nassert a.value",
        {"tools/inner/a.py": "from . import b\nvalue = b.value", "tools/inner/b.py": "value = OK"},
    ),
    "sys-path-relative": (
        "python repro.py",
        "import sys\nsys.path.insert(0, 'lib')\nimport utils\nassert utils.value",
        {"lib/utils.py": "value = OK"},
    ),
    "sys-path-above": (
        "python scripts/repro.py",
        "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), '..', 'code'))\n"
        "import utils\nassert utils.value",
        {"code/utils.py": "value = OK"},
    ),
    "import-by-name": (
        "python repro.py",
        "import importlib\nfor name in ['one']: assert importlib.import_module(name).value",
        {"one.py": "value = OK"},
    ),
    "subprocess": (
        "python repro.py",
        "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, 'child.py']))",
        {"child.py": "import helper\nassert helper.value", "helper.py": "value = OK"},
    ),
    "subprocess-module": (
        "python repro.py",
        "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'child'], check=True)",
        {"child.py": "assert OK"},
    ),
    "spawned-process": (
        "python repro.py",
        "import multiprocessing as mp\ndef work(_): return OK" + MAIN + "    with mp.get_context("
        "'spawn').Pool(1) as pool: assert all(pool.map(work, [1]))",
    ),
    "thread-pool": (
        "python repro.py",
        "from concurrent.futures import ThreadPoolExecutor\ndef work(): assert OK\n"
        "ThreadPoolExecutor().submit(work).result()",
    ),
    "sys-exit-text": ("python repro.py", "import sys\nsys.exit(None if OK else 'wrong values')"),
    "os-exit": ("python repro.py", "import os\nos._exit(0 if OK else 7)"),
}


@pytest.fixture(scope="module")
def plain_python(tmp_path_factory):
    venv = tmp_path_factory.mktemp("plain")
    uv = [find_uv_bin(), "--quiet", "--no-cache"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    install = ["pip", "install", "--compile", "--python", venv, "pytest", "pytest-asyncio"]
    subprocess.run([*uv, *install], check=True)
    return venv / "bin/python"


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_script_agrees_with_a_plain_venv(warm_lab, engines, plain_python, name):
    lab = warm_lab
    command, source, *more = AWKWARD[name]
    runner, path, *options = command.split()
    files = {path: source}
    for group in more:
        files |= group
    for is_right in (True, False):
        for file, text in files.items():
            lab.write(file, text.replace("OK", str(is_right)))
        owners = [plain_python, "-B", *(["-m", "pytest"] if runner == "pytest" else []), path]
        plain = subprocess.run([*owners, *options], cwd=lab.root, capture_output=True, text=True)
        assert (plain.returncode == 0) is is_right, plain.stdout + plain.stderr
        for engine in engines:
            result = lab.json("run", path, "--python", "3.12", "--engine", engine)
            assert result["verdict"] == ("pass" if is_right else "bug"), result


@pytest.mark.slow
def test_a_step_can_say_pytest(lab, quick):
    lab.write("c/case.toml", 'steps = ["pytest -q -o python_functions=check checks.py"]')
    lab.write("c/checks.py", script("def check_it(): assert 0, 'the bug'"))
    assert quick("run", "c").json["reason"] == "AssertionError: the bug"


def test_a_test_that_a_script_never_calls_is_named(lab, quick):
    lab.write("repro.py", script("def test_a(): pass\ndef test_b(): assert 0\ntest_a()"))
    assert "never calls test_b" in quick("run", "repro.py").notes


def test_a_string_is_not_an_import(lab, quick):
    lab.write("train.py", "import absent_from_every_index")
    lab.write("repro.py", "assert {'train': 1}['train']")
    result = quick("run", "repro.py", "--python", "3.12").json
    assert (result["verdict"], list(result["versions"])) == ("pass", ["python"])


@pytest.mark.parametrize(
    ("files", "shadow"),
    [
        ({"repro.py": "import widget", "widget/__init__.py": ""}, "widget"),
        ({"repro.py": script("import widget", "widget"), "widget.py": ""}, "widget.py"),
        ({"widget.py": "import widget"}, "widget.py"),
    ],
)
def test_a_local_file_that_shadows_the_package_is_refused(lab, index, quick, files, shadow):
    lab.use(index)
    index.history("widget", "bp")
    for name, text in files.items():
        lab.write(name, text)
    for command in (["bisect", next(iter(files)), "widget"], ["run", next(iter(files))]):
        said = quick(*command, "--with", "widget", status=2).err
        assert said.startswith(f"fixedin: {shadow}: shadows the package widget")


def test_the_users_own_source_folder_comes_before_the_index(lab, index, quick):
    lab.use(index)
    index.history("widget", "p")
    lab.write("src/widget/__init__.py", "def check(): raise ValueError('mine')")
    lab.write("repro.py", "import widget\nwidget.check()")
    done = quick("run", "repro.py", "--python", "3.12")
    assert done.json["reason"] == "ValueError: mine"
    assert "taken from src/widget" in done.notes
    assert quick("run", "repro.py", "--with", "widget==1.0").json["verdict"] == "pass"


def test_a_guarded_import_is_installed_or_named(lab, index, quick):
    lab.use(index)
    index.history("widget", "bp")
    guarded = "try:\n    import widget\nexcept ImportError:\n    {}\nelse:\n    widget.check()"
    lab.write("repro.py", guarded.format("pass"))
    assert "add --with widget" in quick("run", "repro.py", "--python", "3.12").notes
    assert quick("bisect", "repro.py", "widget").json["pin"] == ">=1.1"
    lab.write("repro.py", guarded.format("raise SystemExit('pip install widget')"))
    assert "widget" in quick("run", "repro.py", "--python", "3.12").json["versions"]


def test_what_is_left_out_is_named(lab, quick, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_text("1")
    for number in range(1001):
        lab.write(f"many/{number}.txt", "")
    body = f"""
        import glob, os
        glob.glob('many/*.txt'), os.path.exists('../outside.csv'), os.path.exists('{outside}')
    """
    lab.write("repro.py", script(body))
    notes = quick("run", "repro.py").notes
    for name in ("many/*.txt", "../outside.csv", str(outside)):
        assert f"names {name}, which was left out" in notes


def test_the_commands_own_log_is_no_part_of_the_case(lab, engine):
    lab.write("case.toml", 'steps = ["step.py"]')
    lab.write("step.py", script(""))
    for redirect in ("> log.txt 2>&1", "2>&1 | tee log.txt"):
        prefix = ["bash", "-c", f'set -o pipefail; "$@" {redirect}', "bash"]
        lab("run", ".", "--engine", engine, prefix=prefix)
        assert "\npass\n" in (lab.root / "log.txt").read_text()
