"""Only uv's index, TLS and credential settings reach a lock."""

import pytest
from support.labs import script


@pytest.mark.parametrize(
    ("file", "setting", "env"),
    [
        ("pyproject.toml", '[tool.uv]\nconstraint-dependencies = ["dep<2"]', {}),
        ("pyproject.toml", '[tool.uv]\noverride-dependencies = ["dep==1"]', {}),
        ("uv.toml", 'prerelease = "allow"', {}),
        ("uv.toml", "[pip]\nno-deps = true", {}),
        ("none.toml", "", {"UV_TORCH_BACKEND": "not-a-backend"}),
    ],
)
def test_other_settings_do_not_change_a_lock(lab, index, quick, file, setting, env):
    lab.use(index)
    for version in ("1", "2", "3rc1"):
        index.add("dep", version, "2024-01-01")
    index.history("widget", "p", requires=["dep"])
    lab.write(file, setting)
    lab.write("repro.py", script("", "widget==1.0"))
    assert quick("run", "repro.py", env=env).json["versions"].get("dep") == "2"


def test_a_workspaces_index_counts_in_a_member(lab, index, quick):
    index.history("widget", "b")
    table = f'[tool.uv.workspace]\nmembers = ["*"]\n[[tool.uv.index]]\nurl = "{index.url}"\n'
    lab.write("../pyproject.toml", table + "default = true")
    lab.write("pyproject.toml", '[project]\nname = "a"\nversion = "1"\n[tool.uv]\npackage = false')
    lab.write("repro.py", script("import widget; widget.check()", "widget==1.0"))
    assert quick("run", "repro.py").json["reason"] == "ValueError: the bug"


def test_a_login_page_is_not_a_misspelt_package(lab, index, quick):
    lab.use(index)
    index.login_page = "<html><body><form>Sign in</form><a href='/help'>Help</a></body></html>"
    lab.write("repro.py", script("", "numpy==1.26.4"))
    assert "login page" in quick("run", "repro.py", status=3).json["reason"]
