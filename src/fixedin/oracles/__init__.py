"""Oracles, which turn a run of a step into a verdict."""
