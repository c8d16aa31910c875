"""Searches with no I/O: over ordered releases, and over sets of differences."""
