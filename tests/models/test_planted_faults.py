"""The real cutter on random graphs, with a fake runtime that fails where some nodes are."""

import random
import re

import pytest
from support.graphs import RandomGraph
from support.labs import script
from support.models import GRAPH_SEEDS

from fixedin.commands.shrink.containers import live_containers
from fixedin.commands.shrink.passes import shrink_fully
from fixedin.commands.shrink.shrinking import Shrinking, running
from fixedin.commands.shrink.switches import without
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.oracles.judging import combine
from fixedin.outcomes import Result, Verdict
from fixedin.probing.model_failures import SameModelFailure
from fixedin.probing.prober import Prober
from fixedin.request.adjustments import Adjustments
from fixedin.request.request import read_request
from fixedin.running.live_runs import task_of
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench

PLANTED = Result(Verdict.BUG, "cannot load: the planted fault")
ANOTHER = Result(Verdict.BUG, "cannot load: another fault")
CHECK = """
    import glob, onnx, onnxruntime
    paths = glob.glob("small/*.onnx")
    for path in paths:
        onnx.checker.check_model(path, full_check=True)
        onnxruntime.InferenceSession(path)
    print(len(paths), "are valid")
"""


class FakeRuntime:
    """It reads node names in a model's bytes, so it shares nothing with the cutter."""

    def __init__(self, cutter, chance, names, rate):
        *self.guilty, self.decoy, self.fragile, self.prop = chance.sample(
            names, 3 + chance.randint(1, 3)
        )
        self._cutter, self._chance, self._rate = cutter, chance, rate
        self._results = {}

    def nodes(self, folder):
        content = (self._cutter.root / folder / "model.onnx").read_bytes()
        return {name.decode() for name in re.findall(rb"node\d{3}x", content)}

    def verdicts(self, nodes):
        """On the bad side, and on the good one, which needs a prop under one node."""
        bad = ANOTHER if self.decoy in nodes else Result(Verdict.PASS)
        bad = PLANTED if nodes.issuperset(self.guilty) else bad
        lacks_its_prop = self.fragile in nodes and self.prop not in nodes
        return bad, ANOTHER if lacks_its_prop else Result(Verdict.PASS)

    def run_all(self, trials, repeat):
        for trial in trials:
            results = self._results.setdefault(trial, [])
            while len(results) < repeat:
                results.append(self._run(task_of(trial)))
        return [combine(self._results[trial]) for trial in trials]

    def _run(self, task):
        bad, good = self.verdicts(self.nodes(task.folder))
        if task.off:
            return good
        return (
            Result(Verdict.PASS) if bad is PLANTED and self._chance.random() > self._rate else bad
        )


def shrunk(context, cutter, trial, runtime):
    criterion = SameModelFailure(PLANTED)
    prober = Prober(context, criterion=criterion, run_all=runtime.run_all)
    whole = cutter.whole()

    def search():
        state = Shrinking(cutter, prober, trial, without(trial, ["it"]), set(), whole, whole)
        shrink_fully(state, "")
        prober.confirm(prober.probe([running(trial, state.best)]))
        return state.best

    return prober.until_settled(search)


@pytest.mark.parametrize("number", GRAPH_SEEDS)
def test_the_result_is_valid_and_needs_each_node(lab, quick, seed, monkeypatch, number):
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    chance, names = random.Random(number), RandomGraph(number).names
    rates = (1, 1, 1, 0.5)
    options = Options(engine="docker" if seed[1]["bwrap"] else "bwrap")
    with Workbench(Lab(lab.root), options, Monitor()) as bench:
        context = bench.context
        trial = read_request(context, lab.root / f"graph-{number}.onnx", Adjustments()).trial
        with live_containers(context.local, trial, []) as (cutter, _):
            for place, rate in enumerate(rates):
                runtime = FakeRuntime(cutter, chance, names, rate)
                best = shrunk(context, cutter, trial, runtime)
                nodes = runtime.nodes(best.folder)
                assert [one.verdict for one in runtime.verdicts(nodes)] == ["bug", "pass"]
                assert nodes == set(runtime.guilty)
                assert best.nodes == len(nodes), "no If, Loop, Scan or call is left"
                lab.write(f"small/{place}.onnx", cutter.files(best)["model.onnx"].read_bytes())
    lab.write("check.py", script(CHECK, "onnx==1.24.0", "onnxruntime==1.32.0", python=None))
    found = quick("run", "check.py", "--file", "small").json
    assert f"{len(rates)} are valid" in found["log"]
