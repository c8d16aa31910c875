import pytest
from support.projects import write_files

from fixedin.errors import BadInput
from fixedin.lab.dependencies import Package, merged
from fixedin.lab.projects.needs import Choice, needs_of, usual_choice
from fixedin.lab.projects.project import Project, project_around

APP = '[project]\nname = "app"\ndependencies = ["numpy"]\n'

POETRY = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\nnumpy = "*"\n'


def needed(folder, files, named=None, has_pytest=False):
    project = Project.at(write_files(folder, files))
    choice = named or Choice()
    choice += usual_choice(project, project.application, choice, True, has_pytest)
    needs = needs_of(project, project.application, choice, "x86_64", folder)
    return sorted(map(str, needs.requires)), sorted(map(str, needs.constraints))


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": APP + '[project.optional-dependencies]\ntests = ["six"]\ndev = ["x"]'},
        {
            "pyproject.toml": APP
            + '[dependency-groups]\na = ["six"]\ntest = [{include-group = "a"}]'
        },
        {"pyproject.toml": APP + '[tool.uv]\ndev-dependencies = ["six"]'},
        {"pyproject.toml": APP, "requirements/tests.txt": "six", "requirements/dev.txt": "x"},
        {
            "pyproject.toml": APP + '[project.optional-dependencies]\nall = ["six"]',
            "requirements.txt": "-e .[all]",
        },
        {
            "requirements.txt": "numpy\ncolorama; os_name == 'nt'",
            "requirements-dev.txt": "-r requirements.txt\nsix",
        },
        {
            "pyproject.toml": POETRY + '[tool.poetry.group.test]\ninclude-groups = ["base"]\n'
            '[tool.poetry.group.base.dependencies]\nsix = "*"'
        },
        {
            "pyproject.toml": APP
            + '[dependency-groups]\na = ["six"]\n[tool.uv]\ndefault-groups = ["a"]'
        },
        {
            "pyproject.toml": APP,
            "tox.ini": "[base]\ndeps = -r{toxinidir}/a.txt\n"
            "[testenv]\ndeps =\n  {[base]deps}  # shared\n  py38,py39: old\n  !lint: other",
            "a.txt": "six",
        },
        {
            "pyproject.toml": APP + '[project.optional-dependencies]\na = ["six"]\n'
            '[tool.tox.env_run_base]\nextras = ["a"]'
        },
        {"Pipfile": '[packages]\nnumpy = "*"\n[dev-packages]\nsix = {version = "*"}'},
        {"environment.yml": "channels: [conda-forge]\ndependencies:\n- numpy\n- pip:\n  - six"},
    ],
)
def test_a_suite_gets_what_its_maintainer_would_install(tmp_path, files):
    requires, _ = needed(tmp_path, files)
    assert merged(requires) == ("numpy", "six")


def test_naming_pytest_or_a_group_keeps_the_developers_pins_out(tmp_path):
    files = {"pyproject.toml": APP + '[dependency-groups]\ndev = ["numpy==1"]\ndocs = ["six"]'}
    assert needed(tmp_path, files, has_pytest=True)[0] == ["numpy"]
    assert needed(tmp_path, files, Choice(groups=("docs",)))[0] == ["numpy", "six"]


def test_a_uv_project_gets_its_dev_group_unless_another_is_named(tmp_path):
    groups = '[dependency-groups]\ndev = ["idna"]\ntest = ["six"]'
    files = {"pyproject.toml": APP + groups, "uv.lock": ""}
    assert needed(tmp_path, files)[0] == ["idna", "numpy", "six"]
    assert needed(tmp_path, files, Choice(groups=("test",)))[0] == ["numpy", "six"]


def test_a_lock_file_only_holds_versions(tmp_path):
    lock = 'version = 1\n[[package]]\nname = "six"\nversion = "1.0"\nsource = {registry = "x"}'
    files = {"pyproject.toml": APP, "uv.lock": lock}
    assert needed(tmp_path, files, Choice(files=("uv.lock",))) == (["numpy"], ["six==1.0"])


def test_a_group_that_includes_itself_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"dependency-groups\.test"):
        needed(
            tmp_path, {"pyproject.toml": '[dependency-groups]\ntest = [{include-group = "test"}]'}
        )


def test_extras_and_markers():
    requires = (
        'a; python_version < "3.9" and extra == "x"',
        'b; extra == "y"',
        'app[x]; extra == "all"',
        'c; sys_platform == "linux"',
    )
    found = Package("app", requires, ("x", "y", "all")).requirements(["all"], "x86_64")
    assert list(map(str, found)) == ['a; python_version < "3.9"', "c"]


def test_uvs_sources_count_where_their_conditions_hold(tmp_path):
    sources = """[tool.uv.sources]
a = {path = "../a"}
b = [{index = "mac", marker = "os_name == 'nt'"}, {index = "cpu", marker = "os_name == 'posix'"}]
c = [{index = "gpu", extra = "gpu"}, {index = "cpu", extra = "cpu"}]
d = {index = "gpu", group = "gpu"}
"""
    project = Project.at(write_files(tmp_path, {"pyproject.toml": sources}))
    origins = project.origins({"cpu"}, "x86_64")
    assert origins.places == {"a": str(tmp_path / "../a")}
    assert origins.index_of == {"b": "cpu", "c": "cpu"}


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("3.12\n", "==3.12.*"),
        ("# ours\n\ncpython@3.12\n3.11", "==3.12.*"),
        ("cpython-3.12.3-linux-x86_64-gnu", "==3.12.3"),
        ("3.11.4/envs/app", "==3.11.4"),
        (">=3.11", ">=3.11"),
        ("my-environment", None),
    ],
)
def test_a_python_version_file(tmp_path, text, python):
    assert Project.at(write_files(tmp_path, {".python-version": text})).pinned_python == python


@pytest.mark.parametrize("text", ["3.13t", "3.14.1t", "cpython-3.13.0+freethreaded", "pypy@3.10"])
def test_a_python_that_the_lab_lacks_is_not_replaced_by_another(tmp_path, text):
    project = Project.at(write_files(tmp_path, {".python-version": text}))
    with pytest.raises(BadInput, match="only CPython with the GIL"):
        assert project.pinned_python


def test_the_project_is_found_from_below(tmp_path):
    write_files(tmp_path, {"setup.py": "", "tests/requirements.txt": "", "other/.git": ""})
    assert project_around(tmp_path / "tests") == tmp_path
    assert project_around(tmp_path / "other") is None
