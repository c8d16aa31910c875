"""A project runs as its own tools would run it. pytest and hatchling come from the real index."""

import base64

import pytest
from support.index import Index
from support.projects import commit, git, source_files, write_files

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\n'


def declared(name, *requires):
    return f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = {list(requires)}\n'


def member(name, *requires, code=""):
    return {
        f"libs/{name}/pyproject.toml": HATCH + declared(name, *requires),
        f"libs/{name}/src/{name}/__init__.py": code,
    }


@pytest.fixture
def check(warm_lab, bwrap):
    """Runs Python code as the project's command, and returns the answer."""

    def run(code, *options, **more):
        start = ("run", "--engine", bwrap, "--json", "--python", "3.12", *options)
        return warm_lab(*start, "--", "python", "-c", code, **more)

    return run


def passes(done):
    assert done.json["verdict"] == "pass", done.out
    return done.json


@pytest.mark.slow
def test_the_source_is_what_is_imported_with_what_the_build_wrote(warm_lab, check):
    settings = HATCH.replace('"hatchling"', '"hatchling", "hatch-vcs"')
    settings += (
        '[project]\nname = "app"\ndynamic = ["version"]\n[tool.hatch]\nversion.source = "vcs"\n'
    )
    settings += 'build.hooks.vcs.version-file = "src/app/_version.py"\n'
    code = "from ._version import version"
    commit(warm_lab.root, {"pyproject.toml": settings, "src/app/__init__.py": code})
    git(warm_lab.root, "tag", "v2.3.0")
    passes(check("import app; assert (app.__file__[:9], app.version) == ('/work/src', '2.3.0')"))
    assert git(warm_lab.root, "status", "--short") == ""


def test_a_build_that_asks_git_gets_the_tag(warm_lab, check):
    asks = "import subprocess; assert subprocess.getoutput('git describe') == 'v2.3.0'"
    commit(warm_lab.root, source_files("app", "2.3.0", before=asks))
    git(warm_lab.root, "tag", "release-2.3.0")
    passes(check("import app"))


@pytest.mark.slow
def test_a_workspaces_members_never_come_from_an_index(warm_lab, index, check):
    warm_lab.env["UV_INDEX"] = index.url
    for name in ("inner", "unused"):
        index.add(name, "9.0", "2024-01-01")
    index.add("widget", "1.0", "2024-01-01", requires=["unused"])
    files = member("outer", "inner", "widget", code="import inner") | member(
        "inner", code="OURS = 1"
    )
    files |= member("unused") | {"pyproject.toml": declared("root", "outer") + WORKSPACE}
    write_files(warm_lab.root, files)
    versions = passes(check("import outer, inner; inner.OURS"))["versions"]
    assert versions["inner"] == "1.0" and "unused" not in versions
    in_member = "import os, outer; assert os.getcwd() == '/work/libs/outer'"
    passes(check(in_member, "--project", "libs/outer"))


@pytest.mark.slow
def test_poetrys_path_and_git_dependencies(warm_lab, check, tmp_path):
    commit(tmp_path / "far", source_files("far", "3.0"))
    settings = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"
    settings += f'near = {{path = "libs/near"}}\nfar = {{git = "{(tmp_path / "far").as_uri()}"}}'
    write_files(warm_lab.root, member("near") | {"pyproject.toml": settings})
    passes(check("import near, far"))


@pytest.mark.parametrize(
    ("setting", "version"),
    [
        ('constraint-dependencies = ["core<1.2"]', "1.1"),
        ('override-dependencies = ["core==1.0"]', "1.0"),
        ('exclude-newer = "2024-03-03"', "1.2"),
    ],
)
def test_uvs_limits_hold(warm_lab, index, check, setting, version):
    warm_lab.use(index)
    index.history("core", "pppp")
    index.add("widget", "1.0", "2024-01-01", requires=["core>=1.1"])
    warm_lab.write("pyproject.toml", declared("app", "widget", "core") + f"[tool.uv]\n{setting}")
    assert passes(check("import core"))["versions"]["core"] == version


OWN_INDEXES = {
    "uv": declared("app", "private", "widget")
    + '[[tool.uv.index]]\nname = "corp"\nurl = "URL"\nexplicit = true\n'
    + '[tool.uv.sources]\nprivate = {index = "corp"}',
    "poetry": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"
    + 'widget = "*"\nprivate = {version = "*", source = "corp"}\n'
    + '[[tool.poetry.source]]\nname = "corp"\nurl = "URL"\npriority = "explicit"',
}


@pytest.fixture
def corp(warm_lab, index):
    """Both indexes have both packages, and the usual one has the higher versions."""
    warm_lab.use(index)
    own = Index()
    for name in ("private", "widget"):
        own.add(name, "1.0", None)
        index.add(name, "2.0", "2024-01-01")
    yield own
    own.stop()


@pytest.mark.parametrize("tool", OWN_INDEXES)
def test_an_explicit_index_gives_its_packages_alone(warm_lab, corp, check, tool):
    warm_lab.write("pyproject.toml", OWN_INDEXES[tool].replace("URL", corp.url))
    versions = passes(check("import private"))["versions"]
    assert (versions["private"], versions["widget"]) == ("1.0", "2.0")


def test_an_index_in_a_requirements_file_counts_also_for_a_script(warm_lab, corp, check, bwrap):
    warm_lab.write("requirements.txt", f"--extra-index-url {corp.url}\nprivate")
    assert passes(check("import private"))["versions"]["private"] == "1.0"
    warm_lab.write("a.py", "import private")
    options = ("--requirements", "requirements.txt", "--python", "3.12", "--engine", bwrap)
    assert warm_lab.json("run", "a.py", *options)["versions"]["private"] == "1.0"


@pytest.mark.parametrize("is_explicit", ["true", "false"])
def test_a_projects_index_gets_its_own_login_and_no_other(
    warm_lab, corp, index, check, is_explicit
):
    settings = OWN_INDEXES["uv"].replace("URL", corp.url).replace("true", is_explicit)
    warm_lab.write("pyproject.toml", settings)
    corp.authorization = "Basic " + base64.b64encode(b"me:p@ss").decode()
    login = {"UV_INDEX_CORP_USERNAME": "me", "UV_INDEX_CORP_PASSWORD": "p@ss"}
    done = check("import private", env=login | {"UV_INDEX": f"corp={index.url}"}, status=3)
    assert "401" in done.err
    done = check("import private", env=login)
    assert passes(done) and "p%40ss" not in done.out + done.err


def test_uv_runs_options_are_followed(warm_lab, index, bwrap):
    warm_lab.use(index)
    index.history("widget", "ppp")
    extra = '[project.optional-dependencies]\nfull = ["widget"]'
    lock = 'version = 1\n[[package]]\nname = "widget"\nversion = "1.1"\nsource = {registry = "x"}'
    write_files(warm_lab.root, {"pyproject.toml": declared("app") + extra, "uv.lock": lock})
    start = ("run", "--engine", bwrap, "--json", "--", "uv", "run", "-p", "3.12")
    done = warm_lab(*start, "--frozen", "--all-extras", "-m", "widget")
    assert passes(done)["versions"]["widget"] == "1.1" and "was not used" not in done.notes
    assert "--no-dev" in warm_lab(*start, "--no-dev", "pytest", status=2).err


def test_a_missing_submodule_is_named_and_not_taken_from_the_index(warm_lab, index, check):
    warm_lab.use(index)
    index.add("vendored", "1.0", "2024-01-01")
    modules = '[submodule "vendored"]\npath = third/vendored\nurl = ../vendored'
    write_files(warm_lab.root, {"pyproject.toml": declared("app"), ".gitmodules": modules})
    done = check("import vendored")
    assert "lacks its submodules: third/vendored" in done.notes
    assert not any("vendored" in path for path in index.requests)


def test_a_project_with_no_pin_gets_todays_releases(warm_lab, index, check):
    warm_lab.use(index)
    index.history("core", "ppp")
    index.add("widget", "1.0", "2024-03-01", requires=["core"])
    warm_lab.write("pyproject.toml", declared("app", "widget"))
    assert passes(check("import core"))["versions"]["core"] == "1.2"


@pytest.mark.slow
def test_a_test_of_a_program_that_is_missing_is_no_bug(warm_lab, bwrap):
    suite = (
        "import pytest, shutil\ndef use(name): return 'ran' if shutil.which(name) else 'plain'\n"
    )
    suite += "@pytest.mark.parametrize('name', ['cat', 'jq'])\n"
    suite += (
        "def test_it(name, capsys):\n print(use(name))\n assert 'ran' in capsys.readouterr().out"
    )
    write_files(warm_lab.root, {"pyproject.toml": declared("app"), "test_a.py": suite})
    done = warm_lab("run", "--engine", bwrap, "--json", "--python", "3.12", "--", "pytest")
    assert done.json["verdict"] == "other"
    assert "Add --conda jq; with that it gave pass" in done.notes


def test_a_log_that_makes_every_run_new_is_named(warm_lab, check):
    write_files(warm_lab.root, {"pyproject.toml": declared("app"), "app.log": "1"})
    assert "app.log" not in check("pass").notes
    warm_lab.write("app.log", "12")
    assert "Only app.log changed" in check("pass").notes


def test_a_command_has_git_sed_and_grep_but_no_repository(warm_lab, engine):
    warm_lab.write("pyproject.toml", declared("app"))
    start = ("run", "--engine", engine, "--json", "--python", "3.12", "--")
    passes(warm_lab(*start, "sh", "-c", "git --version | sed s/git/it/ | grep ^it"))
    asks = "import subprocess; subprocess.check_output(['git', 'describe'])"
    reason = warm_lab(*start, "python", "-c", asks).json["reason"]
    assert reason.startswith("the container lacks a git repository")


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["pytest.ini", ".pytest.toml"])
def test_a_lone_test_file_has_pytests_cache_and_settings(warm_lab, bwrap, settings):
    texts = {"pytest.ini": "addopts = --ff --deselect=test_a.py::test_left_out"}
    texts[".pytest.toml"] = 'addopts = ["--ff", "-k", "not left_out"]'
    warm_lab.write(settings, f"[pytest]\n{texts[settings]}")
    warm_lab.write("test_a.py", "def test_a(cache): cache.set('a', 1)\ndef test_left_out(): 1 / 0")
    passes(warm_lab("run", "test_a.py", "--engine", bwrap, "--json", "--python", "3.12"))


@pytest.mark.slow
def test_what_git_lacks_at_a_revision_is_said(warm_lab, bwrap, tmp_path):
    pointer = f"version https://example.org/git-lfs/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    files = {"pyproject.toml": declared("app"), ".gitattributes": "", "model.bin": pointer}
    commit(tmp_path / "origin", files)
    commit(tmp_path / "origin", {"more": ""})
    git(warm_lab.root, "clone", "--depth=1", (tmp_path / "origin").as_uri(), ".")

    def blame(good, **more):
        options = ("--engine", bwrap, "--python", "3.12", "--good", good, "--bad", "HEAD")
        return warm_lab("blame", *options, "--", "true", **more).err

    assert "git fetch --unshallow" in blame("HEAD~1", status=2)
    as_another_user = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}
    assert "safe.directory" in blame("HEAD", env=as_another_user, status=2)
    assert "only Git LFS pointers: model.bin" in blame("2024-01-01", status=None)
