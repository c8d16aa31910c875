"""Case files, image files and scripts: as people save them, and as they get them wrong."""

import pytest
from support.labs import script

from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.imagefile import load_image
from fixedin.lab.placement import as_reported, in_image, with_python, with_requirements

CASE = 'title = "T"\nsteps = ["export.py", "load.py"]\nsignature = "x"\n'


@pytest.fixture
def folder(plain_lab):
    plain_lab.write("cases/c/case.toml", CASE)
    plain_lab.write("cases/c/export.py", script("", "numpy", "torch==1.4.0", python=None))
    plain_lab.write(
        "cases/c/load.py", script("", "numpy", "onnx", "opencv-python-headless==4.2.0.32")
    )
    plain_lab.write("images/i.toml", 'packages = ["opencv-python==4.3.0.38"]')
    return plain_lab.root / "cases/c"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("cases/c/case.toml", "steps = [", "not valid TOML"),
        ("cases/c/case.toml", 'signature = "a\\.b"', "single quotes"),
        ("cases/c/case.toml", CASE + "timout = 3", "timout: unknown key. Did you mean 'timeout'?"),
        ("cases/c/case.toml", 'steps = ["laod.py"]', "Did you mean 'load.py'?"),
        ("cases/c/case.toml", 'steps = "load.py"', 'Write steps = ["load.py"]'),
        ("cases/c/case.toml", 'title = "T"', "steps: missing"),
        ("cases/c/case.toml", 'steps = ["../c/load.py"]', "leaves its folder"),
        ("cases/c/case.toml", 'steps = ["/etc/passwd"]', "leaves its folder"),
        ("cases/c/case.toml", CASE.replace('"x"', '"size("'), "write 'size\\('"),
        ("cases/c/case.toml", CASE.replace('"x"', '"a|"'), "matches any output"),
        ("cases/c/case.toml", CASE + "timeout = true", "timeout: must be a number"),
        ("cases/c/case.toml", CASE + "timeout = nan", "timeout: must be a number"),
        ("cases/c/case.toml", CASE + 'fails_in = "lod.py"', "Did you mean 'load.py'?"),
        ("cases/c/case.toml", CASE + 'issue = "javascript:x"', "not a URL"),
        ("cases/c/case.toml", CASE + '[workarounds."../x"]', "cannot be a name"),
        ("cases/c/case.toml", CASE + "[workarounds.w]\nstep = []", "workarounds.w.step: unknown"),
        ("cases/c/case.toml", CASE + "[files.a.jpg]\nurl = 1", "in quotes"),
        ("cases/c/case.toml", CASE + '[files.a]\nurl = "file:///x"', "files.a.url"),
        ("cases/c/case.toml", b'title = "caf\xe9"', "line 1 is not UTF-8"),
        pytest.param("cases/c/case.toml", "#" * (1 << 20) + "#", "limit of 1 MiB", id="large"),
        ("cases/c/load.py", "# /// script\n# dependencies = []\nimport x", "not closed"),
        ("cases/c/load.py", "# /// script\n# dependancies = []\n# ///", "mean 'dependencies'"),
        ("cases/c/load.py", script("", "numpy=1.2"), "'numpy==1.2'"),
        ("cases/c/load.py", script("", "a @ https://example.org/a.whl"), "by URL"),
        ("cases/c/load.py", script("", "onnxruntime", "onnxruntime-gpu"), "Keep one"),
        ("cases/c/load.py", "print(1)".encode("utf-16"), "Save it as UTF-8"),
        ("cases/c/load.py", "\n", "is empty"),
        ("cases/c/case.toml", 'title\xa0= "T"', "non-breaking"),
        ("cases/s.py", "# /// script\n# [tool.fixdin]\n# ///", "Did you mean 'fixedin'"),
        ("images/i.toml", 'pakages = ["a==1"]', "Did you mean 'packages'?"),
        ("images/i.toml", 'packages = ["a==1"]\npython = 3.10', "in quotes"),
        ("images/i.toml", 'packages = ["a"]', "nothing is pinned"),
        ("images/i.toml", 'sweep = { package = "a", every = "minr" }', "Did you mean 'minor'?"),
        ("images/i.toml", 'sweep = { package = "a", versions = "4.1" }', "sweep.versions"),
    ],
)
def test_bad_input_is_one_message_that_names_the_file(plain_lab, folder, name, content, said):
    plain_lab.write(name, content)
    done = plain_lab("matrix", "--json", status=2)
    assert done.err.startswith(f"fixedin: {name}: ")
    assert said in done.err
    assert (done.out, done.err.count("\n")) == ("", 1)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["matrx"], "Did you mean 'matrix'?"),
        (["matrix", "--chek"], "Did you mean '--check'?"),
        (["matrix", "--case", "cc"], "Did you mean 'c'?"),
        (["matrix", "--shard", "3/2"], "--shard"),
        (["matrix", "-j", "0"], "-j"),
        (["matrix", "--out", "images/i.toml"], "is a file"),
        (["run", "c", "--image", "ii"], "Did you mean 'i'?"),
        (["run", "c", "--python", "2.7"], "from 3.6"),
        (["run", "c", "--repeat", "0"], "--repeat"),
        (["run", "absent"], "neither a case"),
        (["bisect", "c", "tourch"], "Did you mean 'torch'?"),
        (["new", "../out"], "cannot be a name"),
        (["cache", "--prune", "10"], "with its unit"),
        (["report"], "Run `fixedin matrix` first"),
    ],
)
def test_bad_arguments(plain_lab, folder, arguments, said):
    assert said in plain_lab(*arguments, status=2).err


def test_a_link_cannot_leave_the_case(plain_lab, folder):
    (folder / "data").symlink_to(plain_lab.write("secret", "x"))
    with pytest.raises(BadInput, match="links out"):
        load_case(folder)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: (
            text.replace("opencv-python", "OpenCV_Python").replace("==4", " == 4").encode()
        ),
    ],
)
def test_files_as_people_save_them_mean_the_same(folder, save):
    def meaning():
        case = load_case(folder)
        trial = in_image(as_reported(case), load_image(image))
        return (
            case.title,
            case.signature,
            [s.requires for s in case.steps],
            [p.spec for p in trial.steps],
        )

    image = folder / "../../images/i.toml"
    clean = meaning()
    for path in (*folder.iterdir(), image):
        path.write_bytes(save(path.read_text()))
    assert meaning() == clean


def requires(trial):
    return [" ".join(placed.spec.requires) for placed in trial.steps]


def test_only_a_step_that_names_a_subject_moves(plain_lab, folder):
    trial = as_reported(load_case(folder))
    image = load_image(plain_lab.write("i.toml", 'packages = ["numpy", "opencv-python==4.3.0.38"]'))
    assert requires(in_image(trial, image)) == [
        "numpy torch==1.4.0",
        "numpy onnx opencv-python==4.3.0.38",
    ]
    image = load_image(plain_lab.write("i.toml", 'packages = ["torch==2.2.2", "six"]'))
    assert requires(in_image(trial, image)) == ["numpy six torch==2.2.2", requires(trial)[1]]
    assert in_image(trial, image).focus == 0


def test_with_replaces_where_named_and_adds_where_moved(folder):
    trial = as_reported(load_case(folder))
    moved = with_requirements(trial, ["six", "torch==2.0.0"], "")
    assert requires(moved) == ["numpy six torch==2.0.0", requires(trial)[1]]
    assert "six" in requires(with_requirements(trial, ["six"], ""))[1]
    assert [p.spec.python for p in with_python(moved, "==3.9.*").steps] == ["==3.9.*", "==3.12.*"]


def test_a_step_sees_the_steps_that_it_imports_and_no_others(plain_lab, folder):
    plain_lab.write("cases/c/load.py", script("'''Runs after export.py.'''"))
    assert [asset.name for asset in load_case(folder).steps[1].files] == ["load.py"]
    plain_lab.write("cases/c/load.py", script("from export import Model"))
    assert [asset.name for asset in load_case(folder).steps[1].files] == ["export.py", "load.py"]


def two_cases(lab):
    lab.write("cases/first/case.toml", 'steps = ["export.py", "load.py"]')
    lab.write("cases/first/export.py", "import helper")
    lab.write("cases/first/helper.py", "")
    lab.write("cases/first/load.py", "print(1)")
    lab.write("cases/second/load.py", "print(2)")
    return lab.root / "cases/first", lab.root / "cases/second"


def test_a_case_takes_the_steps_that_it_lacks_from_another(plain_lab):
    first, second = two_cases(plain_lab)
    (second / "case.toml").write_text('steps = ["export.py", "load.py"]\nsteps_from = "first"')
    own, borrowed = load_case(first).steps, load_case(second).steps
    assert own[0].digest == borrowed[0].digest, "so one run serves both"
    assert [asset.name for asset in borrowed[0].files] == ["export.py", "helper.py"]
    assert borrowed[1].source == second / "load.py"


@pytest.mark.parametrize(
    ("lender", "words"),
    [("frist", "no case folder 'frist'.*Did you mean 'first'"), ("../first", "cannot be a name")],
)
def test_steps_come_only_from_a_case_beside_it(plain_lab, lender, words):
    _, second = two_cases(plain_lab)
    (second / "case.toml").write_text(f'steps = ["export.py"]\nsteps_from = "{lender}"')
    with pytest.raises(BadInput, match=words):
        load_case(second)
