import pytest

import fixedin


@pytest.mark.slow
def test_the_api_returns_what_json_prints(lab, index, quick, monkeypatch):
    lab.widget_matrix(index)
    quick("matrix")
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    fixedin.matrix(lab=lab.root)
    assert fixedin.matrix(lab=lab.root, images="*.1") == lab.json("matrix", "--image", "*.1")
    assert fixedin.run("demo", lab=lab.root, requires="widget==1.2")["verdict"] == "pass"
    assert fixedin.bisect("demo", "widget", lab=lab.root)["pin"] == ">=1.2"
    assert set(fixedin.__all__) == {
        "BadInput",
        "FixedinError",
        "LabError",
        "bisect",
        "blame",
        "explain",
        "inspect",
        "matrix",
        "operators",
        "run",
        "shrink",
        "upgrade",
        "why",
    }
