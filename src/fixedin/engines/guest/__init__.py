"""Scripts that run inside containers: standard library only, Python 3.6 syntax."""
