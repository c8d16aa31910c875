# /// script
# dependencies = ["scikit-learn==1.3.2"]
# ///
"""The loaded forest should give the probabilities that it gave before it was saved."""

import pickle

with open("forest.pickle", "rb") as file:
    forest, expected = pickle.load(file)
found = forest.predict_proba([[3]]).tolist()
assert found == expected, f"the probabilities changed from {expected} to {found}"
