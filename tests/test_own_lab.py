"""The lab that this repository ships: its default matrix, and its hardest signature."""

import pytest
from support.labs import REPOSITORY

from fixedin.lab.casefile import load_case
from fixedin.oracles.signature import Signature
from fixedin.outcomes import Outcome, Stop, Verdict
from fixedin.results.folder import read_results

FOUNDING = [
    *("crop-and-resize-slice", "crop-and-resize-tensorrt"),
    *("fasterrcnn-onnx-reshape", "opencv-interpolate-floor", "opencv-reshape-mul"),
    "ort-merged-buffer-reuse",
]


@pytest.fixture
def plan(plain_lab):
    return lambda *options: plain_lab.json("matrix", "--lab", REPOSITORY, "--plan", *options)


def test_the_default_keeps_the_founding_reports_and_images_and_is_light(plan):
    default = plan()
    assert sorted({cell["case"] for cell in default["cells"]}) == FOUNDING
    images = {cell["image"] for cell in default["cells"]}
    assert {"torch2.2-ort1.18", "trt8.6-cuda12", *(f"opencv-4.{n}" for n in range(1, 8))} <= images
    gpu_is_here = not any(cell["unavailable"] for cell in default["cells"])
    assert gpu_is_here or (default["download_bytes"] <= 5e9 and default["disk_bytes"] <= 11e9)


@pytest.mark.parametrize("case", ["ort-merged-buffer-reuse", "ort-pad-*", "crop-and-resize-slice"])
def test_a_case_that_never_imports_torch_does_not_download_it(plan, case):
    assert 0 < plan("--case", case, "--image", "torch2.2-ort1.18")["download_bytes"] < 750e6


def test_all_plans_every_stored_cell(plan):
    planned = {(c["case"], c["workaround"], c["image"]) for c in plan("--all")["cells"]}
    cells = read_results(REPOSITORY / "results").cells
    assert planned == {cell.key for cell in cells if cell.verdict is not Verdict.NOT_APPLICABLE}


def test_the_rtx_signature_tells_this_crash_from_others():
    case = load_case(REPOSITORY / "cases/crop-and-resize-tensorrt-rtx")
    log = (REPOSITORY / f"results/logs/{case.name}/tensorrt-rtx-1.7.log").read_text()
    before, fatal, trace = log.removesuffix("killed by SIGSEGV\n").partition("Fatal Python error")

    def verdict(output, signal="SIGSEGV"):
        outcome = Outcome(output + fatal + trace, ending=f"killed by {signal}", stop=Stop.SIGNAL)
        return Signature(case.signature).judge(case.steps[-1], outcome).verdict

    assert verdict(before) is Verdict.BUG
    others = [
        verdict(""),  # while importing, or in the plain model
        verdict(before[: before.index("Parsing node: Slice_c")]),
        verdict(before + "Slice_c [Slice] outputs: [x -> (1, 4)[FLOAT]],\n"),
        verdict(before + "Parsing node: Resize [Resize]\n"),
        verdict(before + "the parser has returned\n"),
        verdict(before.replace("-> ()[INT64]", "-> (1)[INT64]")),
        verdict(before, "SIGBUS"),
    ]
    assert set(others) == {Verdict.OTHER}
