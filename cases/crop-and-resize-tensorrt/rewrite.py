# /// script
# dependencies = ["numpy", "onnx==1.13.1"]
# ///
"""Rewrites each Loop that tf2onnx made of a tf.image.crop_and_resize. Use before shape inference.

reshape-counter: keeps the Loop, and gives its Slices a counter of shape [1].
grid-sample: replaces the Loop with Gather and GridSample. Needs opset 16 and bilinear crops.
"""

import argparse

import numpy as np
import onnx
from onnx import helper, numpy_helper


def reshape_counter(model, loop):
    """The nodes that take the Loop's place: here, itself."""
    body = _attributes(loop)["body"]
    counter = body.input[0]
    del counter.type.tensor_type.shape.dim[:]  # a scalar, as shape inference and TensorRT have it
    new = _Nodes(counter.name)
    vector = new.add("Reshape", counter.name, new.constant([1], np.int64))
    for node in body.node:
        node.input[:] = [vector if name == counter.name else name for name in node.input]
    _set_nodes(body, [*new.nodes, *body.node])
    return [loop]


def grid_sample(model, loop):
    """The nodes that take the Loop's place."""
    image, boxes, box_indices, size, resize = _operands(model.graph, loop)
    if next(each.version for each in model.opset_import if each.domain in ("", "ai.onnx")) < 16:
        raise ValueError("GridSample needs opset 16 or later: convert with opset=17")
    if resize["mode"] != b"linear":
        raise ValueError("{}: only method='bilinear' can be rewritten".format(loop.name))
    new = _Nodes(loop.output[0])

    def columns(tensor, indices, axis):
        return new.add("Gather", tensor, new.constant(indices, np.int64), axis=axis)

    # A box is (y1, x1, y2, x2) in [0, 1]. A grid is [boxes, height, width, (x, y)] in [-1, 1].
    ys, xs = (np.linspace(0, 1, count) if count > 1 else [0.5] for count in size)
    along = np.stack(np.meshgrid(xs, ys), axis=-1)
    start = new.add("Mul", columns(boxes, [[[1, 0]]], 1), new.constant(2 * (1 - along)))
    end = new.add("Mul", columns(boxes, [[[3, 2]]], 1), new.constant(2 * along))
    grid = new.add("Sub", new.add("Add", start, end), new.constant(1))

    channels_first = new.add("Transpose", image, perm=[0, 3, 1, 2])
    sources = new.add("Gather", channels_first, box_indices, axis=0)
    crops = new.add("GridSample", sources, grid, align_corners=1, padding_mode="border")
    crops = new.add("Transpose", crops, perm=[0, 2, 3, 1])

    # Past the edge TensorFlow switches to a constant at once, where GridSample's padding blends.
    reach = new.add("Abs", grid)
    reach = new.add("Max", columns(reach, [0], 3), columns(reach, [1], 3))
    outside = new.add("Greater", reach, new.constant(1))
    new.add("Where", outside, new.constant(resize.get("extrapolation_value", 0)), crops)
    new.nodes[-1].output[0] = loop.output[0]
    return new.nodes


def rewrite(model, method):
    """Changes the model in place, and says how many Loops it met. Subgraphs are not searched."""
    nodes, count = [], 0
    for node in model.graph.node:
        is_crop = node.op_type == "Loop" and _resize_in(node) is not None
        nodes += method(model, node) if is_crop else [node]
        count += is_crop
    _set_nodes(model.graph, nodes)
    return count


class _Nodes:
    def __init__(self, prefix):
        self.prefix, self.nodes = prefix, []

    def add(self, operator, *inputs, **attributes):
        name = "{}/{}_{}".format(self.prefix, operator, len(self.nodes))
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, value, dtype=np.float32):
        return self.add("Constant", value=numpy_helper.from_array(np.asarray(value, dtype)))


def _set_nodes(graph, nodes):
    copied = helper.make_graph(nodes, "copy", [], []).node
    del graph.node[:]
    graph.node.extend(copied)


def _attributes(node):
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _resize_in(loop):
    for node in _attributes(loop)["body"].node:
        if _attributes(node).get("coordinate_transformation_mode") == b"tf_crop_and_resize":
            return node
    return None


def _operands(graph, loop):
    """Reads crop_and_resize's arguments back out of the Loop's body."""
    body, resize = _attributes(loop)["body"], _resize_in(loop)
    made_by = {name: node for node in body.node for name in node.output}
    constants = {each.name: each for each in [*graph.initializer, *body.initializer]}

    def maker(name, operator):
        if name not in made_by or made_by[name].op_type != operator:
            raise ValueError("{}: expected a {} to make {}".format(loop.name, operator, name))
        return made_by[name]

    one_image = maker(maker(resize.input[0], "Transpose").input[0], "Slice")
    one_index = maker(one_image.input[1], "Slice")
    (one_box,) = (
        node
        for node in body.node
        if node.op_type == "Slice" and node.input[1] == one_index.input[1] and node != one_index
    )
    size = maker(resize.input[3], "Concat").input[1]
    if size not in constants:
        raise ValueError("{}: crop_size must be a constant".format(loop.name))
    size = numpy_helper.to_array(constants[size])
    return one_image.input[0], one_box.input[0], one_index.input[0], size, _attributes(resize)


def main():
    methods = {"reshape-counter": reshape_counter, "grid-sample": grid_sample}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("method", choices=methods)
    parser.add_argument("source")
    parser.add_argument("target")
    args = parser.parse_args()

    model = onnx.load(args.source)
    count = rewrite(model, methods[args.method])
    if not count:
        raise SystemExit("{} has no Loop made of a crop_and_resize".format(args.source))
    onnx.checker.check_model(model)
    onnx.save(model, args.target)
    print("Loops rewritten: {}".format(count))


if __name__ == "__main__":
    main()
