import re

import pytest

from fixedin.oracles.patterns import first_match

TEXT = "first line\nformat {e} and {474,363} in f{i}\nthe bug"


@pytest.mark.parametrize(
    "pattern",
    [".*the bug", ".*?bug$", ".*|x", "^format", "absent{e}", "f{i}", "format {e}", r"\d{3},\d{3}"],
)
def test_a_pattern_matches_where_re_would(pattern):
    assert bool(first_match(pattern, TEXT)) is bool(re.search(pattern, TEXT, re.M))
