"""The docs' commands, run as written by a fixedin that is installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support.labs import REPOSITORY
from uv import find_uv_bin

pytestmark = [pytest.mark.docs, pytest.mark.real]

INSTALL = "python3 -m venv .venv && . .venv/bin/activate && pip install ."


def blocks(page, language):
    tokens = MarkdownIt().parse((REPOSITORY / page).read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def sessions(page):
    """Each command of the page's console blocks, and the lines that the page shows for it."""
    for block in blocks(page, "console"):
        for session in re.split(r"(?m)^\$ ", block)[1:]:
            command, *shown = session.splitlines()
            yield command, shown


def assert_shows(said, shown):
    """In order. `...` stands for anything, and a terminal may break lines elsewhere."""
    rest = " ".join(said.split())
    for piece in re.split(r"\.\.\.|\n", "\n".join(shown)):
        piece = " ".join(piece.split())
        assert piece in rest, f"the docs show {piece!r}, and it said:\n{said}"
        rest = rest[rest.index(piece) + len(piece) :]


class Shell:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env

    def __call__(self, command):
        script = f'set -e\n{command}\npwd > "$ENDED_IN"'
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        self.folder = Path(Path(self.env["ENDED_IN"]).read_text().strip())
        return done.stderr + done.stdout


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs-cache")
    yield folder
    shutil.rmtree(folder)  # gigabytes, and later tests need the room


@pytest.fixture
def shell(tmp_path, cache):
    """In a repository that has the checkout's files as they are now."""
    env = os.environ | {"FIXEDIN_CACHE": str(cache), "ENDED_IN": str(tmp_path / "ended-in")}
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"):
        env.pop(name, None)
    shell = Shell(tmp_path, env)
    files = f"git -C '{REPOSITORY}' ls-files -z --cached --others --exclude-standard"
    shell(f"mkdir clone && cd clone && {files} | tar -C '{REPOSITORY}' --null -cT - | tar -x")
    shell("git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm t")
    return shell


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_readme_and_the_tutorial(shell, tmp_path, source):
    uv = find_uv_bin()
    shell(f"{uv} venv -q --python {sys.executable} ../outside")
    if source == "wheel":
        shell(f"{uv} build -q --wheel --out-dir ../dist")
        shell(f"{uv} pip install -q --python ../outside ../dist/*.whl")
    else:
        shell(f"{uv} pip install -q --python ../outside git+{shell.folder.as_uri()}")
    shell("rm -r src")
    shell.env["PATH"] = f"{tmp_path / 'outside/bin'}:{shell.env['PATH']}"
    examples = [*sessions("README.md"), *sessions("docs/bisecting.md")]
    examples += sessions("docs/operators.md")
    assert len(examples) >= 2
    for command, shown in examples:
        assert_shows(shell(command), shown)

    first, *setting_up = blocks("docs/tutorial.md", "sh")[0].splitlines()
    assert first == INSTALL
    shell("\n".join(setting_up))
    (shell.folder / "repro.py").write_text(blocks("docs/tutorial.md", "python")[0])
    for command, shown in sessions("docs/tutorial.md"):
        assert_shows(shell(command), shown)


def test_the_readmes_install_and_small_matrix(shell):
    install = blocks("README.md", "sh")[0]
    assert install.startswith(INSTALL)
    (small,) = [block for block in blocks("README.md", "sh") if "--case" in block]
    assert_shows(shell(install + small), ["can run fixedin", "fixed in onnxruntime 1.21.0"])
    assert not shell("git status --porcelain").strip()
