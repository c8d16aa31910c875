from support.results import letters, results

from fixedin.results.merging import merged


def test_merge_fills_gaps_and_reports_conflicts():
    joined, conflicts = merged(results("ubp "), results("bppb"), "theirs")
    assert letters(joined) == "bbpb"
    assert [each.problem for each in conflicts] == [
        "pass on linux-x86_64, but bug on linux-x86_64 is kept"
    ]
    joined, conflicts = merged(results("b"), results("b", lock="other"), "theirs")
    assert "another lock" in conflicts[0].problem
    assert joined.cells[0].result.steps[0].lock == "abc"
