"""What `inspect` shows of a model, and the models and options that are refused."""

import pytest
from support.hub import hub_for

import fixedin

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def inputs_of(quick, *arguments):
    return {made["name"]: made for made in quick("inspect", *arguments).json["model"]["inputs"]}


def test_inspect_shows_the_opset_the_operators_and_the_inputs(quick):
    done = quick("inspect", "tokens.onnx")
    model = done.json["model"]
    assert done.json["kind"] == "model"
    assert (model["opsets"], model["ir_version"]) == ({"ai.onnx": 11}, 6)
    assert model["operators"] == {"Identity": 1, "Gather": 1, "Mul": 1}
    ids, mask, lengths = model["inputs"]
    assert (ids["shape"], mask["shape"], lengths["shape"]) == ([1, 16], [1, 16], [1])
    assert "from 0 to 4" in ids["values"] and "5 rows" in ids["values"]
    assert mask["values"].startswith("all 1") and lengths["values"].startswith("16")
    assert "words is 16, as a short sequence" in done.err


@pytest.mark.parametrize("shape", ["ids=1x7", "ids=1,7", "ids=[1, 7]", "words=7"])
def test_a_size_has_one_value_for_its_name(quick, shape):
    made = inputs_of(quick, "tokens.onnx", "--shape", shape)
    assert made["ids"]["shape"] == made["attention_mask"]["shape"] == [1, 7]
    assert made["lengths"]["values"].startswith("7")


def test_inspect_in_the_api(lab, bwrap, monkeypatch):
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    found = fixedin.inspect(lab.root / "healthy.onnx", shape="x=3x2x4x4", engine=bwrap)
    assert found["model"]["inputs"][0]["shape"] == [3, 2, 4, 4]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("custom.onnx", "the node 'mine' (Swirl) is a custom operator of the domain 'acme'"),
        ("unknown.onnx", "the Swirl node that makes 'y' is a custom operator"),
        ("escapes.onnx", "'../secret' is outside the model's folder"),
        ("absolute.onnx", "'/data/secret' is outside the model's folder"),
        ("huge.onnx", "the limit is 256 MiB"),
        ("helthy.onnx", "Did you mean 'healthy.onnx'?"),
        ("healthy.onnx --shape x=1x3x4x4", "the model takes ?x2x4x4"),
        ("healthy.onnx --shape x=2x4x4", "the model takes ?x2x4x4"),
        ("healthy.onnx --shape image=1x2x4x4", "no input 'image'. It has: x."),
        ("healthy.onnx --shape x=one", "is not NAME=SIZES"),
        ("healthy.onnx --shape x=99999999x2x4x4", "the limit is 256 MiB"),
        ("healthy.onnx --input bomb.npz", "over the limit of 256 MiB"),
        ("healthy.onnx --input misnamed.npz", "no input 'X'"),
        ("healthy.onnx --input pickled.npz", "no .npz or .npy file of plain arrays"),
        ("healthy.onnx --input healthy.onnx", "no .npz or .npy file of plain arrays"),
        ("healthy.onnx --input absent.npz", "absent.npz: cannot read it"),
        ("healthy.onnx --input positive.npz", "gives 'x' the shape 1x1x4x4"),
        ("healthy.onnx --expected y.npz", "needs the inputs that give it"),
        ("healthy.onnx --atol=-1", "--atol: '-1' is not a number of 0 or more"),
        ("healthy.onnx --with onnxruntime --with openvino", "one runtime at a time"),
        ("healthy.onnx --file x.npz", "Give its inputs with --input"),
    ],
)
def test_bad_input_is_refused_before_any_runtime_is_installed(lab, quick, arguments, said):
    unused = "1.17.0"  # by any other test, since they share a cache
    runtime = [] if "--with" in arguments else ["--with", f"onnxruntime=={unused}"]
    done = quick("run", *arguments.split(), *runtime, status=2)
    assert said in done.err
    assert not list(lab.cache.glob(f"unpacked/onnxruntime--{unused}--*"))


@pytest.mark.parametrize("share", [0.3, 0.9, -6])
def test_a_truncated_file_is_refused(lab, quick, model_files, share):
    whole = model_files["average-pool.onnx"]
    lab.write("cut.onnx", whole[: share if share < 0 else int(share * len(whole))])
    assert "cut.onnx: is cut short" in quick("why", "cut.onnx", status=2).err


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (LFS_POINTER, "git lfs pull"),
        (b"\xef\xbb\xbf" + LFS_POINTER.replace(b"\n", b"\r\n"), "git lfs pull"),
        (b"\n<!DOCTYPE html>", "is a web page"),
        (b"PK\x03\x04", "PyTorch checkpoint"),
    ],
)
def test_what_is_no_model_is_refused_with_no_container(plain_lab, content, said):
    plain_lab.write("Model.ONNX", content)
    assert said in plain_lab("why", "Model.ONNX", status=2).err


def test_external_data_must_be_whole_and_beside_the_model(lab, quick, tmp_path):
    data = lab.root / "weights.data"
    outside = data.rename(tmp_path / "secret")
    assert "'weights.data' is missing" in quick("run", "external.onnx", status=2).err
    data.symlink_to(outside)
    assert "links outside the model's folder" in quick("run", "external.onnx", status=2).err
    data.unlink()
    data.write_bytes(LFS_POINTER)
    assert "is cut short, or is a Git LFS pointer" in quick("run", "external.onnx", status=2).err


def test_a_models_options_are_refused_for_a_script(plain_lab):
    plain_lab.write("repro.py", "pass")
    error = plain_lab("run", "repro.py", "--shape", "x=1", status=2).err
    assert "--shape: is for a .onnx file" in error


def test_a_model_from_the_hub_brings_its_external_data(lab, quick, model_files, tmp_path):
    files = {f"onnx/{name}": model_files[name] for name in ("external.onnx", "weights.data")}
    named = ("--hf", "team/model:onnx/external.onnx")
    with hub_for(lab, tmp_path, lambda _: files):
        assert quick("run", *named, "--with", "onnxruntime==1.21.0").json["verdict"] == "pass"
        found = quick("bisect", "onnxruntime", *named, "--range", "==1.21.0", status=1).json
        assert [probe["verdict"] for probe in found["probes"]] == ["pass"]
        (cell,) = quick("matrix", *named, "--sweep", "onnxruntime==1.21.0").json["cells"]
        assert cell["command"].startswith("fixedin run --hf team/model:onnx/external.onnx")
        assert "has no file" in quick("run", "--hf", "team/model:other.onnx", status=2).err
