"""Editing pins in a file's text."""

import pytest

from fixedin.commands.upgrade.writing.pins import PinEditor

BEFORE = {"python": "3.12.1", "my-lib": "1.0", "lib": "2.0+cpu", "kept": "1.0"}
AFTER = {"python": "3.12.1", "my-lib": "1.5", "lib": "3.0+cpu", "kept": "1.0"}


@pytest.fixture
def editor():
    return PinEditor(BEFORE, AFTER, lambda package: ["aa", "bb"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My_Lib==1.0\r", "My_Lib==1.5\r"),
        ("my.lib [a, b] === 1.0.0\t# 1.0", "my.lib [a, b] === 1.5\t# 1.0"),
        ("my-lib (==1.0)", "my-lib (==1.5)"),
        ("my-lib>=1.0,==1.0", "my-lib>=1.0,==1.5"),
        ("lib==2.0+cpu\nlib==2.0", "lib==3.0+cpu\nlib==3.0"),
        ("my-lib==1.0 --hash=sha256:00", "my-lib==1.5 --hash=sha256:aa --hash=sha256:bb"),
        (
            "my-lib==1.0 \\\r\n  --hash=sha256:00 \\\r\n  --hash=sha256:11\r\n",
            "my-lib==1.5 \\\r\n  --hash=sha256:aa \\\r\n  --hash=sha256:bb\r\n",
        ),
    ],
)
def test_only_the_version_and_its_hashes_change(editor, old, new):
    assert editor.in_requirements(old) == new


@pytest.mark.parametrize(
    "text",
    [
        "# my-lib==1.0",
        "my-lib>=1.0",
        "my-lib~=1.0",
        "my-lib==1.0.*",
        "not-my-lib==1.0",
        "my-lib==1.0; sys_platform == 'win32'",
        "kept==1.0 --hash=sha256:00",
        "-e ./my-lib==1.0",
    ],
)
def test_what_is_no_pin_of_a_moved_package_stays(editor, text):
    assert editor.in_requirements(text) == text


def test_a_build_requirement_and_the_projects_version_stay(editor):
    text = (
        '[build-system]\nrequires = ["my-lib==1.0"]\n[tool.other]\nmy-lib = "1.0"\n'
        '[project]\ndependencies = ["my-lib=={0}"]\n'
        '[tool.poetry.dependencies]\nmy-lib = {{ version = "{0}", optional = true }}\n'
    )
    assert editor.in_declaration(text.format("1.0")) == text.format("1.5")
