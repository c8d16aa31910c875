"""Notes when Python has started, so that a timed step's seconds are the script's own.

Only timed runs have this folder on PYTHONPATH. It takes itself off again.
"""

import os
import sys
import time

HERE = os.path.dirname(__file__)
OTHERS = [entry for entry in os.environ.pop("PYTHONPATH").split(":") if entry != HERE]
if OTHERS:
    os.environ["PYTHONPATH"] = ":".join(OTHERS)
sys.path.remove(HERE)
try:
    with open("/tmp/.started", "x") as file:
        file.write(repr(time.monotonic()))
except FileExistsError:  # a command may start several Pythons
    pass
