"""From what a model's step printed to its verdict."""

from pathlib import Path

import pytest

from fixedin.lab.model_steps import model_steps
from fixedin.models.guest import lines
from fixedin.models.tasks import GivenWithModel
from fixedin.oracles.model_run import ModelRun
from fixedin.outcomes import Outcome, Result, StepReport, Stop, Verdict
from fixedin.probing.symptoms import Sighting, symptom_of

REFERENCE, RUN = model_steps("m.onnx", Path("m.onnx"), (), GivenWithModel())
DOUBT = lines.IF_IT_FAILS + "no runtime accepts it"
CRASH = {"ending": "killed by SIGSEGV", "stop": Stop.SIGNAL}
TIMEOUT = {"ending": "timed out after 1 s", "stop": Stop.TIMEOUT}
FAILED = {"exit_code": 1}


def outcome(said, ending):
    return Outcome("\n".join([*said, ""]), **ending)


@pytest.mark.parametrize(
    ("said", "ending", "verdict", "reason"),
    [
        ([lines.LOADING], CRASH, "bug", "crashes when loaded: killed by SIGSEGV"),
        ([lines.LOADING, lines.RUNNING], CRASH, "bug", "crashes when run: killed by SIGSEGV"),
        ([lines.LOADING, lines.RUNNING], {"exit_code": 255}, "bug", "crashes when run: exit 255"),
        ([], CRASH, "other", "killed by SIGSEGV"),
        ([lines.LOADING, lines.RUNNING], TIMEOUT, "other", "timed out"),
        ([lines.LOADING, DOUBT], CRASH, "other", "the model or its inputs are at fault"),
        ([lines.LOADING, DOUBT, lines.REFUSED + "12"], FAILED, "bug", lines.REFUSED),
        ([lines.LOADING, lines.RUNNING, "KeyError: 1"], FAILED, "other", "KeyError"),
        ([lines.NOT_TRIED + "it fell back"], FAILED, "unavailable", "it fell back"),
    ],
)
def test_only_a_runtimes_own_failure_is_the_bug(said, ending, verdict, reason):
    judgement = ModelRun(counts_failures=True).judge(RUN, outcome(said, ending))
    assert judgement.verdict == verdict and judgement.reason.startswith(reason)


def test_a_failure_of_the_reference_is_never_the_bug():
    assert ModelRun(True).judge(REFERENCE, outcome([], CRASH)).verdict is Verdict.OTHER


def symptom(said, status):
    step = StepReport("m.onnx", True, "", "", None, {}, status)
    return symptom_of(Result(Verdict.BUG, log="\n".join([*said, ""]), steps=(step,)))


def test_a_failure_is_known_by_how_far_the_model_got():
    loads = [lines.LOADING, lines.RUNNING]
    cannot_load = symptom([lines.LOADING, lines.CANNOT_LOAD + "no Clip"], "exit 1")
    crashes = symptom(loads, "killed by SIGFPE")
    wrong, more_wrong = (
        symptom([*loads, lines.COMPARING, f"{lines.WRONG}off by up to {size}"], "exit 1")
        for size in (0.3, 12)
    )
    assert cannot_load.sighting_in(crashes) is Sighting.GETS_PAST
    assert wrong.sighting_in(crashes) is Sighting.HIDDEN
    assert wrong.sighting_in(more_wrong).is_this_failure
