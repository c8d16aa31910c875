"""What leaves the lab: an installed copy, and exported reproducers."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from support.labs import REPOSITORY, script
from uv import find_uv_bin


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert (done.returncode == 0) == (status == 0), done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_copy_works_in_an_odd_folder(lab, tmp_path, source):
    uv, copy = find_uv_bin(), tmp_path / "source"
    shutil.copytree(REPOSITORY / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, copy)
    if source == "wheel":
        call(uv, "build", "--wheel", "--python", sys.executable, copy)
        target = next(copy.glob("dist/*.whl"))
    else:
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
            call(*git, *arguments)
        target = f"git+{copy.as_uri()}"
    venv = tmp_path / "mon venv é"
    call(uv, "venv", "--python", sys.executable, venv)
    call(uv, "pip", "install", "--python", venv / "bin/python", target)
    shutil.rmtree(copy)
    folder = tmp_path / "un labo à moi"
    folder.mkdir()
    cache = lab.cache.rename(tmp_path / "le cache, à moi")
    options = {"cwd": folder, "env": lab.env | {"FIXEDIN_CACHE": str(cache)}}
    try:
        call(venv / "bin/fixedin", "init", **options)
        said = call(venv / "bin/fixedin", "matrix", **options)
        assert "example: fixed in numpy 1.17.3; count-first holds in all 4 columns" in said
        said = call(
            venv / "bin/fixedin", "bisect", "example", "numpy", "--range", "~=1.17.1", **options
        )
        assert "1.17.2 -> 1.17.3. Confirmed: 1.17.3 also passes with the dependencies" in said
    finally:
        cache.rename(lab.cache)


@pytest.fixture
def exported(lab, index, quick):
    lab.widget_matrix(index, "bp")
    quick("matrix")
    done = quick("export", "demo", "--out", "out").json
    assert (done["failing"]["widget"], done["passing"]["widget"]) == ("1.0", "1.1")
    assert b"fixedin" not in b"".join(lab.files("out").values())
    return lab.root / "out"


def maintainers_machine(lab, index):
    """Only a Python 3.12 and an index. conda-forge's Python runs from wherever it is."""
    python = lab.python() / "bin"
    path = f"{python}{os.pathsep}{os.environ['PATH']}"
    own = {"PATH": path, "PIP_INDEX_URL": index.url, "UV_PYTHON_DOWNLOADS": "never"}
    return lab.env | own | {"UV_CACHE_DIR": str(lab.cache / "maintainers-uv")}


@pytest.mark.slow
def test_an_export_runs_under_tox(lab, index, exported):
    options = {"cwd": exported, "env": maintainers_machine(lab, index)}
    call(sys.executable, "-m", "tox", "-m", "passing", **options)
    assert "ValueError: the bug" in call(
        sys.executable, "-m", "tox", "-m", "failing", status=1, **options
    )


@pytest.mark.slow
def test_an_export_runs_under_docker_build(lab, index, exported, docker_client):
    import docker

    digest = next(lab.cache.glob("bases/*/digest")).read_text()
    recipe = f"FROM fixedin/base:{digest[:12]}\nCOPY python /opt/python\n"
    recipe += "ENV PATH=/opt/python/bin:$PATH\nRUN python -m ensurepip\n"
    recipe += f"ENV PIP_INDEX_URL={index.url}\n"
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        archive.add(lab.python(), "python", filter=without_bytecode)
        archive.add(lab.write("Dockerfile", recipe), "Dockerfile")
    context.seek(0)
    base, _ = docker_client.images.build(fileobj=context, custom_context=True, forcerm=True)
    options = {"path": str(exported), "buildargs": {"PYTHON_3_12": base.id}, "forcerm": True}
    image, _ = docker_client.images.build(target="passing", network_mode="host", **options)
    with pytest.raises(docker.errors.BuildError) as failure:
        docker_client.images.build(target="failing", network_mode="host", **options)
    assert "ValueError: the bug" in "".join(
        line.get("stream", "") for line in failure.value.build_log
    )
    docker_client.images.remove(image.id, force=True)


def without_bytecode(member):
    return None if member.name.endswith("__pycache__") else member


def test_a_one_step_case_is_one_file_for_uv(lab, index, quick):
    lab.use(index)
    index.history("widget", "bp")
    lab.write("repro.py", "import widget\nwidget.check()\n")
    options = ["--python", "3.12", "--passing", "widget==1.1"]
    assert "No failing version" in quick("export", "repro.py", *options, status=1).err
    quick("export", "repro.py", "--with", "widget==1.0", *options)
    single = lab.root / "repro-reproducer/reproduce.py"
    said = call(find_uv_bin(), "run", single, env=maintainers_machine(lab, index), status=1)
    assert "ValueError: the bug" in said
    assert "already exists" in quick("export", "repro.py", status=2).err


def test_with_no_fix_a_workaround_is_the_passing_side(lab, index, quick):
    lab.widget_matrix(index, "b")
    quick("export", "demo", "--out", "out")
    assert b"python ./safe.py" in lab.files("out")["tox.ini"]


def test_new_from_a_script_runs_as_the_script_did(lab, index, quick):
    lab.use(index)
    index.history("widget", "b")
    lab.write("my repro.py", script("import helper; helper.go(open('data.txt'))", "widget==1.0"))
    lab.write("helper.py", "import widget\ndef go(_): widget.check()")
    lab.write("data.txt", "x")
    lab("new", "mine", "my repro.py")
    assert quick("run", "mine").json["reason"] == "ValueError: the bug"
    assert "already exists" in lab("new", "mine", status=2).err


def test_a_failing_cell_is_the_failing_side_of_a_case_with_no_pin(lab, index, quick):
    lab.widget_matrix(index, "bbp")
    lab.write("cases/demo/load.py", script("import widget; widget.check()", "widget"))
    quick("matrix")
    done = quick("export", "demo").json
    assert (done["failing"]["widget"], done["passing"]["widget"]) == ("1.1", "1.2")
