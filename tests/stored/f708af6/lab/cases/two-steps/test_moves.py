# /// script
# requires-python = "==3.12.*"
# dependencies = ["pytest==8.3.3", "six"]
# ///
import helper


def test_moves():
    assert list(helper.moves(False).range(1)) == [0]
