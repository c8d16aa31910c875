from dataclasses import replace

import pytest
from support.results import bisection, results

from fixedin.reports.answers import answer


def said(made, *bisections):
    return answer(replace(made, bisections=bisections), made.cases[0])


@pytest.mark.parametrize(
    ("letters", "text"),
    [
        ("bbpp", "fixed in widget 1.2"),
        ("obop", "fixed by widget 1.3"),
        ("b  p", "fixed by widget 1.3"),
        ("pbpb", "broke in widget 1.3, not fixed up to widget 1.3"),
        (
            "bbo",
            "not fixed up to widget 1.1 (no verdict after it); 1 release gives no verdict (1.2.5), "
            "other: the bug",
        ),
        (
            "bff",
            "not fixed up to widget 1.0 (no verdict after it); 2 releases give no verdict "
            "(1.1.5, 1.2.5), flaky: the bug",
        ),
        (
            "uoupp",
            "not reproduced: passes in widget 1.3.5 to 1.4; 3 columns give no verdict "
            "(widget-1.0, widget-1.1, widget-1.2), 2 of them unavailable: needs a GPU",
        ),
        ("uuuu", "never observed: unavailable: needs a GPU"),
        ("nnnn", "not run in any image: it lists other cases"),
    ],
)
def test_the_answer_claims_only_what_ran(letters, text):
    assert said(results(letters)) == text


def test_workarounds_say_where_they_hold():
    assert said(results("bbbb", a="pppp", b="popp", c="oooo")).split("; ")[1:] == [
        "a holds in all 4 columns",
        "b holds in widget 1.0, 1.2.5 to 1.3",
        "c holds nowhere",
    ]


def test_a_bisection_sharpens_the_answer_only_if_it_fits():
    fix = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1"))
    assert said(results("bp"), fix) == "fixed in widget 1.1.1"
    assert said(results("bp"), replace(fix, digest="edited")) == "fixed in widget 1.1"
    assert said(results("bbp"), fix) == "broke by widget 1.1.5, fixed in widget 1.2"
    assert said(results("pp"), fix) == "broke by widget 1.1.0, fixed in widget 1.1.1"
    through = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1", (), ("dep",)))
    assert "through dep" in said(results("bp"), through)
