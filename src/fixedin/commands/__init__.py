"""One module or folder for each command that the lab answers."""
