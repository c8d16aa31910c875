import pytest

from fixedin.lab.projects.poetry import poetry_requirements


@pytest.mark.parametrize(
    ("wanted", "standard"),
    [
        ("^1.2.3", ["a>=1.2.3,<2"]),
        ("^0.2.3", ["a>=0.2.3,<0.3"]),
        ("~1.2.3", ["a>=1.2.3,<1.3"]),
        ("1.2.*", ["a==1.2.*"]),
        ("*", ["a"]),
        ({"version": "^1", "optional": True}, []),
        ({"version": "1.0", "extras": ["x", "y"]}, ["a[x,y]==1.0"]),
        ({"path": "../a"}, ["a @ file:../a"]),
        ({"version": "1.0", "platform": "linux"}, ['a==1.0; sys_platform == "linux"']),
        (
            [{"version": "1.0", "python": "<3.9"}, {"version": "2.0", "python": ">=3.9.1"}],
            ['a==1.0; python_version < "3.9"', 'a==2.0; python_full_version >= "3.9.1"'],
        ),
    ],
)
def test_a_dependency_becomes_a_standard_requirement(wanted, standard):
    assert poetry_requirements("a", wanted) == standard
