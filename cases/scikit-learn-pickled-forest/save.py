# /// script
# dependencies = ["scikit-learn==1.2.2"]
# ///
"""Saves a small forest, with the probabilities that it gives."""

import pickle

from sklearn.ensemble import RandomForestClassifier

forest = RandomForestClassifier(3, random_state=0).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
with open("forest.pickle", "wb") as file:
    pickle.dump((forest, forest.predict_proba([[3]]).tolist()), file)
