"""Small models in ONNX's text form. A container writes their files: the host has no onnx."""

import base64
import json
import zlib

from support.graphs import RandomGraph, among_harmless
from support.labs import script

OLD = '<ir_version: 6, opset_import: ["" : 11]>'
PAD = "<int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}>"
TABLE = "<float[5,2] table = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}>"

GRAPH_SEEDS = (0, 1, 2)

TEXTS = {
    "dynamic-quantize": """
        <ir_version: 8, opset_import: ["": 13]>
        g (float[2,3] x) => (uint8[2,3] y) { y, scale, zero = DynamicQuantizeLinear(x) }
    """,
    "healthy": OLD
    + "g (float[batch,2,4,4] x) => (float[batch,2,4,4] y) { t = Tanh(x) y = Add(t, x) }",
    "average-pool": OLD
    + f"""g (float[1,1,4,4] x) => (float[1,1,4,4] y) {PAD} {{
        p = Pad(x, pads)
        y = AveragePool<kernel_shape = [3, 3], pads = [0, 0, 0, 0]>(p)
    }}""",
    "max-pool": OLD
    + f"""g (float[1,1,4,4] x) => (float[1,1,2,2] y) {PAD} {{
        p = Pad(x, pads)
        y = MaxPool<kernel_shape = [4, 4], strides = [2, 2]>(p)
    }}""",
    "two-casts": OLD
    + """g (float[1,2,4,4] x) => (float[1,2,4,4] y) {
        a = Cast<to = 6>(x)
        b = Cast<to = 9>(a)
        y = Cast<to = 1>(b)
    }""",
    "gather-nothing": OLD
    + """g (float[1,2,4,4] x) => (float[1,2,4,4] y) <float far = {-1000}, float[1] one = {1}> {
        low = Less(x, far)
        where = NonZero(low)
        indices = Transpose<perm = [1, 0]>(where)
        none = GatherND(x, indices)
        some = Concat<axis = 0>(none, one)
        sum = ReduceSum(some)
        y = Add(x, sum)
    }""",
    "new-ir": '<ir_version: 11, opset_import: ["" : 13]>'
    + "g (float[4] x) => (float[4] y) { y = Relu(x) }",
    "tokens": OLD
    + f"""g (int64[batch,words] ids, int64[batch,words] attention_mask, int64[batch] lengths)
        => (float[batch,words,2] y, int64[batch,words] z) {TABLE} {{
        same = Identity(ids)
        y = Gather(table, same)
        z = Mul(attention_mask, lengths)
    }}""",
    "random": OLD
    + """g (float[1,2,4,4] x) => (float[1,2,4,4] y, float[1,2,4,4] steady) {
        [noise] n = RandomNormalLike(x)
        y = Add(x, n)
        steady = Relu(x)
    }""",
    # A negative input gives NaN, which Relu hides on one runtime and not on another.
    "hidden-nan": OLD + "g (float[1,2,4,4] x) => (float[1,2,4,4] y) { s = Sqrt(x) y = Relu(s) }",
    # onnxruntime refuses the guess for `axis`, and onnx.reference does not.
    "takes-an-axis": OLD + "g (float[5] x, int32 axis) => (float[5] y) { y = CumSum(x, axis) }",
    "takes-a-threshold": OLD
    + """g (float[1,6,4] boxes, float[1,1,6] scores, float[1] overlap) => (int64[n,3] kept)
        <int64[1] most = {3}> {
        kept = NonMaxSuppression<center_point_box = 1>(boxes, scores, most, overlap)
    }""",
    "needs-two": OLD
    + "g (float[batch,3] x) => (float[1,3] y) <int64[1] second = {1}> { y = Gather(x, second) }",
    "cannot-reshape": OLD
    + """g (float[rows,3] x) => (float[7,7] y) <int64[2] sizes = {7, 7}> {
        ["<b>the|culprit"] y = Reshape(x, sizes)
    }""",
    # No other implementation has this operator, so nothing confirms onnxruntime's values.
    "unconfirmed": '<ir_version: 7, opset_import: ["" : 11, "com.microsoft" : 1]>'
    + """g (float[1,1,4,4] x) => (float[1,1,4,4] y, float[2,2] z)
        <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, float[2,2] m = {2, 0, 0, 2}> {
        p = Pad(x, pads)
        y = AveragePool<kernel_shape = [3, 3], pads = [0, 0, 0, 0]>(p)
        z = com.microsoft.Inverse(m)
    }""",
    "custom": '<ir_version: 7, opset_import: ["" : 11, "acme" : 1]>'
    + "g (float[4] x) => (float[4] y) { [mine] y = acme.Swirl(x) }",
    "unknown": OLD + "g (float[4] x) => (float[4] y) { y = Swirl(x) }",
    "hidden-pool": among_harmless("average-pool", 60),
    "pool-in-loop": among_harmless("average-pool-in-loop", 20),
    "hidden-clip": among_harmless("clip", 60),
    **{f"graph-{seed}": RandomGraph(seed).text for seed in GRAPH_SEEDS},
    "unused-weight": OLD
    + "g (float[1,2,4,4] x) => (float[1,2,4,4] y) <bool b = {1}> { y = Relu(x) }",
    "secret": '<ir_version: 6, opset_import: ["" : 11], producer_name: "SecretCorp">'
    + """secret_net (float[secret_batch,1,4,4] secret_in) => (float[secret_batch,1,4,4] secret_out)
        <int64[8] secret_pads = {0, 0, 1, 1, 0, 0, 1, 1}, float secret_value = {0},
         float[1,1,1,4] secret_weights = {1234.5, 1235.5, 1236.5, 1237.5}> {
        ["<b>secret|scale"] secret_a = Mul(secret_in, secret_weights)
        ["<b>secret|pad"] secret_b = Pad(secret_a, secret_pads, secret_value)
        secret_out = AveragePool<kernel_shape = [3, 3], pads = [0, 0, 0, 0]>(secret_b)
    }""",
    "huge": OLD + "g (float[100000,100000] x) => (float[100000,100000] y) { y = Relu(x) }",
}

_WRITER = """
    import base64, json, os, zlib, numpy as np, onnx, onnx.parser
    from onnx import numpy_helper

    def with_data(name, location):
        text = "g (float[1,32] x) => (float[1,32] y) { y = MatMul(x, w) }"
        model = onnx.parser.parse_model(OLD + text)
        weights = np.arange(1024, dtype="f").reshape(32, 32) / 1024
        model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
        onnx.save(model, name, save_as_external_data=True, location="weights.data")
        model = onnx.load(name, load_external_data=False)
        model.graph.initializer[0].external_data[0].value = location
        open(name, "wb").write(model.SerializeToString())

    for name, text in TEXTS.items():
        onnx.save(onnx.parser.parse_model(text), name + ".onnx")
    places = {"escapes": "../secret", "absolute": "/data/secret", "external": "weights.data"}
    for name, location in places.items():
        if os.path.exists("weights.data"):
            os.remove("weights.data")
        with_data(name + ".onnx", location)
    x = np.linspace(-1, 1, 32).reshape(1, 2, 4, 4)
    np.savez("x.npz", x=x)
    np.save("x.npy", x)
    np.savez("y.npz", y=np.tanh(x) + x)
    np.savez("y-off.npz", y=np.tanh(x) + x + 0.05)
    np.savez("misnamed.npz", X=x)
    np.savez("positive.npz", x=np.ones((1, 1, 4, 4), "f"))
    np.savez("pickled.npz", x=np.array([{}]))
    np.savez_compressed("bomb.npz", x=np.zeros(300 << 20, "u1"))
    packed = {name: zlib.compress(open(name, "rb").read()) for name in os.listdir()}
    print(json.dumps({name: base64.b64encode(data).decode() for name, data in packed.items()}))
"""


def write_models(lab, engine):
    """Returns the bytes of each model, and of the arrays that go with them, by file name."""
    body = f"    OLD, TEXTS = {OLD!r}, {TEXTS!r}\n{_WRITER}"
    lab.write("write.py", script(body, "numpy", "onnx==1.24.0", python=None))
    log = lab.json("run", "write.py", "--engine", engine)["log"]
    files = json.loads(log.splitlines()[-1])
    return {name: zlib.decompress(base64.b64decode(text)) for name, text in files.items()}
