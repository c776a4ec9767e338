"""Random edits of a fitted model."""

from contextlib import suppress

import numpy as np

from sklearn_logic import collapse_nodes, refit_values, remove_rules, replace_split


def apply_random_edit(model, X, y, rng):
    """Return an edited model, and the rows of X that its counts come from, if new."""
    rows = rng.permutation(len(X))[: rng.choice([15, len(X)])]
    X, y = X.iloc[rows], y[rows]
    if rng.random() < 0.25:
        return refit_values(model, X, y), rows
    if not hasattr(model, "tree_"):
        rule_ids = np.flatnonzero(rng.random(model.n_rules_) < 0.2)
        return remove_rules(model, rule_ids, X, y), rows
    node_count = model.tree_.node_count
    if rng.random() < 0.3 and node_count > 3:
        return collapse_nodes(model, rng.integers(1, node_count, size=2)), None
    for _ in range(20):
        name, split = rng.choice(X.columns), {}
        column = model.schema_.columns[X.columns.get_loc(name)]
        if rng.random() < 0.7 and X[name].notna().any():
            value = X[name].dropna().iloc[0]
            has_order = column.kind not in ("category", "boolean")
            split = {"threshold": value} if has_order else {"categories": [value]}
        regrow = bool(rng.integers(2))
        with suppress(ValueError):  # Many random splits leave a branch empty.
            node_id = rng.integers(node_count)
            edited = replace_split(
                model, node_id, X, y, feature=name, regrow=regrow, **split
            )
            return edited, rows
    return refit_values(model, X, y), rows
