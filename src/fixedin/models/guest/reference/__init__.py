"""Makes a model's inputs, and finds its right outputs. It runs on Python 3.11 and later."""
