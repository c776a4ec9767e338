"""
A clinical rule with a required sensitivity
===========================================

At most 6 leaves that find 95% of the malignant tumors in scikit-learn's breast cancer
data (Wolberg, Street and Mangasarian). See :ref:`clinical`.
"""

import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, train_test_split

from sklearn_logic import PrunedTreeClassifier, export_rules, plot_tree

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target_names[data.target]
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)


def select_cost(results):
    scores = pd.DataFrame(results).query("mean_test_sensitivity >= 0.95")
    return scores["mean_test_specificity"].idxmax()


search = GridSearchCV(
    PrunedTreeClassifier(max_leaf_nodes=6),
    {"cost_matrix": [{("malignant", "benign"): cost} for cost in (1, 2, 5, 10)]},
    scoring={
        "sensitivity": make_scorer(recall_score, pos_label="malignant"),
        "specificity": make_scorer(recall_score, pos_label="benign"),
    },
    refit=select_cost,
).fit(X_train, y_train)
results = pd.DataFrame(search.cv_results_)
print(results.filter(regex="param_|mean_test").round(3).to_string())
plot_tree(search)

# %%
# Validate on the other patients.
report = export_rules(search, X_test, y_test, pos_label="malignant")
print(report.groupby("prediction")["recall"].sum().round(3))
columns = ["node_id", "rows", "n_events", "predicted", "observed_low", "observed_high"]
print(report[columns].round(2).to_string(index=False))
