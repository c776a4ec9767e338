"""The self-tuned tree is a good tree for its size, and depends little on one sample."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from sklearn_logic import CARTRegressor, PrunedTreeClassifier


def make_xor_with_proxy(n_samples):
    """A noisy copy of y has the largest gain, but the other two features decide it."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(n_samples, 3))
    y = X[:, 1] ^ X[:, 2]
    X[:, 0] = y ^ (rng.random(n_samples) < 0.2)
    return X, y


@pytest.mark.parametrize("n_samples", [400, 20_000])
@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaf_nodes": 4}])
def test_search_finds_the_exact_tree_that_greedy_growth_misses(
    auto_tuned_estimator, limit, n_samples
):
    X, y = make_xor_with_proxy(n_samples)
    searched = auto_tuned_estimator(**limit).fit(X, y)
    greedy = auto_tuned_estimator(**limit, n_candidates=1).fit(X, y)
    assert_array_equal(searched.predict(X).round(), y)
    assert searched.get_n_leaves() == 4
    assert greedy.tree_.feature[0] == 0


def test_numeric_ccp_alpha_ignores_n_candidates(auto_tuned_estimator):
    model = auto_tuned_estimator(max_depth=2, ccp_alpha=0.0, n_candidates=8)
    assert model.fit(*make_xor_with_proxy(400)).tree_.feature[0] == 0


@pytest.mark.parametrize("n_candidates", [0, 2.5, "all"])
def test_invalid_n_candidates_raises(n_candidates):
    with pytest.raises(ValueError, match="n_candidates"):
        PrunedTreeClassifier(n_candidates=n_candidates).fit([[0], [1]], [0, 1])


def test_dropping_one_sample_changes_few_predictions():
    changed_fractions = []
    for X, y in (load_wine(return_X_y=True), load_breast_cancer(return_X_y=True)):
        expected = PrunedTreeClassifier().fit(X, y).predict(X)
        for sample_idx in range(3):
            mask = np.arange(len(y)) != sample_idx
            predictions = PrunedTreeClassifier().fit(X[mask], y[mask]).predict(X)
            changed_fractions.append(np.mean(predictions != expected))
    assert np.mean(changed_fractions) <= 0.02


def test_return_std_covers_95_percent_of_new_targets():
    X, y = load_diabetes(return_X_y=True)
    is_covered = []
    for fold_idx in range(4):
        is_test = np.arange(len(y)) % 4 == fold_idx
        model = CARTRegressor().fit(X[~is_test], y[~is_test])
        predictions, std = model.predict(X[is_test], return_std=True)
        is_covered.extend(abs(y[is_test] - predictions) <= 1.96 * std)
    assert 0.93 <= np.mean(is_covered) <= 0.97
