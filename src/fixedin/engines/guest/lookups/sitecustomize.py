"""Starts `fixedin_lookups`, takes its folder off the path, and gives way to any other such file."""

import os
import sys

__import__("fixedin_lookups")

HERE = os.path.dirname(__file__)
OTHERS = [entry for entry in os.environ.pop("PYTHONPATH").split(":") if entry != HERE]
if OTHERS:
    os.environ["PYTHONPATH"] = ":".join(OTHERS)
sys.path.remove(HERE)
del sys.modules["sitecustomize"]
__import__("sitecustomize")  # if there is none, Python ignores the error, as it always does
