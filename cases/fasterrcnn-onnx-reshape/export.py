# /// script
# dependencies = ["numpy", "onnx", "torch==2.2.2", "torchvision==0.17.2"]
# ///
"""Exports Faster R-CNN to model.onnx, and saves each test image with what PyTorch finds in it."""

import argparse
import warnings

import detector
import numpy as np
from patch_box_coder import patch_box_coder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--patch", action="store_true", help="use the branch-free decode")
parser.add_argument("--trace-on", default="noise", choices=["noise", "full", "crop", "busy"])
args = parser.parse_args()

warnings.filterwarnings("ignore", module="torch")  # pages of them, about torchvision's own code
model, images = detector.load()
for name in ("full", "crop", "busy"):  # before any patch: the reference is stock torchvision
    image = images[name]
    proposals = detector.count_proposals(model, image)
    np.savez(name, input=image.numpy(), proposals=proposals, **detector.detect(model, image))

if args.patch:
    patch_box_coder(model)
example = images[args.trace_on]
print("tracing on {}: {} proposals".format(args.trace_on, detector.count_proposals(model, example)))
detector.export(model, example, "model.onnx")
