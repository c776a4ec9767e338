"""``cost_matrix`` changes the decision, and leaves the probabilities real."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.metrics import confusion_matrix, make_scorer
from sklearn.model_selection import GridSearchCV

from sklearn_logic import (
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    export_text,
)

from _support.datasets import make_dataset
from _support.models import format_model_id

COSTS = np.array([[0, 1, 2], [4, -1, 1], [9, 3, 0]])


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(max_depth=3, missing="distribute"),
        PrunedTreeClassifier(),
        RuleInductionClassifier(max_rules=4),
        RuleInductionClassifier(max_rules=4, voting="list"),
    ],
    ids=format_model_id,
)
def test_predict_minimizes_expected_cost(model):
    X, y = make_dataset(0, 400, n_classes=3, missing_rate=0.1)
    model = clone(model).set_params(cost_matrix=COSTS).fit(X, y)
    proba = model.predict_proba(X)
    expected_costs = proba @ COSTS
    assert_allclose(
        expected_costs[np.arange(400), model.predict(X)], expected_costs.min(axis=1)
    )
    assert (model.predict(X) != proba.argmax(axis=1)).any()
    assert_allclose(proba.mean(axis=0), 1 / 3, atol=0.02)


def test_dict_equals_array_and_text_states_threshold():
    X, y = (
        [[0]] * 10 + [[1]] * 10,
        ["bad"] * 1 + ["good"] * 9 + ["bad"] * 2 + ["good"] * 8,
    )
    for costs in ({("bad", "good"): 5}, [[0, 5], [1, 0]], [[0, 5e-30], [1e-30, 0]]):
        model = ID3Classifier(cost_matrix=costs).fit(X, y)
        assert_array_equal(model.predict([[0], [1]]), ["good", "bad"])
        assert_allclose(model.predict_proba([[0], [1]])[:, 0], [0.1, 0.2])
        assert "bad where that is over 16.7% likely" in export_text(model, width=200)


@pytest.mark.parametrize(
    "pruning", ["auto", "reduced_error", "minimum_error", "pessimistic", "error_based"]
)
def test_pruning_keeps_split_that_changes_only_the_decision(pruning):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 1))
    y = rng.random(4000) < 0.05 + 0.3 * X[:, 0]
    model = PrunedTreeClassifier(pruning=pruning, cost_matrix={(True, False): 5})
    assert_array_equal(model.fit(X, y).predict([[0], [1]]), [False, True])


def test_grid_search_tunes_cost_matrix():
    def compute_cost(y, predictions):
        return (confusion_matrix(y, predictions) * [[0, 1], [8, 0]]).sum()

    search = GridSearchCV(
        PrunedTreeClassifier(max_depth=3),
        {"cost_matrix": [{(0, 1): 8}, None, {(1, 0): 8}]},
        scoring=make_scorer(compute_cost, greater_is_better=False),
        cv=3,
    )
    assert search.fit(*make_dataset(0, 600)).best_params_ == {
        "cost_matrix": {(1, 0): 8}
    }


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({("a", "B"): 2}, r"key \('a', 'B'\).*\['a', 'b'\]"),
        ({"a": 2}, "must be a pair"),
        ({("a", "b"): "high"}, "finite number"),
        ([[0, np.inf], [1, 0]], "finite number"),
        (np.eye(3), r"shape \(2, 2\)"),
        (pd.DataFrame(np.eye(2), ["b", "a"], ["b", "a"]), "order of the classes"),
    ],
)
def test_invalid_cost_matrix_raises(costs, message):
    with pytest.raises(ValueError, match=message):
        ID3Classifier(cost_matrix=costs).fit([[0], [1]], ["a", "b"])


def test_cost_matrix_raises_on_several_outputs():
    with pytest.raises(ValueError, match="one output"):
        ID3Classifier(cost_matrix={}).fit([[0], [1]], [[0, 1], [1, 0]])
