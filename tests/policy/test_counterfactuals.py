"""A counterfactual gets the target class, by as few changes as brute force finds."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import clone

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    find_counterfactuals,
)

from _support.datasets import CATEGORIES, make_dataset
from _support.edge_case_data import make_edge_case_dataset
from _support.models import format_model_id

parametrize_models = pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(max_depth=4),
        PrunedTreeClassifier(cost_matrix=[[0, 1, 1], [3, 0, 1], [1, 1, 0]]),
        ID3Classifier(max_depth=4, missing="distribute", branching="binary"),
        RuleInductionClassifier(max_rules=6),
        RuleInductionClassifier(max_rules=6, family="stump"),
        RuleInductionClassifier(max_rules=6, voting="list", ccp_alpha=0.0),
    ],
    ids=format_model_id,
)


def apply_changes(X, counterfactuals):
    X = X.copy()
    for index, values in counterfactuals.dropna().items():
        for name, value in values.items():
            X.loc[index, name] = (
                np.float32(value) if X[name].dtype == "float32" else value
            )
    return X.loc[counterfactuals.dropna().index]


@parametrize_models
@pytest.mark.parametrize("seed", range(2))
def test_change_count_and_distance_equal_brute_force(model, seed):
    X, y = make_dataset(seed, 300, ["few", "text", "few", "few"], 3, missing_rate=0.1)
    model, X_test = clone(model).fit(X, y), X[:40]
    numbers = [*range(6), np.nan]
    grid = pd.DataFrame(
        product(numbers, [*CATEGORIES, None], numbers, numbers), columns=X.columns
    )
    immutable = ["few2"] * seed
    for target in range(3):
        result = find_counterfactuals(model, X_test, target, immutable=immutable)
        assert (
            model.predict(apply_changes(X_test, result["counterfactual"])) == target
        ).all()
        working = grid[model.predict(grid) == target]
        for index, sample in X_test.iterrows():
            is_changed = (working != sample) & ~(working.isna() & sample.isna())
            is_allowed = ~is_changed[immutable].any(axis=1)
            if getattr(model, "missing", "") == "distribute" and sample.notna().all():
                is_allowed &= working.notna().all(axis=1)
            counts = is_changed[is_allowed].sum(axis=1)
            if not hasattr(model, "tree_"):
                counts = counts[counts <= 3]
            values = result["counterfactual"][index]
            if counts.empty:
                assert values is None
                continue
            assert result["n_changes"][index] == len(values) == counts.min()
            if sample.notna().all() and None not in values.values():
                candidates = working.loc[counts.index[counts == counts.min()]].dropna()
                found = pd.DataFrame([dict(sample) | values])
                distances = [
                    (
                        (frame[X.columns[[0, 2, 3]]] - sample.iloc[[0, 2, 3]]).abs()
                        / X.std(numeric_only=True)
                    ).sum(axis=1)
                    + (frame["text1"] != sample["text1"])
                    for frame in (found, candidates)
                ]
                assert distances[0][0] <= distances[1].min() * 1.02


@parametrize_models
@pytest.mark.parametrize("seed", range(3))
def test_changes_of_every_column_type_get_target_class(model, seed):
    X, y, X_test = make_edge_case_dataset(seed, model)
    model, X_test = clone(model).fit(X, y), X_test[:40]
    target = model.predict(X_test)[0]
    result = find_counterfactuals(model, X_test, target)
    assert (result["n_changes"] > 0).any()
    assert (
        model.predict(apply_changes(X_test, result["counterfactual"])) == target
    ).all()


def test_new_values_have_training_precision():
    X = pd.DataFrame({"n": [10, 20, 10], "x": np.float32([0.7, 0.7, 0.9])})
    model = ID3Classifier().fit(X, [0, 1, 1])
    result = find_counterfactuals(model, X, 1, immutable="x")
    assert result["changes"].tolist() == ["n from 10 to 16", "no change", "no change"]
    # As float32, 0.8 exceeds the threshold 0.8.
    assert find_counterfactuals(model, X, 0)["counterfactual"][2] == {"x": 0.7}


def test_unnamed_sparse_features_are_keyed_by_index():
    X = sparse.csr_array([[0, 0], [0, 4.0]])
    result = find_counterfactuals(ID3Classifier().fit(X, [0, 1]), X, 1)
    assert result["counterfactual"].tolist() == [{1: 3}, {}]


def test_rule_search_says_where_it_ended():
    X = np.array(list(product([0, 1], repeat=4)) * 20)
    model = RuleInductionClassifier().fit(X, X.all(axis=1))
    result = find_counterfactuals(model, X[:2], True)
    assert result["changes"][0] == "none found with up to 3 changed features"
    assert result["counterfactual"].tolist() == [None, {0: 1, 1: 1, 2: 1}]


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (CARTRegressor(ccp_alpha=0.1), {}, "a regressor"),
        (
            RuleInductionClassifier(family="halfplane", max_rules=1, ccp_alpha=0.0),
            {},
            "'stump' or 'conjunction'",
        ),
        (ID3Classifier(), {"target_class": "1"}, r"one of \[0, 1\]"),
        (
            ID3Classifier(),
            {"immutable": ["age"]},
            "immutable refers to the feature 'age'",
        ),
    ],
)
def test_unsupported_call_raises(model, arguments, message):
    X, y = make_dataset(0)
    with pytest.raises(ValueError, match=message):
        find_counterfactuals(model.fit(X, y), X, **{"target_class": 1} | arguments)
