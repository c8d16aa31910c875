"""Simulated worlds, in which every claim of `why`, `blame` and `bisect` can be checked.

A seed gives a world: an index, a command, and faults that come and go with releases.

    making.py     seed -> world, from index.py, programs.py and kinds.py
    asking.py     world -> three documents, through the public API over lab.py
    checker.py    document -> its false claims
    wholeness.py  document -> what it leaves out
    scoring.py    all of that, for one seed
"""
