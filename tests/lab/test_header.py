"""The rules of PEP 723, for reading a header and for replacing it."""

from pathlib import Path

import pytest

from fixedin.errors import BadInput
from fixedin.lab.header import parse_header, with_header

PATH = Path("repro.py")
PLAIN = '# /// script\n# dependencies = ["a"]\n# ///\n'
WITH_AN_INNER_END = '''\
# /// script
# dependencies = ["a"]
#
# [tool.other]
# text = """
# /// <summary>
# ///
# """
# ///
'''


def test_the_last_end_line_of_the_comment_closes_the_header():
    header = parse_header(WITH_AN_INNER_END + "print()\n# ///\n", PATH)
    assert header.values["tool"] == {"other": {"text": "/// <summary>\n///\n"}}


@pytest.mark.parametrize("old", [PLAIN, WITH_AN_INNER_END, PLAIN.replace("\n", " \n"), ""])
@pytest.mark.parametrize("shebang", ["", "#!/usr/bin/env python\n"])
def test_a_new_header_replaces_the_whole_old_one_and_nothing_else(old, shebang):
    body = "# A comment.\nprint()\n# ///\n"
    replaced = with_header(shebang + old + body, ["b"], None)
    assert replaced == shebang + PLAIN.replace('"a"', '"b"') + body


def test_an_example_in_a_docstring_is_not_a_second_header():
    example = '"""Write:\n\n    # /// script\n    # dependencies = ["b"]\n    # ///\n"""\n'
    assert parse_header(example + PLAIN, PATH).values == {"dependencies": ["a"]}
    assert with_header(example + PLAIN, ["a"], None) == PLAIN + example


@pytest.mark.parametrize(
    "stored",
    [
        PLAIN.replace("# ", "#"),
        PLAIN.replace("# /// script", "#  ///script"),
        PLAIN.replace("#", "    #"),
        PLAIN.replace("#", "\t#"),
        PLAIN.replace("\n#", "\n\n#"),
    ],
)
def test_a_header_spaced_as_0_1_0_allowed_is_read_and_replaced(stored):
    assert parse_header(stored + "print()\n", PATH).values == {"dependencies": ["a"]}
    assert with_header(stored + "print()\n", ["a"], None) == PLAIN + "print()\n"


def test_another_block_right_after_the_header_is_not_part_of_it():
    text = PLAIN + "# /// other\n# key = 1\n# ///\n"
    assert parse_header(text, PATH).values == {"dependencies": ["a"]}
    assert with_header(text, ["a"], None) == text


def test_a_block_of_another_type_is_no_header():
    assert parse_header(PLAIN.replace("script", "other"), PATH) is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PLAIN + "\n" + PLAIN, "line 5: a second header"),
        (PLAIN.replace("# dep", "dep"), "line 1: the header is not closed"),
        (PLAIN.removesuffix("# ///\n") + "print()\n# ///\n", "start each line in it with '#'"),
        ("\n" + PLAIN.replace('["a"]', "a"), "line 3"),
    ],
)
def test_a_broken_header_is_never_ignored(text, said):
    with pytest.raises(BadInput, match=said):
        parse_header(text, PATH)
