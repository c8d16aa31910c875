# /// script
# requires-python = "==3.12.*"
# dependencies = ["six==1.15.0"]
# ///
import importlib
import sys

import six

moves = six.moves if "--attribute" in sys.argv else importlib.import_module("six.moves")
assert list(moves.range(2)) == [0, 1]
