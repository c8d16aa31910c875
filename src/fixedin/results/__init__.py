"""Stored results: their documents, how they change, and their folder."""
