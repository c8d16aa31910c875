import lightgbm
import numpy as np

features = np.random.RandomState(0).rand(60, 3)
labels = [int(row[0] > 0.5) for row in features]
settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
booster = lightgbm.train(settings, lightgbm.Dataset(features, label=labels), num_boost_round=2)
print(booster.num_trees())
