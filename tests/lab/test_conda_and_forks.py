"""conda's files, and lock files that hold one package in several versions."""

import subprocess

import pytest
from uv import find_uv_bin

import fixedin
from fixedin.lab.listings.reading import read_any_listing

ENVIRONMENT = """name: x
channels: [conda-forge, defaults]
dependencies:
  # ours
  - python=3.11
  - numpy=1.26
  - conda-forge::pysoundfile >=0.12,<0.13
  - dask-core=2024.1.0
  - pytables=3.9.2=py311h10c7f7f_0
  - ffmpeg=6
  - libpng=1.6.39=h5eee18b_0
  - pip:
      - six==1.16.0
"""


def read(folder, text):
    (folder / "saved").write_text(text)
    return read_any_listing(folder / "saved")


@pytest.mark.parametrize("text", [ENVIRONMENT, f"(base) $ cat a.yml\n{ENVIRONMENT}(base) $ "])
def test_an_environment_file_means_what_conda_means(tmp_path, text):
    listing = read(tmp_path, text)
    assert listing.wanted == {
        "numpy": "==1.26.*",
        "soundfile": "<0.13,>=0.12",
        "dask": "==2024.1.0",
        "tables": "==3.9.2",
        "six": "==1.16.0",
    }
    assert (listing.python, listing.programs, listing.unread) == ("3.11", ["ffmpeg 6.*"], 0)


def test_a_pixi_lock_is_read_for_linux_with_the_names_of_its_purls(tmp_path):
    text = """version: 7
platforms: [{name: p1, subdir: win-64}, {name: p2, subdir: linux-64}]
environments:
  default:
    packages:
      p1: [conda: x/odd-name-1.0-pyh_0.conda]
      p2: [conda: x/odd-name-2.0-pyh_0.conda]
packages:
- {conda: x/odd-name-2.0-pyh_0.conda, purls: ["pkg:pypi/real?source=mapping"]}
"""
    assert read(tmp_path, text).wanted == {"real": "==2.0"}


def test_an_early_pixi_lock_is_read(tmp_path):
    text = """version: 2
package:
- {platform: osx-64, manager: conda, url: x/six-1.15.0-pyh_0.conda}
- {platform: linux-64, manager: conda, url: x/six-1.16.0-pyh_0.conda}
"""
    assert read(tmp_path, text).wanted == {"six": "==1.16.0"}


@pytest.mark.parametrize(("python", "version"), [("3.8", "1.24.4"), ("3.12", "1.26.4")])
def test_of_two_versions_in_an_old_poetry_lock_the_python_decides(tmp_path, python, version):
    entry = '[[package]]\nname = "numpy"\nversion = "{}"\npython-versions = "{}"\n'
    read(tmp_path, entry.format("1.26.4", ">=3.9") + entry.format("1.24.4", ">=3.8"))
    assert fixedin.inspect(tmp_path / "saved", python=python)["packages"] == {"numpy": version}


def test_a_package_stays_where_one_of_its_poetry_groups_has_no_marker(tmp_path):
    text = '[[package]]\nname = "colorama"\nversion = "0.4.6"\npython-versions = "*"\n'
    text += """groups = ["main", "dev"]\nmarkers = {dev = 'sys_platform == "win32"'}"""
    assert read(tmp_path, text).wanted == {"colorama": "==0.4.6"}


def test_of_conflicting_versions_uv_chooses(tmp_path, index):
    index.history("widget", "ppp")
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "1"\noptional-dependencies.new = ["widget==1.2"]\n'
        '[dependency-groups]\ndev = ["widget==1.0"]\n'
        '[tool.uv]\nconflicts = [[{group = "dev"}, {extra = "new"}]]'
    )
    locking = [find_uv_bin(), "lock", "--no-cache", "--default-index", index.url]
    subprocess.run(locking, cwd=tmp_path, check=True, capture_output=True)
    assert read_any_listing(tmp_path / "uv.lock").wanted == {"widget": "==1.0"}
    with_extra = read_any_listing(
        tmp_path / "uv.lock", None, ["--no-default-groups", "--extra=new"]
    )
    assert with_extra.wanted == {"widget": "==1.2"}
