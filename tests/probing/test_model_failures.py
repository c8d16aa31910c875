import pytest

from fixedin.outcomes import Result, Verdict
from fixedin.probing.model_failures import SameModelFailure
from fixedin.probing.symptoms import Sighting

NAMES = {"x", "/layer.0/Constant_output_0", "/layer.0/Mul", "a_long_weight_name", "v3", "n7"}


@pytest.mark.parametrize(
    ("whole", "small", "is_same"),
    [
        ("cannot load: (/layer.0/Mul) is {4,3}", "cannot load: (n7) is {2,2}", True),
        ("cannot load: no /layer.0/Constant_output_0for x", "cannot load: no v3for n7", True),
        ("cannot load: no a_long_weight_namefor it", "cannot load: no v3for it", True),
        ("cannot load: '/case/mine.onnx' is odd", "cannot load: '/case/a/model.onnx' is odd", True),
        ("wrong values: 'x' is off by 2", "wrong values: 'v3' has the shape (2,)", True),
        ("cannot load: [Mul] fails", "cannot load: [Add] fails", False),
        ("cannot load: it is odd", "fails when run: it is odd", False),
        ("crashes when run: killed by SIGFPE", "crashes when run: killed by SIGSEGV", False),
    ],
)
def test_a_failure_is_the_same_whatever_its_names_and_numbers(whole, small, is_same):
    criterion = SameModelFailure(Result(Verdict.BUG, whole, log=whole), NAMES)
    seen = criterion.sighting(Result(Verdict.BUG, small, log=small))
    assert (seen is Sighting.SAME) == is_same
