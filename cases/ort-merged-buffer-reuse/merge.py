# /// script
# dependencies = ["numpy", "onnx==1.16.1"]
# ///
"""Builds two small detectors, and merges them so that the first sets the second's threshold."""

import sys

import onnx
import onnx.parser

DETECTOR = """
<ir_version: 8, opset_import: ["" : 13]>
detector (float[1,10,4] boxes, float[1,1,10] scores, float[1] threshold)
    => (int64[?,3] selected, float[?] kept, float[1] next_threshold)
    <int64[1] most = {10}, float[1] overlap = {0.5}, int64[1,3] padding = {0, 0, 0},
     int64 column = {2}, int64[1] flat = {-1}, float[1] half = {0.5}>
{
    selected = NonMaxSuppression(boxes, scores, most, overlap, threshold)
    padded = Concat<axis = 0>(selected, padding)
    indices = Gather<axis = 1>(padded, column)
    all_scores = Reshape(scores, flat)
    kept = Gather(all_scores, indices)
    lowest = ReduceMin(kept)
    next_threshold = Mul(lowest, half)
}
"""


def rename_dims(model, prefix):
    """What add_prefix leaves out: a symbolic size is a name too."""
    graph = model.graph
    for value in [*graph.input, *graph.value_info, *graph.output]:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param:
                dim.dim_param = prefix + dim.dim_param


def detector(prefix):
    # Shape inference calls the number of detections unk__0, in both models.
    model = onnx.shape_inference.infer_shapes(onnx.parser.parse_model(DETECTOR))
    if "--rename-dims" in sys.argv:
        rename_dims(model, prefix)
    onnx.save(model, "alone.onnx")
    return onnx.compose.add_prefix(model, prefix)


merged = onnx.compose.merge_models(
    detector("first_"), detector("second_"), [("first_next_threshold", "second_threshold")]
)
if "--strip-value-info" in sys.argv:
    del merged.graph.value_info[:]
onnx.save(merged, "merged.onnx")
