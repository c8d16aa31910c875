"""Runs inside containers, on Python 3.6 and later. The lab imports only `lines` and `watching`."""
