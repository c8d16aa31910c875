import pytest
from packaging.specifiers import SpecifierSet
from poetry.core.constraints.version import Version, parse_constraint

from fixedin.errors import BadInput
from fixedin.lab.poetry_ranges import poetry_range
from fixedin.lab.projects.project import Project

VERSIONS = [
    f"{major}.{minor}.{patch}" for major in range(5) for minor in range(8) for patch in (0, 4)
]


@pytest.mark.parametrize(
    "text",
    [
        *("^1.2.3", "^0.2.3", "~3.1", "1.2.*", "1.2", ">= 1.2, != 1.5", "!=1.2.*", "*"),
        *("^2 || ^1", "^1 || ^3.2", "~1.2 || ~1.5", ">=1,!=1.2.*,!=1.4.*", "!=1.2.0,!=2.0"),
    ],
)
def test_a_range_allows_what_poetry_allows(text):
    allowed = [one for one in VERSIONS if parse_constraint(text).allows(Version.parse(one))]
    assert list(SpecifierSet(poetry_range(text)).filter(VERSIONS)) == allowed


def test_of_ranges_that_no_specifier_joins_the_newer_stays():
    assert SpecifierSet(poetry_range("~2.7 || ^3.6")) == SpecifierSet(">=3.6,<4.0")


def project_with(folder, dependencies):
    text = f"[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n{dependencies}"
    (folder / "pyproject.toml").write_text(text)
    return Project.at(folder)


@pytest.mark.parametrize(
    ("wanted", "extras", "standard"),
    [
        ('{version = "1.0", extras = ["x", "y"]}', [], ["a[x,y]==1.0"]),
        ('{version = "*", optional = true}', [], []),
        ('{version = "*", optional = true}\n[tool.poetry.extras]\nx = ["a"]', [], []),
        ('{version = "*", optional = true}\n[tool.poetry.extras]\nx = ["a"]', ["x"], ["a"]),
        ('{version = "1.0", platform = "win32"}', [], []),
        (
            '[{version = "1.0", python = "<3.9"}, {version = "2.0", python = ">=3.9"}]',
            [],
            ['a==1.0; python_version < "3.9"', 'a==2.0; python_version >= "3.9"'],
        ),
    ],
)
def test_a_dependency_becomes_a_standard_requirement(tmp_path, wanted, extras, standard):
    package = project_with(tmp_path, f"a = {wanted}").application
    assert list(map(str, package.requirements(extras, "x86_64"))) == standard


def test_a_dependency_from_git_or_a_folder_has_its_place(tmp_path):
    (tmp_path / "b").mkdir()
    listed = 'a = {git = "https://example.org/a.git", tag = "v1"}\nb = {path = "b"}'
    assert project_with(tmp_path, listed).origins((), "x86_64").places == {
        "a": "git+https://example.org/a.git@v1#subdirectory=",
        "b": str(tmp_path / "b"),
    }


def test_a_table_that_poetry_refuses_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="poetry check"):
        assert project_with(tmp_path, "a = 3").application
