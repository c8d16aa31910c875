"""Seeded graphs in ONNX's text form: a fault among harmless nodes, and wholly random ones."""

import random
from itertools import pairwise

SHAPE = "float[1,4,12,12]"
_UNARY = ("Tanh", "Sigmoid", "Neg", "Relu", "Softsign")
_POOL = "Pad({x}, pads) [pool] {y} = AveragePool<kernel_shape = [3, 3], pads = [0, 0, 0, 0]>(p)"
_IN_A_LOOP = """{y} = Loop(two, yes, {x}) <body = body (int64 i, bool go, {shape} b)
    => (bool on, {shape} out) {{ on = Identity(go) {before} [pad] p = {pool} {after} }}>"""
_PADS = "int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}"
_CONSTANTS = {
    "average-pool": _PADS,
    "average-pool-in-loop": _PADS + ", int64 two = {2}, bool yes = {1}",
    "clip": "float low = {-0.5}, float high = {0.5}",
}


def among_harmless(fault, count, seed=0):
    """`fault` is "average-pool", "average-pool-in-loop" or "clip"."""
    chance = random.Random(seed)
    first = count * 3 // 5
    before = _chain(chance, "x", "start", first)
    after = _chain(chance, "end", "y", count - first)
    if fault == "clip":
        middle = "[clip] end = Clip(start, low, high)"
    elif fault == "average-pool":
        middle = "[pad] p = " + _POOL.format(x="start", y="end")
    else:
        middle = _IN_A_LOOP.format(
            x="start",
            y="end",
            shape=SHAPE,
            before=_chain(chance, "b", "inner", 10),
            pool=_POOL.format(x="inner", y="pooled"),
            after=_chain(chance, "pooled", "out", 10),
        )
    return f"""<ir_version: 6, opset_import: ["" : 11]>
        g ({SHAPE} x) => ({SHAPE} y) <{_CONSTANTS[fault]}> {{ {before} {middle} {after} }}"""


def _chain(chance, start, end, count):
    """Each node keeps its input's differences, so a wrong value still shows at the end."""
    values = [start, *(f"{end}_{number}" for number in range(count - 1)), end]
    lines = []
    for value, made in pairwise(values):
        call = chance.choice(("Neg({0})", "Identity({0})", "LeakyRelu<alpha = 0.99>({0})"))
        call = "Add({0}, {1})" if chance.random() < 0.2 else call
        lines.append(f"{made} = {call.format(value, start)}")
    return "\n".join(lines)


class RandomGraph:
    """Has an If, a Loop, a Scan and a function. Each plain node is named as in node007x."""

    def __init__(self, seed):
        self._chance = random.Random(seed)
        self.names = []
        values = ["x"]
        function, result = self._nodes(["a"], 4)
        lines = []
        for holder in self._chance.sample(["If", "Loop", "Scan", "Own"], 4):
            lines += [self._nodes(values, 7)[0], self._holder(holder, values)]
        lines.append(self._nodes(values, 5)[0])
        self.text = f"""<ir_version: 8, opset_import: ["" : 16, "mine" : 1]>
            g (float[2,6] x) => (float[2,6] {values[-1]}) <int64 two = {{2}}, bool yes = {{1}}>
            {{ {" ".join(lines)} }}
            <domain: "mine", opset_import: ["" : 16]> Own (a) => ({result}) {{ {function} }}"""

    def _nodes(self, values, count):
        """Adds their outputs to `values`. Returns their text, and the last output."""
        lines = []
        for _ in range(count):
            name = f"node{len(self.names):03}x"
            self.names.append(name)
            first, second = values[-1], self._chance.choice(values)
            if self._chance.random() < 0.4:
                call = f"{self._chance.choice(['Add', 'Max', 'Sub'])}({first}, {second})"
            else:
                call = f"{self._chance.choice(_UNARY)}({self._chance.choice(values[-3:])})"
            values.append(f"value{len(self.names)}")
            lines.append(f"[{name}] {values[-1]} = {call}")
        return "\n".join(lines), values[-1]

    def _holder(self, kind, values):
        given, made = values[-1], f"after{kind}"
        if kind == "If":
            branches = [self._nodes(values[-2:], 3) for _ in range(2)]
            bodies = [f"b () => (float[2,6] {out}) {{ {text} }}" for text, out in branches]
            call = f"If(yes) <then_branch = {bodies[0]}, else_branch = {bodies[1]}>"
        elif kind == "Loop":
            text, out = self._nodes([values[0], "carried"], 4)
            call = f"""Loop(two, yes, {given}) <body = b (int64 i, bool go, float[2,6] carried)
                => (bool on, float[2,6] {out}) {{ on = Identity(go) {text} }}>"""
        elif kind == "Scan":
            text, out = self._nodes(["row"], 4)
            body = f"b (float[6] row) => (float[6] {out}) {{ {text} }}"
            call = f"Scan({given}) <num_scan_inputs = 1, body = {body}>"
        else:
            call = f"mine.Own({given})"
        values.append(made)
        return f"{made} = {call}"
