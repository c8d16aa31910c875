# /// script
# dependencies = [
#     "numpy", "onnx", "onnxruntime==1.18.1", "pytest", "torch==2.2.2", "torchvision==0.17.2",
# ]
# ///
"""The regression test: traced on noise, the model agrees with PyTorch on every kind of image."""

import copy
import sys

import detector
import onnxruntime as ort
import pytest
from compare import assert_same_detections
from patch_box_coder import patch_box_coder

# The exporter warns at length about torchvision's own code.
pytestmark = pytest.mark.filterwarnings("ignore:::torch.*")


@pytest.fixture(scope="module")
def stock():
    return detector.load()


@pytest.fixture(scope="module")
def session(stock, pytestconfig, tmp_path_factory):
    model, images = stock
    model = copy.deepcopy(model)
    if not pytestconfig.getoption("--without-patch", False):
        patch_box_coder(model)
    path = str(tmp_path_factory.mktemp("export") / "model.onnx")
    detector.export(model, images["noise"], path)
    return ort.InferenceSession(path, providers=["CPUExecutionProvider"])


def test_the_images_can_show_the_bug(stock):
    model, images = stock
    assert detector.count_proposals(model, images["noise"]) == 0
    assert len(detector.detect(model, images["crop"])["labels"]) > 0


@pytest.mark.parametrize("name", ["noise", "full", "crop", "busy"])
def test_onnxruntime_agrees_with_pytorch(stock, session, name):
    model, images = stock
    found = session.run(detector.OUTPUTS, {"input": images[name].numpy()})
    expected = detector.detect(model, images[name])
    assert_same_detections(dict(zip(detector.OUTPUTS, found)), expected, name)


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, *sys.argv[1:]]))
