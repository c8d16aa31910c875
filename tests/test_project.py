"""Rules of the repository itself."""

import ast
import os
import shutil
import subprocess
import textwrap
from collections import Counter

import pytest
from support.labs import REPOSITORY, missing

from fixedin.engines.baking import DEFAULT_DOCKERFILE
from fixedin.reports.html import matrix_html
from fixedin.reports.markdown import matrix_markdown
from fixedin.results.folder import read_results

PACKAGE = REPOSITORY / "src/fixedin"
LAYERS = [
    *(
        "errors",
        "envelope",
        "digests",
        "sources",
        "indexes",
        "needs",
        "suites",
        "text",
        "syntax",
        "names",
        "models",
        "model",
        "locked",
        "outcomes",
        "monitor",
    ),
    *(
        "oracles",
        "lab",
        "search",
        "mixtures",
        "outside",
        "storage",
        "engines",
        "results",
        "running",
    ),
    *("reports", "request", "probing", "commands", "authoring", "api", "cli", "github_action"),
]


def test_imports_go_one_way():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if layer in LAYERS and isinstance(node, ast.ImportFrom):
                for parts in (f"{node.module}.{alias.name}".split(".") for alias in node.names):
                    if parts[0] == "fixedin":
                        assert LAYERS.index(parts[1]) <= LAYERS.index(layer), (path, parts)


def test_python_is_parsed_in_one_place_since_threads_must_take_turns_at_it():
    on_the_host = (path for path in PACKAGE.rglob("*.py") if "guest" not in path.parts)
    assert [path.name for path in on_the_host if "ast.parse(" in path.read_text()] == ["syntax.py"]


def test_no_two_classes_share_a_name():
    counts = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in counts.items() if count > 1] == []


def test_guest_scripts_and_steps_parse_on_the_oldest_python():
    paths = [*(PACKAGE / "engines/guest").rglob("*.py"), *(REPOSITORY / "cases").rglob("*.py")]
    of_models = (PACKAGE / "models/guest").rglob("*.py")
    paths += [path for path in of_models if path.parent.name not in ("reference", "cutting")]
    paths.append(PACKAGE / "lab/notebooks/shell.py")
    assert len(paths) > 10
    for path in paths:
        ast.parse(path.read_text(), feature_version=(3, 6))


def test_the_labs_dockerfile_is_the_packaged_one():
    assert (REPOSITORY / "images/Dockerfile").read_text() == DEFAULT_DOCKERFILE.read_text()


def test_committed_reports_are_made_from_the_committed_results():
    folder = REPOSITORY / "results"
    results = read_results(folder)
    assert (folder / "matrix.md").read_text("utf-8") == matrix_markdown(results)
    assert (folder / "index.html").read_text("utf-8") == matrix_html(results)
    assert all(cell.result.log for cell in results.cells if cell.verdict.failed)
    current = [each for case in results.cases for each in results.bisections_of(case)]
    assert len(current) == len(results.bisections), "a case was edited: bisect it again"


def test_committed_locks_hold_no_urls():
    locks = list((REPOSITORY / "images/locks").iterdir())
    assert locks
    assert not [path for path in locks if "://" in path.read_text()]


@pytest.mark.parametrize(
    ("printed", "status", "passes"),
    [
        ('{"changes": []}', 0, True),
        ('{"changes": [{"change": "new"}]}', 1, True),
        ('{"changes": [{"change": "newly fixed"}]}', 1, False),
        ('{"changes": []}', 1, False),
        ('{"cells": [], "error": "no"}', 1, False),
        ("", 1, False),
        ("", 3, False),
    ],
)
def test_the_weekly_workflow_passes_only_if_it_checked_and_found_no_news(
    plain_lab, printed, status, passes
):
    if not shutil.which("jq"):
        missing("jq")
    workflow = (REPOSITORY / ".github/workflows/new-releases.yml").read_text()
    step = textwrap.dedent(workflow.rpartition("run: |\n")[2])
    nox = f"nox() {{ printf %s '{printed}'; return {status}; }}\n"
    env = os.environ | {"GITHUB_STEP_SUMMARY": "summary.md"}
    done = subprocess.run(["bash", "-ec", nox + step], cwd=plain_lab.root, env=env)
    assert (done.returncode == 0) is passes
