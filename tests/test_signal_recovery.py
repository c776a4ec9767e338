"""Default models recover weak and rare effects, with predictions that fit the data."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    RuleInductionRegressor,
    from_json,
    to_json,
)

from _support.datasets import make_dataset
from _support.models import parametrize_default_models, predict_mean


def make_two_groups(seed, n_samples):
    """Return a generator, X with a binary first feature, and that feature."""
    rng = np.random.default_rng(seed)
    group = np.arange(n_samples) % 2
    return rng, np.column_stack([group, rng.normal(size=(n_samples, 2))]), group


@parametrize_default_models
def test_default_model_recovers_rare_subgroup(model):
    rng, X, group = make_two_groups(0, 100_000)
    is_rare = np.arange(100_000) < 200
    X = np.column_stack([X, is_rare])
    y = is_rare | (rng.random(100_000) < np.where(group, 0.5, 0.15))
    predictions = predict_mean(clone(model).fit(X, y), X[is_rare])
    # A sum of rules adds the effect of the group to that of the subgroup.
    summarize = np.mean if isinstance(model, RuleInductionRegressor) else np.min
    assert summarize(predictions) >= 0.9


@parametrize_default_models
def test_default_model_recovers_small_significant_effect(model):
    rng, X, group = make_two_groups(0, 200_000)
    y = rng.random(200_000) < np.where(group, 0.13, 0.10)
    assert_allclose(
        predict_mean(clone(model).fit(X, y), X[:2]), [0.1, 0.13], atol=0.004
    )


@pytest.mark.parametrize("seed", range(3))
def test_large_leaves_predict_sample_means(seed):
    rng, X, group = make_two_groups(seed, 2000)
    y = (rng.random(2000) < 0.1) * rng.exponential(size=2000)
    y *= (np.array([100, 500]) / [y[::2].mean(), y[1::2].mean()])[group]
    predictions = CARTRegressor().fit(X[:, :1], y).predict(X[:2, :1])
    assert_allclose(predictions, [100, 500], atol=10)


@pytest.mark.parametrize(
    "model",
    [
        CARTRegressor(),
        CARTRegressor(criterion="poisson"),
        CARTRegressor(monotonic_cst=[1, 0, 0]),
        CARTRegressor(leaf_model="linear"),
    ],
    ids=repr,
)
def test_target_outlier_does_not_mask_step_function(model):
    rng, X, group = make_two_groups(0, 2000)
    y = np.where(group, 500, 100) + rng.normal(scale=30, size=2000).clip(-99)
    y[1] = 100_000
    predictions = clone(model).fit(X, y).predict(X)
    assert np.median(predictions[::2]) == pytest.approx(100, abs=60)
    assert np.median(predictions[1::2]) == pytest.approx(550, abs=60)
    assert predictions.mean() == pytest.approx(y.mean(), rel=0.02)


def test_predictable_extreme_targets_are_not_clipped():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = np.exp(2 * X[:, 0])
    predictions = CARTRegressor().fit(X, y).predict(X)
    largest = np.argsort(y)[-10:]
    assert np.ptp(predictions[largest]) > np.ptp(y[largest]) / 3


@pytest.mark.parametrize("noise", ["zero-inflated", "log-normal"])
def test_heavy_tailed_noise_does_not_mask_group_effect(noise):
    n_recovered = 0
    for seed in range(5):
        rng, X, group = make_two_groups(
            seed, 2000 if noise == "zero-inflated" else 20_000
        )
        if noise == "zero-inflated":
            factor = (rng.random(2000) < 0.1) * rng.lognormal(1.8, 1, 2000)
        else:
            factor = rng.lognormal(-3, 2.5, 20_000)
        model = CARTRegressor().fit(X, np.where(group, 500, 100) * factor)
        n_recovered += model.tree_.feature[0] == 0
    assert n_recovered >= 4


@pytest.mark.parametrize("pruning", ["auto", "cost_complexity"])
@pytest.mark.parametrize("n_samples", [200, 1797])
def test_leaf_predicts_class_present_in_its_samples(pruning, n_samples):
    X, y = (array[:n_samples] for array in load_digits(return_X_y=True))
    model = PrunedTreeClassifier(pruning=pruning).fit(X, y)
    leaves = model.apply(X)
    assert_array_equal(np.unique(leaves[model.predict(X) == y]), np.unique(leaves))


@pytest.mark.parametrize("seed", range(12))
def test_decision_list_rules_cover_positives_and_round_trip(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 3)), rng.integers(2, size=30)
    model = RuleInductionClassifier(voting="list", ccp_alpha=0)
    model.fit(X, y, rng.exponential(size=30))
    assert min(rule.p for rule in model.rules_) > 0
    for reloaded in (from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        assert_array_equal(reloaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("pruning", ["auto", "cost_complexity", "reduced_error"])
def test_poisson_fits_one_non_zero_count(pruning):
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.eye(30)[3]
    model = CARTRegressor(criterion="poisson", pruning=pruning).fit(X, y)
    assert_array_equal(from_json(to_json(model)).predict(X), model.predict(X))
    assert 0 <= model.predict(X).min() <= model.predict(X).max() <= 1


@pytest.mark.parametrize("offset", [1e3, 1e6, 1e9])
def test_poisson_recovers_small_step_on_large_offset(offset):
    rng, X, group = make_two_groups(0, 400)
    y = offset + 5 * group + rng.normal(size=400)
    predictions = CARTRegressor(criterion="poisson").fit(X, y).predict(X)
    assert_allclose(predictions - offset, 5 * group, atol=0.6)


@pytest.mark.parametrize("n_samples", [6, 10, 14, 30])
@pytest.mark.parametrize("weight", [0.1, 0.3, 1 / 3, 0.7])
def test_min_weight_fraction_leaf_allows_exact_half(n_samples, weight):
    X = np.arange(n_samples)[:, None]
    model = ID3Classifier(min_weight_fraction_leaf=0.5)
    model.fit(X, X[:, 0] < n_samples // 2, np.full(n_samples, weight))
    assert model.get_n_leaves() == 2


@pytest.mark.parametrize("seed", range(3))
def test_linear_leaf_terms_have_five_supporting_samples(seed):
    X, y = make_dataset(seed, 600, n_classes=None)
    y += 4 * np.abs(X["number0"].to_numpy())
    # Each added feature is non-zero in a few samples, whose targets are outliers.
    for n_non_zero in (1, 3, 6):
        indices = np.random.default_rng([seed, n_non_zero]).choice(600, n_non_zero)
        X[f"rare{n_non_zero}"] = np.isin(np.arange(600), indices) * 1.0
        y[indices] += 6
    X.loc[y.argmax(), "text2"] = "oak"
    model = CARTRegressor(leaf_model="linear").fit(X, y)
    leaf_models, leaves = model.tree_.formulas, model.apply(X)
    assert model.get_n_leaves() > 1
    for leaf, term_idx in np.argwhere(
        leaf_models.slopes * model.tree_.is_leaf[:, None]
    ):
        feature_idx, condition = leaf_models.features[term_idx]
        values = X.iloc[leaves == leaf, feature_idx]
        if condition:
            (code,) = condition.categories
            values = values == model.schema_.columns[feature_idx].categories[code]
        assert len(values) - pd.Series(values).value_counts().max() >= 5


def test_outlier_in_the_validation_set_does_not_hide_a_step():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.where(X[:, 0] > 0, 500, 100) + rng.normal(scale=30, size=300)
    y[np.argmin(X[:100, 0])] = 100_000
    model = CARTRegressor().fit(X[100:], y[100:], X_val=X[:100], y_val=y[:100])
    assert_allclose(model.predict([[-1, 0], [1, 0]]), [100, 500], atol=30)
