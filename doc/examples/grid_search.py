"""
A search over g0 and ccp_alpha
==============================

``g0`` stops growth early, and ``ccp_alpha`` prunes afterwards.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV

from sklearn_logic import ID3Classifier

grid = {"g0": [0, 0.1, 0.2, 0.4], "ccp_alpha": [0.001, 0.003, 0.01, 0.03, 0.1]}
search = GridSearchCV(ID3Classifier(), grid).fit(*load_breast_cancer(return_X_y=True))
print(search.best_params_)

results = pd.DataFrame(search.cv_results_["params"])
results["accuracy"] = search.cv_results_["mean_test_score"]
table = results.pivot(index="ccp_alpha", columns="g0", values="accuracy")
table.plot(logx=True, marker="o", ylabel="accuracy")
plt.show()
