"""``forced_splits`` holds under every way to grow and prune, or raises."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import clone
from sklearn.model_selection import cross_validate

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    from_json,
    list_splits,
    to_json,
)

from _support.datasets import make_dataset, make_dataset_for_model
from _support.models import assert_same_model, format_model_id

FORCED = {
    "feature": "noise",
    "threshold": 0.25,
    "right": {"feature": "text2", "categories": ["elm", "ash"], "left": {"feature": 0}},
}


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(g0=0.9),
        ID3Classifier(ccp_alpha=10.0, missing="distribute"),
        ID3Classifier(max_leaf_nodes=5, branching="binary"),
        ID3Classifier(splitter="random", max_features=2, random_state=0),
        ID3Classifier(splitter="oblivious", max_depth=3),
        PrunedTreeClassifier(),
        PrunedTreeClassifier(max_leaf_nodes=6),
        PrunedTreeClassifier(max_depth=3),
        PrunedTreeClassifier(pruning="reduced_error"),
        PrunedTreeClassifier(pruning="error_based", confidence=0.001),
        PrunedTreeClassifier(pruning="pessimistic"),
        PrunedTreeClassifier(pruning="minimum_error", m=1e6),
        CARTRegressor(monotonic_cst={"noise": 1}),
        CARTRegressor(leaf_model="linear"),
    ],
    ids=format_model_id,
)
def test_tree_starts_with_forced_splits(model):
    X, y = make_dataset_for_model(model, 0, n_samples=300, missing_rate=0.05)
    X["noise"] = np.random.default_rng(1).random(300)
    model = clone(model).set_params(forced_splits=FORCED).fit(X, y)
    tree, right = model.tree_, model.tree_.children_right[0]
    assert (tree.feature[0], tree.threshold[0]) == (6, 0.25)
    assert tree.feature[[right, right + 1]].tolist() == [2, 0]
    assert tree.splits.get_categories(right).tolist() == [0, 3]
    assert tree.n_leaves <= (model.max_leaf_nodes or 300)
    assert tree.max_depth <= (model.max_depth or 300)
    loaded = from_json(to_json(model))
    assert loaded.forced_splits == FORCED
    assert_same_model(clone(loaded).fit(X, y), model, X)


def test_subtrees_equal_trees_of_their_samples():
    X, y = make_dataset(0, n_classes=None, feature_types=["number"] * 3)
    forced = {"feature": "number1", "threshold": 1}
    model = CARTRegressor(ccp_alpha=0.0, max_depth=3, forced_splits=forced).fit(X, y)
    for mask in (X["number1"] <= 1, X["number1"] > 1):
        expected = CARTRegressor(ccp_alpha=0.0, max_depth=2).fit(X[mask], y[mask])
        assert_array_equal(model.predict(X[mask]), expected.predict(X[mask]))


def test_feature_alone_takes_its_best_split_in_each_fold():
    X, y = make_dataset(0)
    model = PrunedTreeClassifier(forced_splits={"feature": "number3"})
    results = cross_validate(
        model, X, y, cv=2, return_estimator=True, return_indices=True
    )
    for fitted, train in zip(
        results["estimator"], results["indices"]["train"], strict=True
    ):
        splits = list_splits(fitted, X.iloc[train], y[train]).set_index("feature")
        assert (
            splits["condition"]["number3"]
            == f"number3 <= {fitted.tree_.threshold[0]:g}"
        )


def test_forced_branch_of_one_sample_survives_self_tuning():
    X, y = np.arange(100)[:, None], np.arange(100) > 50
    model = PrunedTreeClassifier(forced_splits={"feature": 0, "threshold": 0}).fit(X, y)
    assert model.tree_.threshold[[0, 2]].tolist() == [0, 50.5]


@pytest.mark.parametrize(
    ("values", "split"),
    [
        (pd.date_range("2024-01-01", periods=4), {"threshold": "2024-01-02"}),
        (pd.date_range("2024-01-01", periods=4).date, {"threshold": date(2024, 1, 2)}),
        (pd.to_timedelta([1, 2, 3, 4], "h"), {"threshold": pd.Timedelta("2h")}),
        ([True, True, False, False], {"categories": [True]}),
        (pd.Categorical(list("smlx"), list("smlx"), ordered=True), {"threshold": "m"}),
        (
            pd.Categorical(list("xlms"), list("smlx"), ordered=True),
            {"categories": {"x", "l"}},
        ),
        (pd.Categorical([10, 30, 20, 40]), {"categories": np.array([10, 30])}),
    ],
)
def test_left_side_has_the_specified_values(values, split):
    X, y = pd.DataFrame({"c": values, "z": [1, 2, 1, 2]}), [1, 2, 10, 20]
    forced = {"feature": "c", "left": {"feature": "z"}} | split
    model = CARTRegressor(ccp_alpha=1e6, forced_splits=forced).fit(X, y)
    for fitted in (model, clone(from_json(to_json(model))).fit(X, y)):
        assert fitted.predict(X).tolist() == [1, 2, 15, 15]


@pytest.mark.parametrize(
    ("forced", "params", "message"),
    [
        ({"feature": "numbr0"}, {}, "'numbr0'.*'number0'"),
        ({"feature": 0, "treshold": 1}, {}, "must be a dict"),
        ({"feature": 0, "threshold": 99}, {}, "without samples"),
        ({"feature": 0, "threshold": "high"}, {}, "not a value of 'number0'"),
        ({"feature": 0, "categories": [1]}, {}, "Give a threshold"),
        ({"feature": 2, "threshold": 1}, {}, "no order"),
        ({"feature": 2, "categories": ["oak"]}, {}, "none of them"),
        ({"feature": 2, "left": {"feature": 0}}, {}, "5 branches"),
        (
            {"feature": 0, "threshold": 1.9},
            {"min_samples_leaf": 20},
            "min_samples_leaf",
        ),
        ({"feature": 0, "left": {"feature": 1}}, {"max_depth": 1}, "max_depth"),
        (
            {"feature": 0, "left": {"feature": 1}},
            {"max_leaf_nodes": 2},
            "max_leaf_nodes",
        ),
        (
            {"feature": 0, "threshold": 0, "left": {"feature": 0, "threshold": 1}},
            {},
            r"forced_splits\['left'\].*without samples",
        ),
    ],
)
def test_invalid_forced_splits_raise(forced, params, message):
    with pytest.raises(ValueError, match=message):
        ID3Classifier(forced_splits=forced, **params).fit(*make_dataset(0))


def test_category_absent_from_x_warns():
    model = ID3Classifier(forced_splits={"feature": 2, "categories": ["ash", "oak"]})
    with pytest.warns(UserWarning, match=r"\['oak'\]"):
        model.fit(*make_dataset(0))


def test_monotonic_cst_by_name_equals_array():
    X, y = make_dataset(0)
    by_name, by_position = (
        PrunedTreeClassifier(monotonic_cst=directions).fit(X, y)
        for directions in ({"number3": -1, 0: 1}, [1, 0, 0, -1, 0, 0])
    )
    assert_same_model(by_name, by_position, X)
    with pytest.raises(ValueError, match="monotonic_cst refers to the feature 'age'"):
        PrunedTreeClassifier(monotonic_cst={"age": 1}).fit(X, y)
