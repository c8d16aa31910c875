from dataclasses import replace

from support.results import bisection

from fixedin.reports.bisect_answer import bisect_markdown, bisect_text, headline


def test_a_bisects_answer_is_short_and_honest():
    edges = [(("regressed", "fixed")[n % 2], f"1.{n}", f"1.{n + 1}") for n in range(8)]
    many = bisection({f"1.{n}": "pb"[n % 2] for n in range(9)}, *edges)
    full = replace(many, workarounds={"a": {"1.1": "pass"}}, changelog="https://example.org")
    assert len(bisect_text(full).split("\n")) < 15
    assert bisect_markdown(full).count("The cause is") == 8
    assert "never seen passing earlier" in headline(bisection({"1.0": "b"}))
    assert "not fixed up to 1.0" in headline(bisection({"1.0": "b", "1.1": "o"}))
    assert (
        bisection({"1": "b", "2": "p", "3": "b"}, ("fixed", "1", "2"), ("regressed", "2", "3")).pin
        == ">=2,<3"
    )
