"""Programs and libraries from the real conda-forge."""

import tomllib

import pytest
from support.labs import script

JQ = "import subprocess\nsubprocess.run(['jq', '--version'], check=True)"
PYDUB = """
from pydub import AudioSegment
AudioSegment.silent(500).export("a.mp3")
assert len(AudioSegment.from_mp3("a.mp3")) >= 500
"""


@pytest.mark.slow
def test_pydub_passes_with_ffmpeg_and_is_no_bug_without(lab, engines):
    lab.write("a.py", script(PYDUB, "pydub"))
    for engine in engines:
        found = lab.json("run", "a.py", "--engine", engine, "--conda", "ffmpeg")
        assert found["verdict"] == "pass"
    done = lab("run", "a.py", "--engine", engines[-1], "--json")
    assert done.json["verdict"] == "other"
    assert "Add --conda ffmpeg; with that it gave pass" in done.notes


@pytest.mark.slow
def test_a_library_is_found_by_its_name(lab, quick):
    body = "import ctypes.util\nctypes.CDLL(ctypes.util.find_library('onig')).onig_version"
    lab.write("a.py", script(body + "\nctypes.CDLL('libonig.so.5')"))
    assert quick("run", "a.py", "--conda", "oniguruma").json["verdict"] == "pass"


@pytest.mark.slow
def test_a_case_locks_and_exports_its_programs(lab, index, quick):
    lab.widget_matrix(index, "bp")
    lab.write("cases/tool/case.toml", 'steps = ["a.py"]\nconda = ["jq=1.7"]')
    lab.write("cases/tool/a.py", script(JQ + "\nimport widget\nwidget.check()", "widget==1.0"))
    cells = quick("matrix", "--case", "tool").json["cells"]
    assert [cell["verdict"] for cell in cells] == ["bug", "pass"]
    text = (lab.root / "images/locks" / cells[0]["steps"][0]["lock_file"]).read_text()
    builds = {build["name"]: build for build in tomllib.loads(text)["conda"]}
    assert builds["jq"]["version"].startswith("1.7") and "://" not in text
    quick("export", "tool", "--out", "out")
    assert "jq=1.7" in (lab.root / "out/requirements/failing-conda.txt").read_text()
    assert "micromamba create" in (lab.root / "out/Dockerfile").read_text()


@pytest.mark.slow
def test_a_baked_project_has_its_programs(lab, own_recipe):
    lab.write(
        "environment.yml", "dependencies:\n  - python=3.12\n  - oniguruma\n  - jq\n  - six=1.16"
    )
    command = "jq --version && git --version && python -c 'import six'"
    found = lab("run", "--baked", "--json", "--", "sh", "-c", command).json
    assert (found["verdict"], found["versions"]["six"]) == ("pass", "1.16.0")


@pytest.mark.slow
def test_why_follows_the_bug_behind_a_missing_program(lab, index, quick):
    lab.use(index)
    index.history("widget", "pb")
    lab.write("a.py", script(JQ + "\nimport widget\nwidget.check()", "widget==1.1"))
    done = quick("why", "a.py")
    assert done.json["broke"]["after"] == "1.1" and "--conda jq was added" in done.notes


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("a b c d", "not a conda package"),
        ("bioconda::bwa", "conda-forge"),
        ("python=3", "--python"),
    ],
)
def test_a_bad_spec_is_refused(plain_lab, spec, said):
    plain_lab.write("a.py", script("pass"))
    assert said in plain_lab("run", "a.py", "--conda", spec, status=2).err


def test_a_package_that_conda_forge_lacks_gives_no_verdict(lab, quick):
    lab.write("a.py", script("pass"))
    found = quick("run", "a.py", "--conda", "no-such-program", status=None).json
    assert found["verdict"] == "unavailable" and "no-such-program" in found["reason"]
