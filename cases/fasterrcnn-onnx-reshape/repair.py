# /// script
# dependencies = ["numpy", "onnx==1.16.0"]
# ///
"""Repairs a torchvision R-CNN that was exported on an image with no proposals.

In such a file the boxes are [N, classes * 4], not [N, classes, 4], so the Slice that drops the
background class has to start at 4, not at 1. A file without that fault is refused.
"""

import argparse

import numpy as np
import onnx
from onnx import numpy_helper

# What lies between decode's Flatten and the end of clip_boxes_to_image. No Reshape does.
_CLIPPING = {"Cast", "Clip", "Concat", "Max", "Min", "Slice", "Split", "Unsqueeze"}


def repair(model):
    """Changes the model in place, and returns the names of the Slices that it mended."""
    graph = model.graph
    made_by = {name: node for node in graph.node for name in node.output}
    constants = {each.name: each for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t

    def holds(name, value):
        return name in constants and numpy_helper.to_array(constants[name]).tolist() == value

    def source(node):
        return made_by.get(node.input[0], onnx.NodeProto())

    def is_still_flat(clipped):
        node = source(clipped)
        while node.op_type in _CLIPPING:
            node = source(node)
        return node.op_type == "Flatten"

    mended = []
    for reshape in graph.node:
        if reshape.op_type != "Reshape" or not holds(reshape.input[1], [-1, 4]):
            continue
        cut = source(reshape)
        if cut.op_type != "Slice" or len(cut.input) < 4 or source(cut).op_type != "Reshape":
            continue
        if holds(cut.input[1], [1]) and holds(cut.input[3], [1]) and is_still_flat(source(cut)):
            cut.input[1] = cut.output[0] + "_start"  # a new constant: the old one may be shared
            graph.initializer.append(numpy_helper.from_array(np.int64([4]), cut.input[1]))
            mended.append(cut.name)
    return mended


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    args = parser.parse_args()

    model = onnx.load(args.source)
    mended = repair(model)
    if not mended:
        raise SystemExit("{}: no Slice has this fault; nothing was written".format(args.source))
    onnx.checker.check_model(model)
    onnx.save(model, args.target)
    print("{} now starts at 4".format(", ".join(mended)))


if __name__ == "__main__":
    main()
