"""The search on bins and on sampled rows gives exact rules, for dense and sparse X."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_logic import RuleInductionClassifier, RuleInductionRegressor
from sklearn_logic.criteria import informativeness

from _support.models import predict_values

ESTIMATORS = [RuleInductionClassifier, RuleInductionRegressor]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("threshold", [7, 23, 50, 51, 52, 90, 111])
def test_one_step_gives_one_rule(estimator, threshold):
    X = np.arange(120)[:, None]
    model = estimator().fit(X, (X[:, 0] > threshold) * 1)
    assert model.get_feature_names_out().tolist() in (
        [f"x0 > {threshold}.5"],
        [f"x0 <= {threshold}.5"],
    )


@pytest.mark.parametrize("n_samples", [3000, 40_000])
def test_thresholds_inside_bins_are_exact(n_samples):
    X = np.random.default_rng(0).normal(size=(n_samples, 4))
    y = (X[:, 1] > 0.123) & (X[:, 3] <= 0.789)
    model = RuleInductionClassifier().fit(X, y)
    assert (model.n_conditions_, model.score(X, y)) == (2, 1)


@pytest.mark.parametrize("seed", range(5))
def test_best_stump_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(40, size=(200, 3)).astype(float)
    y = X[:, 0] + X[:, 1] + rng.normal(0, 15, 200) > 40
    X[rng.random(X.shape) < 0.1] = np.nan
    model = RuleInductionClassifier(
        max_conditions=1, criterion="entropy", voting="list", max_rules=1, ccp_alpha=0.0
    ).fit(X, y)
    is_positive = y == model.classes_[model.rules_[0].label]
    P, N = is_positive.sum(), (~is_positive).sum()

    def compute_score(mask):
        p, n = (mask & is_positive).sum(), (mask & ~is_positive).sum()
        return informativeness.entropy(p, n, P, N) if p * N > n * P else -np.inf

    masks = [
        mask | np.isnan(x) & missing
        for x in X.T
        for threshold in range(40)
        for mask in (x <= threshold, x > threshold)
        for missing in (False, True)
    ]
    expected = max(map(compute_score, masks))
    assert compute_score(model.transform(X)[:, 0] > 0) == pytest.approx(expected)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_sparse_input_gives_the_dense_model(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 8)) * (rng.random((600, 8)) < 0.4)
    y = (X[:, 0] - X[:, 1] + X[:, 2] * X[:, 3] + rng.normal(0, 0.3, 600) > 0) * 1
    dense, csr = estimator().fit(X, y), estimator().fit(sparse.csr_array(X), y)
    assert dense.n_rules_ >= 2
    assert_allclose(predict_values(csr, sparse.csr_array(X)), predict_values(dense, X))


def test_sparse_input_is_not_made_dense():
    X = sparse.random_array((4000, 20_000), density=0.001, rng=0, format="csr")
    X = sparse.hstack([np.arange(4000.0)[:, None] % 2, X], format="csr")
    model, y = RuleInductionClassifier(), np.arange(4000) % 2
    model.fit(X[:50], y[:50])
    tracemalloc.start()
    model.fit(X, y)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.n_conditions_ == 1
    assert peak_bytes < np.prod(X.shape)  # Less than one byte per value.
