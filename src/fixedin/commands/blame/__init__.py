"""`blame`: which differences between two environments break a case."""
