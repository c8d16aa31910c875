"""Mixtures of two releases: what differs between their files, and one with parts of the other."""
