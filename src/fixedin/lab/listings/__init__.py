"""Environments as people have them, in one reader for each format."""
