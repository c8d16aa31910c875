import numpy as np
from sklearn.model_selection import RandomizedSearchCV
from xgboost import XGBClassifier

features = np.random.RandomState(0).rand(60, 3)
labels = (features[:, 0] > 0.5).astype(int)
model = XGBClassifier(n_estimators=3, n_jobs=1)
search = RandomizedSearchCV(model, {"max_depth": [1, 2, 3]}, n_iter=2, cv=2, random_state=0)
search.fit(features, labels)
print(search.best_params_)
