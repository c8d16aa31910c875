"""`why` on a report's text, in real containers: its words choose what the bug is."""

import pytest

RIGHT, WRONG = "def total(): return 10", "def total(): return 7"
CODE = "```python\nimport widget\nwidget.total()\n```\n"


@pytest.fixture
def ask(lab, index, quick):
    def ask(releases, text, status=0):
        lab.use(index)
        for number, code in enumerate(releases):
            index.add("widget", f"1.{number}", f"2024-03-{number + 1:02}", code)
        lab.write("issue.md", f"# A title\n\n{text}")
        return quick("why", "issue.md", "--yes", "--python", "3.12", status=status).json

    return ask


def releases_of(found):
    return [[one["after"] for one in found[key]] for key in ("breaks", "fixes")]


@pytest.mark.slow
def test_the_output_that_it_marks_as_wrong_is_the_bug(ask):
    found = ask([RIGHT, WRONG, RIGHT], f"widget 1.1\n{CODE}I get `7`, and expected `10`.")
    assert releases_of(found) == [["1.1"], ["1.2"]]
    assert found["pins"] == ["widget>=1.2"] and "I get `7`" in found["quote"]


@pytest.mark.slow
def test_a_short_lived_bug_just_before_its_date_is_found(ask):
    text = f"Opened on 2024-03-05.\n{CODE}It gives `7` instead of `10`."
    assert releases_of(ask([RIGHT, RIGHT, WRONG, RIGHT, RIGHT], text)) == [["1.2"], ["1.3"]]


def test_a_failure_that_it_does_not_tell_of_gets_no_boundary(ask):
    broken = "raise ValueError('binary incompatibility')"
    found = ask([RIGHT, broken], f"widget 1.1\n{CODE}It gives `7` instead of `10`.", status=1)
    assert (found["outcome"], found["breaks"], found["pins"]) == ("not-reproduced", [], [])
    assert "not as reported" in found["tried"][0]["reason"]


@pytest.mark.slow
def test_a_healthy_output_is_never_the_bug(ask):
    found = ask([RIGHT, RIGHT], f"widget 1.1\n{CODE}This is off.", status=1)
    assert found["outcome"] == "not-reproduced" and "still have it" not in found["markdown"]


@pytest.mark.slow
@pytest.mark.parametrize("words", ["Is this meant?", "It prints:\n```\n7\n```"])
def test_where_it_does_not_say_which_side_is_wrong_there_are_both_and_no_remedy(ask, words):
    found = ask([RIGHT, WRONG], f"widget 1.1\n{CODE}{words}")
    assert [(one["version"], one["output"]) for one in found["outputs"]] == [
        ("1.0", "10"),
        ("1.1", "7"),
    ]
    assert (found["remedies"], found["pins"]) == ([], [])


@pytest.mark.slow
def test_the_same_wrong_values_in_another_layout_are_no_remedy(ask):
    releases = ["def total(): return (7, 8)", "def total(): return [7, 8]"]
    found = ask(releases, f"widget 1.1\n{CODE}The wrong result:\n```\n[7, 8]\n```")
    assert (found["compare"], found["pins"]) == ("output", [])


@pytest.mark.slow
def test_each_block_is_a_candidate(ask):
    fine = "```python\nimport widget\nprint(widget.VERSION, len(dir(widget)) > 0)\n```\n"
    failing = "def total(): raise KeyError('no such column here')"
    text = f"widget 1.1\n{fine}Then `widget.total(*[])` ends in KeyError: 'no such column here'"
    assert releases_of(ask([RIGHT, failing], text)) == [["1.1"], []]
