"""--file with a folder, --env and --hf. The Hub is a mock on loopback."""

import gzip
import json

import pytest
from support.hub import COMMITS, hub_for
from support.labs import script

SECRET = "hunter2-hunter2"


def test_a_folder_is_given_whole(lab, quick, tmp_path):
    (tmp_path / "data/deep").mkdir(parents=True)
    (tmp_path / "data/deep/.hidden").write_text("one")
    lab.write("repro.py", script("print(open('da' + 'ta/deep/.hidden').read())"))
    assert "one" in quick("run", "repro.py", "--file", f"{tmp_path}/data/").json["log"]


@pytest.mark.slow
def test_a_variable_reaches_the_step_and_nothing_that_is_kept(lab, index, engine):
    lab.use(index)
    index.history("widget", "p")
    body = "import os\nif os.environ['TOKEN'] != 'good':\n    raise ValueError(os.environ['TOKEN'])"
    lab.write("repro.py", script(body, "widget==1.0"))
    options = ("repro.py", "--env", "TOKEN", "--engine", engine)
    env = {"TOKEN": SECRET}
    runs = [
        lab("run", *options, "--json", env=env),
        lab("run", *options, "--json", "--signature", "Error: hunter", env=env),
        lab(
            "matrix",
            *options,
            "--env",
            f"MORE={SECRET}",
            "--sweep",
            "widget",
            "--out",
            "out",
            env=env,
        ),
        lab("export", *options, "--out", "out/export", env=env),
    ]
    assert runs[0].json["reason"] == "ValueError: ${TOKEN}" and runs[1].json["verdict"] == "bug"
    assert b"pass_env = TOKEN" in lab.files("out")["export/tox.ini"]
    kept = [*lab.files("out").values(), *(f"{done.out}{done.err}".encode() for done in runs)]
    kept += [gzip.decompress(path.read_bytes()) for path in lab.cache.glob("records/*/*")]
    kept += [path.read_bytes() for path in lab.cache.glob("locks/*/*")]
    assert not [content for content in kept if SECRET.encode() in content]
    assert lab.json("run", *options, env={"TOKEN": "good"})["verdict"] == "pass"


@pytest.mark.parametrize(
    ("option", "text", "said"),
    [
        ("--env", "NOT_SET_HERE", "is not set here"),
        ("--env", f"MY TOKEN={SECRET}", "is not NAME or NAME=VALUE"),
        ("--env", "PATH=/bin", "needs its own PATH"),
        ("--hf", "a/b/c", "is not REPO[@REVISION]"),
    ],
)
def test_bad_input(plain_lab, option, text, said):
    plain_lab.write("repro.py", script("pass"))
    error = plain_lab("run", "repro.py", option, text, status=2).err
    assert said in error and SECRET not in error


@pytest.mark.slow
def test_a_model_is_fetched_on_the_host_and_read_by_its_name(lab, quick, tmp_path):
    body = """
        import os, huggingface_hub
        path = huggingface_hub.hf_hub_download("team/model", "config.json")
        print(open(path).read(), os.access(path, os.W_OK))
    """
    lab.write("repro.py", script(body, "huggingface-hub==0.23.0"))
    with hub_for(lab, tmp_path, lambda sha: {"config.json": json.dumps({"commit": sha}).encode()}):
        for text, sha in (("team/model", COMMITS["main"]), ("team/model@old", COMMITS["old"])):
            assert f'{sha}"}} False' in quick("run", "repro.py", "--hf", text).json["log"]
        assert "the Hub has no" in quick("run", "repro.py", "--hf", "team/absent", status=2).err


@pytest.mark.slow
def test_a_model_has_its_short_name_and_only_the_files_asked_for(lab, quick, tmp_path):
    body = """
        import os, huggingface_hub
        print(os.listdir(os.path.dirname(huggingface_hub.hf_hub_download("model", "config.json"))))
    """
    lab.write("repro.py", script(body, "huggingface-hub==0.23.0"))
    with hub_for(
        lab, tmp_path, lambda _: dict.fromkeys(["config.json", "a.txt", "huge.bin"], b"1")
    ):
        assert "a.txt" in quick("run", "repro.py", "--hf", "team/model:*.json,*.txt").json["log"]
        assert (
            "['config.json']" in quick("run", "repro.py", "--hf", "team/model:*.json").json["log"]
        )
        assert "are free" in quick("run", "repro.py", "--hf", "team/model", status=2).err


@pytest.mark.slow
def test_a_release_that_cannot_read_the_models_cache_shows_no_bug(lab, quick, tmp_path):
    body = "import transformers\ntransformers.AutoConfig.from_pretrained('team/model')"
    lab.write("repro.py", script(body, "transformers", python="3.9"))
    verdicts = {"4.12.5": "other", "4.21.3": "other", "4.22.0": "pass"}
    with hub_for(lab, tmp_path, lambda _: {"config.json": b'{"model_type": "gpt2"}'}):
        for version, verdict in verdicts.items():
            options = ("--hf", "team/model", "--with", f"transformers=={version}")
            assert quick("run", "repro.py", *options).json["verdict"] == verdict
