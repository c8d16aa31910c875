# /// script
# dependencies = ["scikit-learn"]
# ///
import pickle

with open("forest.pickle", "rb") as file:
    forest = pickle.load(file)
assert forest.predict([[3]]).tolist() == [1]
