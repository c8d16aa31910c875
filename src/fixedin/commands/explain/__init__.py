"""`explain`: the lines and the commit behind a boundary."""
