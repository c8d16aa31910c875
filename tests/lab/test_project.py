import pytest
from support.projects import write_files

from fixedin.errors import BadInput
from fixedin.lab.dependencies import Package, merged
from fixedin.lab.poetry_ranges import poetry_range
from fixedin.lab.projects.needs import Choice, needs_of, usual_choice
from fixedin.lab.projects.project import Project, project_around

APP = '[project]\nname = "app"\ndependencies = ["numpy"]\n'


def needed(folder, files, named=None, has_pytest=False):
    project = Project.at(write_files(folder, files))
    choice = named or Choice()
    choice += usual_choice(project, project.application, choice, True, has_pytest)
    needs = needs_of(project, project.application, choice, "x86_64")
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
            "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"\nnumpy = "*"\n'
            '[tool.poetry.group.test.dependencies]\nsix = "*"'
        },
    ],
)
def test_a_suite_gets_what_its_maintainer_would_install(tmp_path, files):
    requires, _ = needed(tmp_path, files)
    assert merged(requires) == ("numpy", "six")


def test_naming_pytest_or_a_group_keeps_the_developers_pins_out(tmp_path):
    files = {"pyproject.toml": APP + '[dependency-groups]\ndev = ["numpy==1"]\ndocs = ["six"]'}
    assert needed(tmp_path, files, has_pytest=True)[0] == ["numpy"]
    assert needed(tmp_path, files, Choice(groups=("docs",)))[0] == ["numpy", "six"]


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


def test_a_dependency_from_a_path_or_the_workspace_is_not_the_indexs(tmp_path):
    sources = '[tool.uv.sources]\na = {path = "../a"}\nb = {workspace = true}\nc = {index = "x"}\n'
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]'
    files = {
        "pyproject.toml": sources + workspace,
        "libs/one/pyproject.toml": '[project]\nname = "B"',
    }
    places = Project.at(write_files(tmp_path, files)).places
    assert places == {"a": str(tmp_path / "../a"), "b": str(tmp_path / "libs/one")}


def test_the_project_is_found_from_below(tmp_path):
    write_files(tmp_path, {"setup.py": "", "tests/requirements.txt": "", "other/.git": ""})
    assert project_around(tmp_path / "tests") == tmp_path
    assert project_around(tmp_path / "other") is None


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("~3.11", ">=3.11,<3.12"),
        ("1.2.*", "==1.2.*"),
        (">= 1.2, != 1.5", ">=1.2,!=1.5"),
        ("~2.7 || ^3.6", ">=3.6,<4"),
        ("*", ""),
    ],
)
def test_poetrys_ranges(poetry, standard):
    assert poetry_range(poetry) == standard
