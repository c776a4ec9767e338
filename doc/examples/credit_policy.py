"""
A credit policy, from costs to SQL
==================================

Synthetic loans, where a missed default costs five times a lost customer. See
:ref:`policy`.
"""

import numpy as np
import pandas as pd

import sklearn_logic as sl

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "months": rng.integers(6, 61, 9000),
        "income": rng.integers(150, 900, 9000) * 100,
        "home": rng.choice(["rent", "own"], 9000),
    }
)
is_long_rental = (X["months"] > 26) & (X["home"] == "rent")
risk = 0.04 + 0.2 * is_long_rental + 0.25 * (X["income"] < 28_000)
y = np.where(rng.random(9000) < risk, "default", "repay")
X_old, y_old, X_new, y_new = X[:6000], y[:6000], X[6000:], y[6000:]

model = sl.PrunedTreeClassifier(
    cost_matrix={("default", "repay"): 5},
    forced_splits={"feature": "home", "categories": ["own"]},
    monotonic_cst={"income": 1},
).fit(X_old, y_old)
print(sl.export_text(model))

# %%
# Round every threshold on income to a thousand.
policy = model
for node_id in np.flatnonzero(model.tree_.feature == X.columns.get_loc("income")):
    threshold = model.tree_.threshold[node_id].round(-3)
    policy = sl.replace_split(
        policy, node_id, X_old, y_old, feature="income", threshold=threshold
    )
sl.plot_tree(policy)

# %%
# Validate on later loans.
report = sl.export_rules(policy, X_new, y_new, pos_label="default").set_index("node_id")
print(report.loc[:, "predicted":].round(3).to_string())

# %%
# Estimate the rates on all loans, give reasons for refusals, and deploy.
policy = sl.refit_values(policy, X, y)
refused = X_new[policy.predict(X_new) == "default"].head()
print(sl.find_counterfactuals(policy, refused, "repay", immutable=["home"])["changes"])
print(sl.export_sql(policy, "applications", dialect="postgres", keep=["id"]))
