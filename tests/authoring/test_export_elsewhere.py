"""An export on another platform, and with an index that its image names."""

import base64
import configparser
import platform
import subprocess
import sys

import pytest
from support.index import Index
from support.labs import script
from uv import find_uv_bin

from fixedin.authoring.requirement_files import index_notes, shareable_indexes

LINUX = f"py3-none-manylinux_2_17_{platform.machine()}"
MAC = "py3-none-macosx_11_0_arm64"


@pytest.fixture
def own_index():
    served = Index()
    yield served
    served.stop()


def install(lab, requirements, *options):
    """Returns the distributions that a file of the export installs."""
    target = lab.root / "installed" / requirements
    command = [find_uv_bin(), "pip", "install", "--python", sys.executable, "--no-deps"]
    command += ["--no-cache", "--target", target, "-r", f"out/{requirements}", *options]
    subprocess.run(command, cwd=lab.root, env=lab.env, check=True)
    return {path.stem for path in target.glob("*.dist-info")}


def test_tox_installs_on_a_mac_and_docker_asks_for_the_labs_platform(lab, index, quick):
    lab.use(index)
    index.add("nvidia-cublas-cu12", "12", "2024-01-01", tag=LINUX)
    requires = ["nvidia-cublas-cu12; sys_platform == 'linux'"]
    index.add("torch", "2.2+cu121", "2024-03-01", requires=requires, tag=LINUX)
    index.add("torch", "2.2", "2024-03-01", tag=MAC)
    for tag in (LINUX, MAC):
        index.add("widget", "1.0", "2024-03-01", tag=tag)
    lab.write("repro.py", script("raise ValueError('the bug')", "widget==1.0", "torch==2.2+cu121"))
    quick("export", "repro.py", "--out", "out")
    tox = configparser.ConfigParser()
    tox.read(lab.root / "out/tox.ini")
    for_tox = tox["testenv:failing"]["deps"].removeprefix("-r ")
    on_a_mac = install(lab, for_tox, "--python-platform", "aarch64-apple-darwin")
    assert on_a_mac == {"widget-1.0", "torch-2.2"}
    in_docker = install(lab, "requirements/failing.txt", "--require-hashes")
    assert in_docker == {"widget-1.0", "torch-2.2+cu121", "nvidia_cublas_cu12-12"}
    assert install(lab, for_tox) == in_docker
    expected = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    assert f"FROM --platform=linux/{expected} " in (lab.root / "out/Dockerfile").read_text()


def test_an_images_index_is_named_without_its_credentials(lab, index, own_index, quick):
    lab.use(index)
    own_index.history("widget", "b")
    own_index.authorization = "Basic " + base64.b64encode(b"me:hunter2").decode()
    address = own_index.url.replace("://", "://me:hunter2@")
    lab.write("images/own.toml", f'packages = ["widget==1.0"]\nindex = "{address}"')
    lab.write("cases/demo.py", script("import widget; widget.check()", "widget"))
    done = quick("export", "demo", "--image", "own", "--out", "out")
    assert f"{own_index.url} without your credentials" in done.notes
    assert b"hunter2" not in b"".join(lab.files("out").values())
    own_index.authorization = None
    assert install(lab, "requirements/failing.txt") == {"widget-1.0"}
    assert install(lab, "requirements/failing-any-platform.txt") == {"widget-1.0"}
    python = lab.python() / "bin/python"
    command = [find_uv_bin(), "run", "--no-cache", "--python", python, "out/reproduce.py"]
    ran = subprocess.run(command, cwd=lab.root, env=lab.env, capture_output=True, text=True)
    assert "ValueError: the bug" in ran.stderr


def test_a_local_index_and_a_token_in_a_query_are_left_out():
    index = "file:///home/me/simple https://example.org/simple?token=hunter2"
    assert shareable_indexes(index) == ("https://example.org/simple",)
    assert index_notes(index) == [
        "The index file:///home/me/simple is a local folder, so the export does not name it.",
        "The export names the index https://example.org/simple without your credentials.",
    ]
