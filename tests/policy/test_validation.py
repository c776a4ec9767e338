"""The validation columns and the list of splits, against SciPy and published values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import clone
from sklearn.base import is_classifier

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    RuleInductionClassifier,
    export_rules,
    list_splits,
)

from _support.datasets import load_weather, make_dataset
from _support.models import format_model_id, predict_mean

OUTCOME_COLUMNS = [
    "predicted",
    "observed",
    "observed_low",
    "observed_high",
    "n_events",
    "lift",
]
parametrize_models = pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(max_depth=2, branching="binary", class_weight={0: 3}),
        CARTRegressor(max_depth=2),
        CARTRegressor(max_depth=2, criterion="absolute_error"),
        CARTRegressor(max_depth=1, leaf_model="linear", ccp_alpha=0.0),
        RuleInductionClassifier(max_rules=3, class_weight={0: 3}),
    ],
    ids=format_model_id,
)


def fit_with_new_samples(model):
    X, y = make_dataset(0, 700, n_classes=2 if is_classifier(model) else None)
    return clone(model).fit(X[:400], y[:400]), (X[:400], y[:400]), (X[400:], y[400:])


def list_masks(model, report, X):
    if "node_id" in report:
        return [model.apply(X) == node_id for node_id in report["node_id"]]
    fires = model.transform(X).T > 0
    return [
        np.ones(len(X), bool) if pd.isna(idx) else fires[idx]
        for idx in report["rule_id"]
    ]


@parametrize_models
def test_report_matches_direct_computation(model):
    model, (X_train, _), (X, y) = fit_with_new_samples(model)
    report = export_rules(model, X, y)
    masks = zip(
        list_masks(model, report, X), list_masks(model, report, X_train), strict=True
    )
    for row, (mask, train_mask) in zip(report.itertuples(), masks, strict=True):
        if is_classifier(model):
            assert row.n_events == y[mask].sum()
            interval = stats.binomtest(y[mask].sum(), mask.sum()).proportion_ci()
        else:
            interval = stats.ttest_1samp(y[mask], 0).confidence_interval()
        assert_allclose((row.observed_low, row.observed_high), interval, atol=1e-9)
        assert row.observed == pytest.approx(y[mask].mean())
        assert row.lift == pytest.approx(y[mask].mean() / y.mean())
        assert row.predicted == pytest.approx(predict_mean(model, X)[mask].mean())
        expected, actual = train_mask.mean(), mask.mean()
        assert row.train_support == pytest.approx(expected)
        assert row.psi == pytest.approx((actual - expected) * np.log(actual / expected))


@parametrize_models
def test_stored_statistics_equal_those_of_training_samples(model):
    model, training_set, _ = fit_with_new_samples(model)
    report = export_rules(model, *training_set)
    assert_allclose(export_rules(model)[OUTCOME_COLUMNS], report[OUTCOME_COLUMNS])
    assert_allclose(report["psi"], 0, atol=1e-12)


@parametrize_models
def test_integer_weights_equal_repeated_samples(model):
    model, _, (X, y) = fit_with_new_samples(model)
    counts = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.arange(len(y)).repeat(counts)
    pd.testing.assert_frame_equal(
        export_rules(model, X, y, sample_weight=counts).drop(columns="rows"),
        export_rules(model, X.iloc[rows], y[rows]).drop(columns="rows"),
    )


def test_drift_needs_no_labels_and_is_finite_for_empty_leaf():
    model = ID3Classifier().fit([[0], [0], [1], [1]], [0, 0, 1, 1])
    report = export_rules(model, [[0]] * 10)
    assert report[["observed", "n_events", "precision", "recall"]].isna().all(axis=None)
    assert_allclose(report["psi"], [0.5 * np.log(2), 0.45 * np.log(10)])


def test_pos_label_selects_the_event():
    X, y = [[0], [0], [0], [1], [1]], ["a", "a", "b", "c", "c"]
    model = ID3Classifier().fit(X, y)
    assert_array_equal(export_rules(model, X, y, pos_label="b")["n_events"], [1, 0])
    assert_array_equal(export_rules(model, X, y)["n_events"], [2, 2])
    with pytest.raises(ValueError, match="pos_label must be one of"):
        export_rules(model, pos_label="d")


def test_list_splits_gives_published_gains_of_weather_table():
    X, y = load_weather()
    model = ID3Classifier().fit(X, y)
    splits = list_splits(model, X, y)
    assert splits["feature"].tolist() == ["outlook", "humidity", "wind", "temperature"]
    assert splits["gain"].round(3).tolist() == [0.247, 0.152, 0.048, 0.029]
    assert splits["n_samples"][0] == (4, 5, 5)
    # Mitchell (1997), figure 3.4: the node of sunny days.
    sunny = list_splits(model, X, y, model.tree_.get_children(0)[2])
    assert sunny["feature"].tolist() == ["humidity", "temperature", "wind"]
    assert_allclose(sunny["gain"], [0.970, 0.570, 0.019], atol=1.1e-3)


@pytest.mark.parametrize("leaf_model", ["constant", "linear"])
def test_first_gain_is_the_g0_at_which_growth_stops(leaf_model):
    X, y = make_dataset(0, n_classes=None, missing_rate=0.1)
    weight = np.arange(200) % 3 + 1
    model = CARTRegressor(ccp_alpha=0.0, max_depth=1, leaf_model=leaf_model)
    gain = list_splits(model.fit(X, y, weight), X, y, sample_weight=weight)["gain"][0]
    sizes = [
        model.set_params(g0=gain * factor).fit(X, y, weight).get_n_leaves()
        for factor in (0.999, 1.001)
    ]
    assert sizes == [2, 1]
