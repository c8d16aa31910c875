"""Notes when Python has started, so that a timed step's seconds are the script's own.

Only timed runs have this folder on PYTHONPATH. It takes itself off again.
"""

import os
import sys
import time

del os.environ["PYTHONPATH"]
sys.path.remove(os.path.dirname(__file__))
try:
    with open("/tmp/.started", "x") as file:
        file.write(repr(time.monotonic()))
except FileExistsError:  # a command may start several Pythons
    pass
