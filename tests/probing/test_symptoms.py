"""One failure is told from another by its type and its words."""

import pytest

from fixedin.probing.symptoms import Sighting, symptom_of_test
from fixedin.suites import FailedTest


@pytest.mark.parametrize(
    ("later", "sighting"),
    [
        ("a.errors.SizeError: 3 rows do not fit", Sighting.SAME),
        ("errors.SizeError: 12 rows do not fit", Sighting.SAME),
        ("SizeError: 3 rows do not fit", Sighting.SAME),
        ("a.errors.SizeError: there are too many rows", Sighting.REWORDED),
        ("a.errors.ShapeError: 3 rows do not fit", Sighting.RETYPED),
    ],
)
def test_a_class_may_move_to_another_module(later, sighting):
    first = symptom_of_test(FailedTest("test_it", "a.errors.SizeError: 3 rows do not fit"))
    assert first.sighting_in(symptom_of_test(FailedTest("test_it", later))) is sighting
