"""Runs inside containers, on Python 3.6 and later. The lab itself imports only `lines`."""
