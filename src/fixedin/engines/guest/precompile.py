"""Writes bytecode for the source files listed in the file given as its argument."""

import compileall
import sys

with open(sys.argv[1]) as listing:
    for line in listing:
        compileall.compile_file(line.rstrip("\n"), quiet=2)
