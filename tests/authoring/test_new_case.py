"""`new --from-report`, on reports written for these tests in the shapes that real ones have."""

import re
import tomllib

import pytest

FENCED = """### Resize gives an error

numpy==1.26.4, ONNX Runtime Version or Commit ID

1.18.1

```python
import numpy as np
import onnxruntime
open({marker!r}, "w")
model = fetch("https://example.org/m.onnx")
```

```
Traceback (most recent call last):
  File "/home/me/a.py", line 4, in <module>
    model = fetch("x")
ValueError: bad size at 0x7f00aa11bb22 in /src/resize.cc:12
```
"""
PASTED = """Blur fails
OpenCV version: 4.6.0
Python Version (if applicable): 3.8.10
I get this error
cv2.error: OpenCV(4.7.0-dev)
/src/io.cpp:10: error: (-2:Unspecified error) in function 'handle'
> parse error: /src/blur.cpp:26: error: (-215:Assertion failed) k.size() in function 'blur'
Steps to reproduce
import cv2
import torch
def blur(x):
return cv2.blur(
x,
)
blur(torch.ones(3))Issue checklist
- I searched
"""


@pytest.fixture
def new(plain_lab, index):
    plain_lab.use(index)
    for name, version in [("opencv-python", "4.7.0.72"), ("numpy", "1.26.4")]:
        index.add(name, version, "2024-01-01")

    def new(text):
        plain_lab.write("report.txt", text.replace("\n", "\r\n").encode("utf-8-sig"))
        said = plain_lab.json("new", "taken", "--from-report", "report.txt")
        files = {name: data.decode() for name, data in plain_lab.files("cases/taken").items()}
        assert tomllib.loads(files["case.toml"]).get("signature") == said["signature"]
        return said, files["reproduce.py"], " ".join(said["todo"])

    return new


def test_a_markdown_report(new, plain_lab):
    marker = plain_lab.root / "ran"
    said, code, todo = new(FENCED.format(marker=str(marker)))
    assert said["dependencies"] == ["numpy==1.26.4", "onnxruntime==1.18.1"]
    assert said["signature"] == "ValueError: bad size at.*in"
    assert code.endswith('model = fetch("https://example.org/m.onnx")\n')
    for lack in ("download", "never defines: fetch", "no Linux wheel of onnxruntime 1.18.1"):
        assert lack in todo
    assert not marker.exists()


def test_a_report_pasted_from_a_web_page(new):
    said, code, todo = new(PASTED)
    assert said["versions"] == {"opencv-python": ["4.6.0", "4.7.0"], "python": ["3.8.10"]}
    assert said["dependencies"] == ["opencv-python==4.7.0.72", "torch"]
    assert said["signature"] == r"k\.size\(\) in function 'blur'"
    assert re.search(said["signature"], PASTED)
    assert code.endswith("x,\n)\nblur(torch.ones(3))\n")
    for lack in ("lost its indentation", "disagree: 4.6.0, 4.7.0", "no version of torch"):
        assert lack in todo


def test_a_report_with_nothing_in_it_says_what_is_missing(new):
    said, _, todo = new("It does not work.\nPlease help (soon)\n")
    assert said["signature"] is None
    assert "No code was found" in todo and "quotes no error" in todo
