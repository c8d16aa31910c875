"""`matrix`, and the commands that lock, bake and merge its cells."""
