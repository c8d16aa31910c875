# /// script
# requires-python = "==3.12.*"
# dependencies = ["six==1.15.0"]
# ///
import sys

import helper

assert str(list(helper.moves("--attribute" in sys.argv).range(2))) == open("expected").read()
