import numpy as np
from sklearn.neighbors import KNeighborsClassifier

points = np.array([[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [4.0, 4.1], [4.2, 3.9], [3.8, 4.0]])
kinds = ["near"] * 3 + ["far"] * 3
classifier = KNeighborsClassifier(n_neighbors=3, algorithm="brute", p=1).fit(points, kinds)
print(classifier.predict(points[:1]))
