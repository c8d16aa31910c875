"""`upgrade --write`: only the versions change, and the file's own tool accepts the result."""

import codecs
import hashlib
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

MAIN = (
    "# Pinned by hand, café\r\n-r more/base.txt\r\n\r\n"
    "Widget[fast] == {widget}  ; python_version >= '3.8'  # was widget==1.0\r\n"
    "widget==0.9 ; python_version < '3.8'\r\n"
)


@pytest.fixture(autouse=True)
def releases(lab, index):
    index.history("widget", "ppbb")
    index.history("gadget", "ppp")
    lab.write("check.py", "import gadget, widget\nwidget.check()\n")


def run_tool(lab, *command):
    env = lab.env | {"UV_CACHE_DIR": str(lab.cache / "uv")}
    done = subprocess.run(command, cwd=lab.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_requirements_keep_all_but_their_versions(lab, upgrade, mark, codec):
    main = lab.write("requirements.txt", mark + MAIN.format(widget="1.0").encode(codec))
    base = lab.write("more/base.txt", "gadget==1.0")
    main.chmod(0o640)
    found = upgrade("--write", "check.py").json
    assert main.read_bytes() == mark + MAIN.format(widget="1.1").encode(codec)
    assert main.stat().st_mode & 0o777 == 0o640
    assert base.read_bytes() == b"gadget==1.2"
    assert sorted(found["written"]) == ["more/base.txt", "requirements.txt"]
    again = upgrade("--write", "check.py").json
    assert (again["upgraded"], again["diff"], again["written"]) == ({}, "", [])


@pytest.mark.slow
def test_a_file_with_hashes_gets_the_new_ones_and_the_new_dependencies(lab, index, upgrade):
    index.add("helper", "1.0", "2024-03-01")
    index.add("gadget", "2.0", "2024-04-01", requires=["helper"])
    lines = []
    for name in ("gadget", "widget"):
        digest = hashlib.sha256(index.files[f"{name}-1.0-py3-none-any.whl"]).hexdigest()
        lines.append(f"{name}==1.0 \\\n    --hash=sha256:{digest}\n    # via app\n")
    lab.write("requirements.txt", "".join(lines))
    assert upgrade("--write", "check.py").json["added"] == {"helper": "1.0"}
    target = lab.root.parent / "installed"
    install = ["pip", "install", "--require-hashes", "-r", "requirements.txt", "--target", target]
    run_tool(lab, find_uv_bin(), *install, "--python", sys.executable)
    installed = sorted(path.stem for path in target.glob("*.dist-info"))
    assert installed == ["gadget-2.0", "helper-1.0", "widget-1.1"]


@pytest.mark.slow
def test_a_held_package_that_no_file_pins_gets_a_pin(lab, index, upgrade):
    index.add("app", "1.0", "2024-03-01", requires=["widget", "gadget"])
    path = lab.write("requirements.txt", "app==1.0\n")
    upgrade("--write", "--as-of", "2024-03-01", "check.py")
    assert path.read_text() == "app==1.0\nwidget==1.1\n"


@pytest.mark.slow
def test_uv_lock_is_written_by_uv(lab, upgrade):
    declared = (
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        'dependencies = ["widget", "gadget==1.0"]  # gadget==1.0 works\n'
    )
    path = lab.write("pyproject.toml", declared)
    uv = [find_uv_bin(), "--no-managed-python"]
    run_tool(lab, *uv, "lock", "--python", sys.executable, "-P", "widget==1.0")
    found = upgrade("--write", "check.py").json
    assert sorted(found["written"]) == ["pyproject.toml", "uv.lock"]
    assert path.read_text() == declared.replace('"gadget==1.0"', '"gadget==1.2"')
    exported = run_tool(lab, *uv, "export", "--locked", "--python", sys.executable)
    assert "gadget==1.2" in exported and "widget==1.1" in exported


@pytest.mark.slow
def test_poetry_lock_is_written_by_poetry(lab, index, upgrade):
    lab.env["UV_INDEX"] = lab.env.pop("UV_DEFAULT_INDEX")  # Poetry comes from the usual index
    lab.env["POETRY_CACHE_DIR"] = str(lab.cache / "poetry")
    declared = (
        '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.11"\n'
        'widget = "{0}"\ngadget = "{0}"\n'
        f'[[tool.poetry.source]]\nname = "own"\nurl = "{index.url}"\n'
    )
    poetry = ["poetry"] if shutil.which("poetry") else [find_uv_bin(), "tool", "run", "poetry"]
    for wanted in ("1.0", "^1.0"):
        path = lab.write("pyproject.toml", declared.format(wanted))
        run_tool(lab, *poetry, "lock")
    assert upgrade("--write", "check.py").json["written"] == ["poetry.lock"]
    assert path.read_text() == declared.format("^1.0")
    run_tool(lab, *poetry, "check", "--lock")
    locked = (lab.root / "poetry.lock").read_text()
    assert 'name = "widget"\nversion = "1.1"' in locked
    assert 'name = "gadget"\nversion = "1.2"' in locked
