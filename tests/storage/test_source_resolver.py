"""TensorRT's stubs, which download the real wheel while they are built."""

from support.index import Index
from support.labs import script
from support.projects import add_source, source_files


def test_a_tensorrt_stub_says_which_index_to_name_and_naming_it_works(lab, index, quick):
    lab.use(index)
    meta = source_files("tensorrt", "10.8", requires=["tensorrt-libs==10.8"])
    stub = source_files("tensorrt-libs", "10.8", before="raise OSError('cannot download')")
    add_source(index, "tensorrt", "10.8", "2024-03-01", meta)
    add_source(index, "tensorrt-libs", "10.8", "2024-03-01", stub)
    lab.write("repro.py", script("import tensorrt_libs", "tensorrt==10.8"))
    result = quick("run", "repro.py").json
    assert result["verdict"] == "unavailable"
    for words in ("NVIDIA's own index", "Set UV_INDEX", "OSError: cannot download"):
        assert words in result["reason"]
    nvidia = Index()
    nvidia.add("tensorrt-libs", "10.8", None)
    result = quick("run", "repro.py", env={"UV_INDEX": nvidia.url}).json
    nvidia.stop()
    assert result["verdict"] == "pass"
