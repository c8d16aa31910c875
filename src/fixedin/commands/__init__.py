"""One module for each command that the lab answers."""
