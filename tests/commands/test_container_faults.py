"""What the container lacks is never the bug, and a real bug is never put down to it."""

import json

import pytest
from support.labs import script

IMPORTS = "import ctypes.util, json, os, pathlib, shutil, subprocess, sys\n"
SVN, KUBECTL = "the program svn", "the program kubectl"
TOKEN, INPUT = "the environment variable TOKEN", "standard input"
DASK = """
msg = (
    "Widget dataframe requirements are not installed.\\n\\n"
    "Please either conda or pip install as follows:\\n\\n"
    "  conda install widget                     # either conda install\\n"
    '  python -m pip install "widget[frames]" --upgrade  # or python -m pip install'
)
try:
    import framer
except ImportError as e:
    raise ImportError(msg) from e
"""

LACKING = [
    ("subprocess.run(['svn', 'status'])", SVN),
    ("subprocess.run(['/usr/bin/svn'])", "the program /usr/bin/svn"),
    ("subprocess.run(['frobnicate'], env={})", "the program frobnicate"),
    ("subprocess.run('svn status', shell=True, check=True)", SVN),
    ("subprocess.run('svn status', shell=True, check=True, capture_output=True)", SVN),
    ("assert os.system('kubectl -version') == 0", KUBECTL),
    ("status = os.system('svn log')\nif status:\n    raise RuntimeError('no history')", SVN),
    ("os.system('kubectl -i a.mp4 out.wav')\nopen('out.wav')", KUBECTL),
    ("head = os.popen('svn log').read()\nhead.split()[0]", SVN),
    ("sys.exit(subprocess.call('svn log', shell=True))", SVN),
    ("if not shutil.which('kubectl'):\n    raise RuntimeError('cannot convert')", KUBECTL),
    ("if shutil.which('kubectl') is None:\n    sys.exit(1)", KUBECTL),
    ("tool = shutil.which('kubectl')\nsubprocess.run([tool, '-version'])", KUBECTL),
    ("try:\n    subprocess.run('svn')\nexcept OSError:\n    raise ValueError('no version')", SVN),
    ("try:\n    subprocess.run('svn', env={})\nexcept OSError:\n    sys.exit('Install SVN')", SVN),
    ("ctypes.CDLL('libsndfile.so.1')", "the system library libsndfile.so.1"),
    (
        "path = ctypes.util.find_library('zbar')\nif not path:\n    raise ImportError('failed')",
        "the system library zbar",
    ),
    ("os.environ['TOKEN']", TOKEN),
    ("token = os.getenv('TOKEN')\ntoken.strip()", TOKEN),
    ("int(os.environ.get('TOKEN'))", TOKEN),
    ("assert 'TOKEN' in os.environ", TOKEN),
    ("key = os.getenv('TOKEN', '')\nif not key:\n    raise ValueError('unauthorised')", TOKEN),
    ("def login(key):\n    return 'Bearer ' + key\nlogin(os.getenv('TOKEN'))", TOKEN),
    ("gone = [n for n in ['TOKEN'] if not os.getenv(n)]\nsys.exit(f'missing: {gone}')", TOKEN),
    ("(pathlib.Path.home() / '.widgetrc').read_text()", "the file ~/.widgetrc"),
    ("open(os.path.expanduser('~/data/a.csv'))", "the file ~/data/a.csv"),
    ("input()", INPUT),
    ("json.load(sys.stdin)", INPUT),
    ("text = sys.stdin.read()\nrows = text.splitlines()\nprint(rows[0])", INPUT),
    (DASK, "the extra widget[frames]"),
]
REAL = [
    "os.getenv('TOKEN')\n{}['TOKEN']",
    "open(os.path.join(os.path.dirname(json.__file__), 'table'))",
    "open('config')",
    "subprocess.run(['true'], cwd='build')",
    "subprocess.run('exit 3', shell=True, check=True)",
    "open(os.path.expanduser('~/.cache/widget/log'), 'w')",
    "shutil.which('svn')\nraise ValueError('bad svn hash')",
    "os.system('nvidia-smi')\nassert 1 == 2",
    "os.system('nvidia-smi')\nsys.exit('wrong values')",
    "try:\n    subprocess.run('svn')\nexcept OSError:\n    pass\n1 / 0",
    "try:\n    os.environ['TOKEN']\nexcept KeyError:\n    1 / 0",
    "debug = os.getenv('DEBUG')\nfound = {}.get(1)\nprint(debug, found.name)",
    "def f(debug):\n    return None + 1\nf(os.getenv('DEBUG'))",
    "key = os.getenv('TOKEN')\nif key is None:\n    key = {}.get(1)\nkey.strip()",
    "if not os.getenv('LAX') and 1 + 1 == 2:\n    raise ValueError('wrong sum')",
    "if not os.getenv('OLD'):\n    raise ValueError('removed; set OLD=1 to keep it')",
    "os.getenv('IMPL')\nraise TypeError('No descriptors.\\nYou must set IMPL, or downgrade')",
    "sys.stdin.read()\n1 / 0",
    "key = os.getenv('K')\nif sys.argv[1:]:\n    if not key:\n        sys.exit(2)\nsys.exit(1)",
    "import io\nsys.stdin = io.StringIO('{')\njson.load(sys.stdin)",
]


@pytest.fixture
def run(warm_lab, bwrap):
    def run(body, *options):
        warm_lab.write("repro.py", script(IMPORTS + body))
        return warm_lab.json("run", "repro.py", "--engine", bwrap, *options)

    return run


@pytest.mark.parametrize(("body", "thing"), LACKING)
def test_run_says_what_the_container_lacks(run, warm_lab, index, body, thing):
    warm_lab.use(index)
    found = run(body)
    assert found["verdict"] == "other"
    assert found["reason"].startswith(f"the container lacks {thing}: ")
    assert f"repro.py needs {thing}. " in found["notes"][0]
    assert run(body)["notes"] == found["notes"], "its record says the same"


@pytest.mark.parametrize("body", REAL)
def test_a_real_failure_is_the_bug(run, body):
    assert run(body)["verdict"] == "bug"


def test_a_signature_or_the_variable_ends_the_excuse(run):
    assert run("os.environ['TOKEN']", "--signature", "TOKEN")["verdict"] == "bug"
    assert run("os.environ['TOKEN']", "--env", "TOKEN=1")["verdict"] == "pass"


def test_a_step_does_not_see_that_it_is_watched(run, warm_lab):
    body = (
        "assert 'PYTHONPATH' not in os.environ and not any('/lab' in p for p in sys.path)\n"
        "os.environ['A'] = 'b'; assert os.environb[b'A'] == b'b'\n"
        "os.environ['TOKEN']"
    )
    log = run(body)["log"]
    assert log.count("Traceback") == 1 and "/lab" not in log and log.endswith("KeyError: 'TOKEN'\n")


def releases(index, before, after, **more):
    for number, code in enumerate([before, before, after, after]):
        index.add("widget", f"1.{number}", f"2024-0{number + 3}-05", IMPORTS + code, **more)


@pytest.fixture
def widget_lab(lab, index):
    lab.use(index)
    lab.env.pop("VIRTUAL_ENV", None)
    lab.env.pop("CONDA_PREFIX", None)
    lab.write("repro.py", script("import widget\nwidget.check()", "widget"))


@pytest.mark.parametrize(
    ("code", "missing"),
    [
        ("def check(): subprocess.check_output(['svn', 'describe'])", "The program svn."),
        ("KEY = os.environ['TOKEN']", "The environment variable TOKEN. Give it with --env TOKEN"),
        (DASK, "The extra widget[frames]."),  # which cannot be installed
    ],
    ids=["program", "variable on import", "extra"],
)
def test_a_release_that_needs_more_did_not_break_it(index, quick, widget_lab, code, missing):
    extra = {"metadata": "Provides-Extra: frames\n", "requires": ["framer; extra == 'frames'"]}
    releases(index, "def check(): pass", code, **extra)
    bisected = quick("bisect", "repro.py", "widget", status=1).json
    assert (bisected["outcome"], bisected["boundaries"]) == ("not-reproduced", [])
    found = quick("why", "repro.py", "--python", "3.12", status=1).json
    assert (found["outcome"], found["broke"]) == ("not-reproduced", None)
    assert [text[: len(missing)] for text in found["missing"]] == [missing]


def test_an_extra_on_a_later_line_is_tried(index, quick, widget_lab):
    extra = {"metadata": "Provides-Extra: frames\n", "requires": ["framer; extra == 'frames'"]}
    index.add("framer", "1.0", "2024-01-01")
    releases(index, "", DASK + "def check(): pass", **extra)
    assert "Add --with 'widget[frames]'; with that it gave pass" in quick("run", "repro.py").notes


def test_a_console_script_that_a_release_removed_is_the_bug(lab, index, quick, widget_lab):
    scripts = "[console_scripts]\nwidget-cli = widget:main\n"
    for number, text in enumerate([scripts, ""]):
        extra = {f"widget-1.{number}.dist-info/entry_points.txt": text}
        index.add("widget", f"1.{number}", "2024-03-05", "def main(): pass", extra=extra)
    lab.write("repro.py", script(IMPORTS + "subprocess.run(['widget-cli'])", "widget"))
    (boundary,) = quick("bisect", "repro.py", "widget").json["boundaries"]
    assert boundary["after"] == "1.1"


SUITE = f"""{IMPORTS}import widget
TOKEN = os.getenv("TOKEN")
def test_passes(): pass
def test_svn(): subprocess.run(["svn", "status"])
def test_shell(): assert os.system("kubectl -version") == 0
def test_variable(): os.environ["TOKEN"]
def test_constant(): assert TOKEN.startswith("x")
def test_input(): input()
"""


@pytest.fixture
def in_project(lab, index, bwrap):
    """pytest itself comes from the real index."""
    lab.env["UV_INDEX"] = index.url
    releases(index, "def check(): return {'TOKEN': 1}", "def check(): return {}")
    lab.write("requirements.txt", "widget==1.3\npytest==8.1.1\n")
    options = ("--python", "3.12", "--engine", bwrap, "--json", "--", "pytest", "--tb=no")
    return lambda *start, **more: lab(*start, *options, **more).json


@pytest.mark.slow
def test_each_test_is_judged_by_itself(lab, in_project):
    lab.write("test_it.py", SUITE)
    assert in_project("run")["verdict"] == "other"
    lab.write("test_it.py", SUITE + "def test_real(): widget.check()['TOKEN']\n")
    found = in_project("run")
    assert found["verdict"] == "bug" and "in test_it.py::test_real" in found["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("file", ["conftest.py", "test_it.py"])
@pytest.mark.parametrize(
    ("code", "thing"), [("os.environ['TOKEN']", TOKEN), (DASK, "the extra widget[frames]")]
)
def test_tests_that_cannot_start_say_what_they_lack(lab, in_project, file, code, thing):
    lab.write(file, IMPORTS + code)
    found = in_project("run")
    assert found["verdict"] == "other" and f"needs {thing}." in json.dumps(found["notes"])
    assert ("did not help" in json.dumps(found["notes"])) == (code == DASK)


def test_why_does_not_reproduce_with_tests_that_lack_something(lab, in_project):
    lab.write("test_it.py", SUITE)
    found = in_project("why", "--bad", "2024-07-01", status=1)
    assert found["outcome"] == "not-reproduced"
    assert "The program svn." in " ".join(found["missing"])


@pytest.mark.slow
def test_why_follows_the_real_failure_among_them(lab, in_project):
    lab.write("test_it.py", SUITE + "def test_real(): widget.check()['TOKEN']\n")
    found = in_project("why", "--bad", "2024-07-01")
    assert (found["broke"]["package"], found["broke"]["after"]) == ("widget", "1.2")
