"""The questions that the lab answers: matrix, bisect, blame and the rest."""
