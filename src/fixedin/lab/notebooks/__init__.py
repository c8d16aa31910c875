"""Jupyter notebooks: what they need, and the script that runs them in IPython."""
